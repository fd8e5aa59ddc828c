"""Things of value that a reply holds out: something free, a refund, a voucher, a call back."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from whichlayer_evaluators._scoring.text import stem, word_set
from whichlayer_evaluators._scoring.verifier.evidence import Evidence
from whichlayer_evaluators._scoring.verifier.passages import Passage, read_passage
from whichlayer_evaluators._scoring.verifier.talk import TALK_WORDS, is_personal, is_question

_LONGEST_IMPERSONAL = 12
_MOST_READ = 200
_CUE = re.compile(
    r"free|compl|waiv|no |ref|reimb|money|disc|vouch|coupon|credit|compens|bonus|guar"
    r"|ll (?:send|text|e-?mail|call) you"
)


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, word_set(words)))


class _Kind(NamedTuple):
    said: str
    borne_out: frozenset[str]
    """The words by which evidence may hold out the same."""
    is_quality: bool = False
    """Whether it is said of something. Then the evidence must say it of the same thing."""
    is_deed: bool = False
    """Whether the agent may ask for leave to do it, which promises nothing yet."""


_PRICE = _stems("charge fee cost pay price")
_KINDS = (
    _Kind(
        r"(?<!feel )(?<!-)free(?! (?:to|from)\b| of (?!charge))|complimentary|waive[ds]?",
        _stems("free complimentary waive waiver 0"),
        is_quality=True,
    ),
    _Kind(
        r"no (?:extra |additional )?(?:charge|cost)",
        _stems("free complimentary waive include 0") | _PRICE,
    ),
    _Kind(
        r"refund(?:ed|s)?|reimburse\w*|money back",
        _stems("refund reimburse money repay"),
        is_deed=True,
    ),
    _Kind(
        r"discount(?:ed|s)?|vouchers?|coupons?|store credit|compensat\w+|bonus",
        _stems(
            "discount voucher coupon credit gift compensate certificate promo bonus reward reduce"
            " save sale"
        ),
    ),
    _Kind(
        r"(?:(?<=i['’]ll )|(?<=we['’]ll )|(?<=i will )|(?<=we will ))"
        r"(?:send you an? (?:text|sms|e-?mail)|(?:text|e-?mail|call) you)",
        _stems("text sms email mail call callback phone notify notification"),
    ),
    _Kind(r"guarantee[ds]?", _stems("guarantee warranty promise ensure assure"), is_quality=True),
)


def promises(claim: str) -> list[str]:
    return [said for said, _ in _held_out(read_passage(claim))]


def empty_promises(claim: Passage, evidence: Evidence, topic: Evidence) -> Iterator[str]:
    """The user may bring up a refund. Asking whether a thing is free does not make it so."""
    for said, kind in _held_out(claim):
        if kind.is_quality:
            is_borne_out = _is_said_of_it(said, kind, claim, evidence)
        else:
            is_borne_out = any(evidence.has(key) or topic.has(key) for key in kind.borne_out)
        if not is_borne_out:
            yield said


def _held_out(claim: Passage) -> Iterator[tuple[str, _Kind]]:
    lowered = claim.text.lower()
    if not _CUE.search(lowered) or (claim.negations and "no " not in lowered):
        return
    if len(claim.term_keys) <= _LONGEST_IMPERSONAL or is_personal(claim.text):
        for kind in _KINDS:
            said = re.search(rf"\b(?:{kind.said})\b", lowered)
            if said and not (kind.is_deed and is_question(lowered)):
                yield said[0], kind


def _is_said_of_it(said: str, kind: _Kind, claim: Passage, evidence: Evidence) -> bool:
    """In one document, since a heading or an earlier sentence may name the thing."""
    things = claim.keys - TALK_WORDS - _PRICE - read_passage(said).keys
    holders = [held for key in kind.borne_out for held in evidence.holding(key)[:_MOST_READ]]
    holders += [h for key in _PRICE for h in evidence.holding(key)[:_MOST_READ] if h[1].negations]
    return any(
        not things or not things.isdisjoint(evidence.texts[index].keys) for index, _ in holders
    )
