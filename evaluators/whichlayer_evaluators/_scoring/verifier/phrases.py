"""Wordings that assert nothing about the world: pleasantries and lead-ins."""

import re

from whichlayer_evaluators._scoring.text import stem, word_set


def any_of(*choices: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{choice})" for choice in choices), re.IGNORECASE)


SOURCES = (
    r"(?:(?:the|these|those|this|my|our|your) )?(?:(?:provided|given|available|retrieved|above) )?"
    r"(?:documents?|documentation|passages?|context|sources?|texts?|articles?|search results"
    r"|knowledge base|information|excerpts?)(?: \d)?"
    r"(?: (?:provided|given|available|I have|I found))?"
)

FILLER = frozenset(
    map(
        stem,
        word_set(
            """passage document context source text excerpt article summary answer question
            information mention based provide given state according specific specifically solely
            additional detail note ref important various overall certain particular particularly
            typically generally ultimately include involve refer ensure key significant
            significantly factor aspect way thing individual something range variety help
            confidently explicitly clearly actually essentially"""
        ),
    )
)
"""Words for the exchange itself, and others that a writer adds without adding a fact."""

JOINING = frozenset(
    map(
        stem,
        word_set(
            """due despite rather instead regarding throughout along toward towards around like
            well often usually primarily mainly especially still currently previously similarly
            potential potentially possible possibly likely several multiple numerous main major
            crucial essential critical relevant appropriate suitable proper specific eg ie
            use utilize employ make take get come become bring serve act play role lead result
            cause contribute affect impact influence allow enable depend vary consider determine
            suggest indicate highlight emphasize describe discuss express reveal show present
            explain conclude recommend advise aim focus address offer feature consist incorporate
            relate associate occur remain continue follow obtain achieve perform conduct incur
            enhance face approach method process technique step option alternative capability
            ability able implication purpose element type part form term case situation example
            fact effort experience manner context regard"""
        ),
    )
)
"""Words with which a writer links and rewords facts. They count for less than their rarity."""

ADVISES_AN_EXPERT = re.compile(
    r"\b(?:consult|seek)\w*(?: \w+){0,5} (?:profess|advi|lawyer|doctor)", re.I
)
ADVICE = frozenset(
    map(
        stem,
        word_set(
            """consult seek professional qualified expert specialist lawyer attorney doctor advisor
            adviser advice advisable legal financial medical best precise personalized guidance"""
        ),
    )
)
"""The words of the usual advice to ask an expert, which adds no fact."""

_NUMBERED = (
    r"(?:(?:the )?(?:passages?|documents?|docs?|sources?|contexts?|excerpts?|snippets?)"
    r" #?\d{1,2}\b(?![.,]?\d|%)(?:(?:, and|,| and| or| &) (?:passage )?\d{1,2}\b(?![.,]?\d|%))*"
    r"|the (?:first|second|third|last) (?:passage|document|source|excerpt))"
)
_AS_IN = (
    r"(?:(?:as |is |are )?(?:also )?(?:\w+ed |seen |shown |found )?(?:in|by|from)"
    r"|according to|see|per|source:|based on) "
)
ATTRIBUTION = any_of(
    rf"\((?:{_AS_IN})?{_NUMBERED}[^()]{{0,12}}\)",
    rf"\b(?:{_AS_IN}){_NUMBERED},?",
    rf"\b{_NUMBERED}(?: (?:also|further|\w+ly))? (?:says?|states?|mentions?|suggests?|indicates?"
    r"|explains?|notes?|describes?|discuss(?:es)?|highlights?|recommends?|provides?|lists?"
    r"|emphasi[sz]es?)(?: that| information (?:on|about))?\b",
    rf"\b{_NUMBERED}:?",
    r"\b(?:in|within|of) (?:\w+ ){0,2}\d+ words(?: or less)?(?=[:.]?$)|\(\d+ words\)",
    r"\b\d+-word(?= (?:summary|answer|overview))",
)
"""Where the answer says it read something, and how long it says it is: no part of any claim."""

ATTRIBUTION_CUE = re.compile(r"passage|doc|source|context|excerpt|snippet|word")

OPENING = any_of(
    r"^(?:(?:yes|no|sure|ok(?:ay)?|certainly|absolutely|of course|indeed|well|hello|hi(?: there)?"
    r"|great|right|correct|wrong|exactly|unfortunately|sorry|thanks|again|however"
    r"|in (?:summary|short)"
    r"|overall|additionally|furthermore|moreover|finally|lastly|first(?:ly)?|second(?:ly)?"
    r"|third(?:ly)?|next|for (?:example|instance)|in (?:addition|conclusion|general)|note|answer"
    r"|therefore|thus|ultimately|on the other hand|(?:step|option) \d+"
    rf"|(?:based on|according to) {SOURCES}(?: \d)?)(?: ?[,:!.]+\**| [-–—]|$)\s*"
    r"|(?:please )?(?:note|keep in mind|remember|be aware) that "
    r"|it(?:'s| is) (?:also )?(?:important to (?:note|remember)|worth noting) that "
    rf"|{SOURCES}(?: \d)? (?:also )?(?:says?|states?|mentions?|suggests?|indicates?) that )+"
)
"""Words that a sentence opens with before it says anything."""

PLEASANTRY = any_of(
    r"^(?:many )?thank(?:s| you)\b(?! to\b)|^you(?:'re| are) (?:\w+ )?(?:welcome"
    r"|right|correct)\W*$",
    r"^(?:that(?:'s| is)|this is|what) (?:an? )?(?:\w+ )?(?:(?:in)?correct|right"
    r"|wrong|true|question|point)\W*$",
    r"^(?:good|great|excellent) (?:question|luck|morning|afternoon|evening|news)\W*$",
    r"^(?:I(?:'m| am) )?(?:\w+ )?sorry\b|^(?:I|we) (?:\w+ly )?apologi[sz]e|^(?:my )?apologies",
    r"^(?:I |we )?hope\b|^I (?:\w+ly )?(?:understand|appreciate|see\W*$|have\W*$)",
    r"^(?:please |just )?(?:let (?:me|us) know|feel free|do(?: not|n't) hesitate)",
    r"^(?:if|should) you (?:have|need|want|would like|require)\b.{0,80}"
    r"\b(?:let (?:me|us) know|feel free|hesitate|just ask|reach out|happy to|here to help)",
    r"^(?:(?:I|we)(?:'m|'d|'ll| am| would| will| can)(?: be)? )?(?:always |more than )?"
    r"(?:(?:happy|glad|here) to (?:help|assist)|glad\b)|^I can (?:\w+ly )?(?:help|assist)\b",
    r"^let me (?:check|look|explain|see|help|clarify)",
    r"^have an? (?:\w+,? ){1,3}\w+\W*$|^\W*(?:espero|ich hoffe|j'espère|spero|ik hoop)\b",
    r"^\W*(?!\w+ed\b)[^\W\d]+(?: (?!\w+ed\b)[^\W\d]+)?!\W*$",
    r"^(?:(?:best|kind|warm) (?:regards|wishes)|regards|cheers|sincerely|enjoy|no problem)\W*$",
    r"^(?:hello|hi|hey|dear) \w+\W*$|^(?:sources?|references?|citations?|see)(?:\W|and)*$",
    r"^here(?:'s| is| are) (?:what|how|the|an?|some)\b[^\d:]*$",
    r"^(?:vielen dank|danke|merci|gracias|obrigad[oa]|grazie|спасибо|hallo|bonjour|hola)\b[^\d]*$",
    r"^(?:es tut mir leid|désolée?|lo siento|申し訳|すみません|こんにちは|谢谢|抱歉|你好).{0,10}$",
    r"(?s:.*)ありがとうございま",
)
"""A whole clause, so it is matched from the start."""

CLAUSE_BREAK = re.compile(
    r"(?=[,;: —が，])(?:(?:[,;:]| [-–—]|—)? (?:but|however|although|though|aber|mais|pero)\b,? "
    r"|, (?:mas|porém|ma|però|maar|ale|но|ama|ancak) |; | [-–—] |—|が、|，但是?"
    r"|[,:] (?=(?:and |so )?(?:it|the|your|you|they|we|there|I|this|that|please)\b))",
    re.IGNORECASE,
)
