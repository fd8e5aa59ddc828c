"""The passages that have most of a claim."""

from collections.abc import Sequence
from typing import NamedTuple

from whichlayer_evaluators._text import Kind, Token, fold, rarity
from whichlayer_evaluators._verifier._figures import is_incidental
from whichlayer_evaluators._verifier._passages import Passage, Text
from whichlayer_evaluators._verifier._phrases import FILLER

_FILLER_WEIGHT = 0.03
_MOST_MATCHES = 8


class Match(NamedTuple):
    share: float
    """Of the claim's weight."""
    document: int
    """Its index in the evidence."""
    passage: Passage


def nearest(weights: dict[str, float], evidence: Sequence[Text]) -> list[Match]:
    """The passages that have most of the claim, the shorter first among equals."""
    found = [
        (-sum([weights[key] for key in weights if key in p.keys]), len(p.term_keys), index, at)
        for index, text in enumerate(evidence)
        for at, p in enumerate(text.passages)
        if not p.keys.isdisjoint(weights)
    ]
    best, total = sorted(found)[:_MOST_MATCHES], sum(weights.values())
    return [Match(-has / total, index, evidence[index].passages[at]) for has, _, index, at in best]


def weights_of(claim: Passage) -> dict[str, float]:
    """How much each content word says, by its key."""
    return {term.key: _weight(term, claim) for term in claim.terms}


def _weight(term: Token, claim: Passage) -> float:
    if term.kind is Kind.WORD:
        return _FILLER_WEIGHT if term.key in FILLER else max(0.1, rarity(fold(term.text)))
    if term.kind is Kind.CHARACTER:
        return 0.3
    return 0.2 if is_incidental(term, claim) else 0.8
