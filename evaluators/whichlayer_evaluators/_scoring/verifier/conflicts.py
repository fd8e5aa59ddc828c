"""A word that fails its claim, and the figure or name that a passage has in its place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from whichlayer_evaluators._scoring.text import Kind, Token, content, fold, rarity
from whichlayer_evaluators._scoring.verifier.figures import rivals
from whichlayer_evaluators._scoring.verifier.names import is_name, is_spelling_of, may_be_name
from whichlayer_evaluators._scoring.verifier.passages import Passage


@dataclass(frozen=True, slots=True)
class Conflict:
    word: str
    reason: str


def exchanged(term: Token, other: Token) -> Conflict:
    return Conflict(term.text, f"it has '{term.text}' where the evidence has '{other.text}'")


def swapped(claim: Passage, passage: Passage) -> Iterator[Conflict]:
    """Figures that follow a word, where the passage has another of the claim's figures after it."""
    figures = {value.key: value for value in claim.values if value.kind is Kind.NUMBER}
    if len(figures) < 2 or passage.record or not passage.keys.issuperset(figures):
        return
    for word, key in claim.pairs - passage.pairs:
        for other in figures.values() if key in figures and word not in figures else ():
            is_alike = (other.unit, len(other.key)) == (figures[key].unit, len(key))
            is_once = claim.term_keys.count(word) == passage.term_keys.count(word) == 1
            if is_alike and is_once and (word, other.key) in passage.pairs:
                yield exchanged(figures[key], other)


def replaced(term: Token, claim: Passage, passage: Passage) -> Token | None:
    """The figure or name that the passage has between the words that the claim has round `term`."""
    at = claim.terms.index(term)
    beside = claim.term_keys[max(0, at - 1) : at] + claim.term_keys[at + 1 : at + 2]
    if passage.keys.isdisjoint(beside):
        return None
    if term.kind is Kind.WORD:
        others = [
            other
            for other in (passage.terms if _has_new_capital(passage, claim) else ())
            if may_be_name(other, passage)
            and other.key not in claim.keys
            # Scraped text runs words together, as in "BoardCARB".
            and term.text not in re.split(r"(?<=[a-z])(?=[A-Z])", other.text)
            and (is_name(other, passage) or rarity(fold(other.text)) > 0.35)
        ]
    else:
        others = list(rivals(term, claim, passage))
    for other in others[:50]:
        if term.kind is Kind.WORD and not _could_replace(term, claim, other, passage):
            continue
        there = passage.terms.index(other)
        before, after = (_run(claim, at, passage, there, step) for step in (-1, 1))
        at_edge = at in (0, len(claim.terms) - 1)
        if (
            (before and after)
            or before + after >= (2 if at_edge else 3)
            or before + after == len(claim.terms) - 1 > 0
        ):
            return other
    return None


def _has_new_capital(passage: Passage, claim: Passage) -> bool:
    """Most passages have none, and this spares finding the places of their words."""
    capitalised = (token for token in passage.skimmed if token.text[0].isupper())
    return any(term.key not in claim.keys for term in content(list(capitalised)))


def _could_replace(name: Token, claim: Passage, other: Token, passage: Passage) -> bool:
    """Whether the two are different names, in the same part of their sentences."""
    if name.text.isupper() != other.text.isupper() and name.key[0] == other.key[0]:
        return False
    if is_spelling_of(name.text, other.text):
        return False
    (before, after), (its_before, its_after) = _beside(name, claim), _beside(other, passage)
    # Any word may open a sentence, so there the very next word must agree.
    return its_before in (before, None) if is_name(name, claim) else after == its_after


def _beside(term: Token, passage: Passage) -> tuple[str | None, str | None]:
    before = (token.key for token in reversed(passage.tokens) if token.end <= term.start)
    after = (token.key for token in passage.tokens if token.start >= term.end)
    return next(before, None), next(after, None)


def _run(claim: Passage, at: int, passage: Passage, there: int, step: int) -> int:
    """How many words agree on one side of the two places."""
    ours, theirs, count = claim.term_keys, passage.term_keys, 0
    at, there = at + step, there + step
    while 0 <= at < len(ours) and 0 <= there < len(theirs) and ours[at] == theirs[there]:
        at, there, count = at + step, there + step, count + 1
    return count
