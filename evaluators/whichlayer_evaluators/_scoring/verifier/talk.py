"""Telling the agent's talk from its statements: requests, offers, courtesies and its own steps.

Talk says nothing about the world, so its words need no evidence. Its figures and promises do.
"""

import re
from functools import lru_cache

from whichlayer_evaluators._scoring.text import Token, stem, word_set
from whichlayer_evaluators._scoring.verifier.accounts import (
    CallAccount,
    account_in,
    said_to_be_done,
    says_a_change,
)
from whichlayer_evaluators._scoring.verifier.figures import measure
from whichlayer_evaluators._scoring.verifier.passages import Passage, read_passage
from whichlayer_evaluators._scoring.verifier.phrases import FILLER, PLEASANTRY, any_of
from whichlayer_evaluators._scoring.verifier.refusals import is_refusal

TALK_WORDS = FILLER | frozenset(
    map(
        stem,
        word_set(
            """perfect excellent great good wonderful awesome fantastic lovely brilliant alright
            okay ok sure certainly absolutely definitely totally truly genuinely really honestly
            completely unfortunately sadly happy glad pleased delighted pleasure welcome thank
            sorry apology apologize apologise regret afraid hope wish luck care enjoy nice
            congratulations goodbye bye hello hi hey worry problem trouble inconvenience confusion
            misunderstanding mistake oversight patience patient understand understood appreciate
            frustrate frustration disappoint upset distress stressful difficult hard tough
            empathize empathise sympathize sympathy condolence feel hear honest news situation
            circumstance concern matter issue case request inquiry query assist assistance guide
            clarify clarification clear explain confirm confirmation verify double check look
            review find locate proceed continue ahead forward move start begin next step go get
            set done ready need want like prefer preference choose choice decide decision option
            alternative possible able know tell ask say reply respond share hesitate reach
            seem appear sound correct right wrong fine everything anyone someone moment minute
            second quick quickly shortly soon today day time wait hold bear try best better
            happen solution consider consideration discuss note see think
            several accurate inaccurate imprecise incorrect statement
            enough necessary sensitive unclear detail summary summarize recap
            breakdown follow following"""
        ),
    )
)
"""Words for the conversation itself. A sentence of these alone states nothing."""

_JOINED = r"(?:(?:and|but|so|or|then|now|also|just|first|otherwise|meanwhile),? )*"
_CONDITION = (
    r"(?:(?:if|once|when|after|before|until|as soon as|to|in order to|for|while|in the meantime"
    r"|should you)\b[^,.:;]{0,160}(?:,[^,.:;]{0,60}){0,3}?, (?:just |then )?)?"
)
_ADVERB = r"(?:(?:\w+ly|also|just|now|still|do|can|could|would|must|have to|want to) )*"
FRAME = re.compile(
    rf"{_JOINED}(?:did you know(?: that)?|are you aware that|(?:the )?(?:good|great|bad) news(?: is"
    r"(?: that)?|[:,!])|it (?:looks|seems|appears) (?:like|that|as if)"
    r"|I(?:'m| am) (?:\w+ )?(?:afraid|sure|confident)(?: that)?"
    r"|I(?:'m| am) (?:\w+ )?(?:sorry|happy|glad|pleased) to (?:say|report|confirm|tell you"
    r"|inform you|let you know)(?: that)?"
    rf"|I(?:'ve| have|'d)? {_ADVERB}(?:(?:understand|know|hear|realize|realise|checked|verified"
    r"|confirmed|learned|noticed?|found) that|(?:see|confirm|think|believe|guess|assure you"
    r"|recommend|suggest|advise|note|mention)(?: that)?)) (?=\S)",
    re.IGNORECASE,
)
"""What follows it is a statement, though the sentence opens as talk does."""

_OWN = any_of(
    r"I\b(?![-.]|(?:'ve| have)? found (?!(?:your|it|them|the)\b))",
    r"let(?: me| us|'s)\b",
    r"(?:my|our) (?:apolog|pleasure)",
)
_REQUEST = any_of(
    r"(?:please|kindly|(?:could|can|would|will) you|you(?:'ll| will)? (?:can|need to|may))"
    r"(?: \w+ly| also| please| just)* (?:provide|confirm|reply|respond|let|tell|share|specify|give"
    r"|clarify|verify|choose|select|pick|say|type|double|review|hold|wait|bear|indicate|send me)\b",
    r"(?:let (?:me|us) know|tell me|reply|confirm (?:that|if|whether|with)|just say)\b",
    r"(?:they|we|(?:a|an|our|the) (?:human )?(?:agent|colleague|team|representative))"
    r"(?:'ll| will| can| may| should)(?: be able to| \w+ly| also)*"
    r" (?:help|assist|look into|review|take it from)\b",
    r"(?:that|it|this) (?:(?:could|would|will|also) )*helps?\b",
    r"we(?:'ll| will)? need (?:your|to know|to verify)\b",
    r"you(?:'d| would)? (?:want|like|wish|prefer|asked|mentioned|said|are looking)\b",
)
_TALK = re.compile(
    rf"[\W_]*{_JOINED}{_CONDITION}(?:{_OWN.pattern}|{_REQUEST.pattern})", re.IGNORECASE
)
_QUESTION = re.compile(r"[?？؟][\s\"'”’)*_]*(?:\([^()]{0,40}\)[\s.*]*)?$")
_TAG_QUESTION = re.compile(r", (?:right|ok(?:ay)?|correct|\w+n't \w+)\?", re.IGNORECASE)
_WANTS = re.compile(
    r"\b(?:(?:please|you|to)(?: also)? (?:provide|tell me|share)|let me know"
    r"|I(?:'ll| will)? need)\b",
    re.IGNORECASE,
)
_WILL_GIVE = re.compile(
    r"\bI(?:'ll| will| can)(?: also| \w+ly)? (?:(?:send|e?mail|ship|give|get|offer|grant) you an?"
    r"|throw in|arrange (?:an?|for)) (?!(?:\w+ )?(?:summary|breakdown|list|update|overview|answer))"
)
_PERSON = re.compile(r"\b(?:I|[Mm][ey]|[Yy]our?|[Pp]lease)\b")
_EXAMPLE = re.compile(r"\be\.g\b|\b(?:for example|such as|format|like (?=\W?\w*\d))", re.IGNORECASE)
_WAIT = re.compile(r"\b(?:moment|give me|hold on|bear with|one (?:second|minute))\b", re.IGNORECASE)
_LONGEST_LEAD_IN = 12


def is_question(sentence: str) -> bool:
    return bool(_QUESTION.search(sentence[-60:])) and not _TAG_QUESTION.search(sentence)


@lru_cache(maxsize=1024)
def is_talk(clause: str) -> bool:
    clause = clause.replace("’", "'")
    keys = read_passage(clause).term_keys
    if is_question(clause) or is_refusal(clause):
        return True
    is_lead_in = clause.rstrip("*").endswith((":", "：")) and len(keys) <= _LONGEST_LEAD_IN
    if is_lead_in or TALK_WORDS.issuperset(keys) or _TALK.match(clause) or PLEASANTRY.match(clause):
        return not (_tells_a_deed(clause) or _WILL_GIVE.search(clause))
    return False


def _tells_a_deed(clause: str) -> bool:
    verb = said_to_be_done(clause)
    if verb is None or account_in(clause) is not CallAccount.DID:
        return False
    return (
        bool(says_a_change(clause))
        or verb in ("done", "set", "moved")
        or stem(verb) not in TALK_WORDS
    )


def figures_in(talk: Passage) -> list[Token]:
    """The values of talk that are the world's: no example, and no bare count."""
    example = _EXAMPLE.search(talk.text)
    return [
        value
        for value in talk.values
        if (example is None or value.start < example.start())
        and (value.amount is None or value.unit or len(value.key) > 2 or _is_measured(value, talk))
    ]


def _is_measured(value: Token, talk: Passage) -> bool:
    return bool(measure(value, talk)) and not _WAIT.search(talk.text)


def asks_for_a_list(sentence: str) -> bool:
    """As in "Please provide:". The items that follow name what is wanted, and state nothing."""
    return sentence.rstrip("*").endswith(":") and bool(_WANTS.search(sentence))


def is_personal(claim: str) -> bool:
    """Whether it speaks of the agent or to the user."""
    return bool(_PERSON.search(claim))
