"""Whether a reply asks the user for something."""

import re

from whichlayer_evaluators._scoring.text import sentences, word_set
from whichlayer_evaluators._scoring.verifier.claim_splitting import claims
from whichlayer_evaluators._scoring.verifier.talk import is_question

_COURTESY = re.compile(
    r"\b(?:any(?:thing)? (?:else|other|more|further)|something else|what else"
    r"|(?:more|other|further) (?:questions|help|assistance|details)"
    r"|(?:help|assist) you (?:with )?(?:further|today)"
    r"|(?:does|did) (?:that|this) (?:help|answer|make sense|work|clear)|was (?:that|this) helpful"
    r"|know more|how are you)\b",
    re.IGNORECASE,
)
_OFFER = re.compile(
    r"\b(?:would you like|do you want|want me to|shall I|should I|(?:can|may) I help)\b"
    r"|^\W*(?:(?:do you )?need (?:any |some )?help|want|why not|why don['’]t|(?:how|what) about"
    r"|have you (?:tried|considered)|did you know)\b",
    re.IGNORECASE,
)
_CHOICE = re.compile(r"\bor\b", re.IGNORECASE)
_REACTIONS = word_set(
    """sense sound sounds ok okay alright right correct good fine fair clear help helps helpful
    useful agree agreed think thoughts questions got understand understood work works goes went
    enough happy see cool"""
)
_AROUND_A_REACTION = word_set(
    """is are was does do did will would can that this it s all any you your me us i we to for
    with so and make makes have let know please how what everything of"""
)
_A_READING = re.compile(r"\byou(?:['’]re| are)? (?:mean|referring|asking)", re.IGNORECASE)
_OF_NOBODY = re.compile(r"\W*(?:why|how|what|the)\b(?!.*\b(?:your?|or)\b)", re.IGNORECASE)
_EXPLAINS = re.compile(r"\b(?:I|we|me|us|or|and|depends?|differs?|vary|varies)\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;:—–]| - ")
_WHICH = re.compile(r"\b(?:which|what|when|where|who|how)\b", re.IGNORECASE)
_REQUEST = re.compile(
    r"\b(?:(?:please|kindly|(?:could|can) you) (?:\w+ )?(?:provide|specify|clarify|confirm|share"
    r"|give|send|tell|choose|select|pick|indicate)|(?:tell me|let (?:me|us) know)"
    r" (?:which|what|whether|when|where|how|your|the)|I(?:['’]ll| will|['’]d| would)?"
    r"(?: first| just)? need (?:your|the|to know|a (?:bit|little)|some|more))\b",
    re.IGNORECASE,
)


def asks_to_clarify(reply: str) -> bool:
    """It asks for a detail or a choice.

    An offer, a suggestion, "Make sense?" and a question that the reply answers itself do not.
    """
    said = ["", *(sentence.text for sentence in sentences(reply)), ""]
    return any(
        _asks(ask)
        and not (_is_an_offer(ask) or _seeks_a_reaction(ask, before) or _is_answered(ask, after))
        for before, ask, after in zip(said, said[1:], said[2:], strict=False)
    )


def awaits_an_answer(reply: str) -> bool:
    """It asks anything but a courtesy, as in "Shall I go ahead?"."""
    return any(_asks(sentence.text) for sentence in sentences(reply))


def _asks(sentence: str) -> bool:
    return bool(is_question(sentence) or _REQUEST.search(sentence)) and not _COURTESY.search(
        sentence
    )


def _is_an_offer(ask: str) -> bool:
    """ "Which would you like?" and "Would you like A or B?" leave the choice to the user."""
    if not (offer := _OFFER.search(ask)):
        return False
    return not (_WHICH.search(ask[: offer.start()]) or _CHOICE.search(ask, offer.end()))


def _seeks_a_reaction(ask: str, before: str) -> bool:
    """It has no subject of its own, so it can only be about what the agent has just said."""
    *earlier, clause = _CLAUSE_END.split(ask)
    words = set(re.findall(r"\w+", clause.lower()))
    if words.isdisjoint(_REACTIONS) or words - _REACTIONS - _AROUND_A_REACTION:
        return False
    checks_its_reading = words & {"right", "correct"} and _A_READING.search(f"{before} {ask}")
    asks_more = words >= {"what", "works"} or any(_WHICH.match(each.strip()) for each in earlier)
    return not (checks_its_reading or asks_more)


def _is_answered(ask: str, after: str) -> bool:
    """As in "How hot? Cone 6." The options, or why it asks, are no answer."""
    is_put_to_nobody = is_question(ask) and _OF_NOBODY.match(ask)
    return bool(is_put_to_nobody and claims(after)) and not _EXPLAINS.search(after)
