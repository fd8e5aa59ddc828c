"""Hard rules: a figure, name or negation that the evidence does not bear out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from whichlayer_evaluators._text import Kind, Token, fold, rarity
from whichlayer_evaluators._verifier._figures import is_stated, rivals
from whichlayer_evaluators._verifier._passages import Passage, Text

_TITLE = re.compile(r"\b[A-Z][a-z]+(?: (?:(?:of|and|for|the) ){0,2}[A-Z][a-z]+)+")
_NAME = re.compile(r"\b[A-Z]\w+(?: (?:(?:of|and|for|the) ){0,2}[A-Z]\w+)*")
_ACRONYM_AFTER = re.compile(r" \(([A-Z]{2,8})s?\)")


@dataclass(frozen=True, slots=True)
class Conflict:
    word: str
    reason: str


def is_name(term: Token, passage: Passage) -> bool:
    """A capitalised word, unless it only opens a sentence or a label."""
    if term.kind is not Kind.WORD or not term.text[0].isupper() or len(term.text) < 2:
        return False
    before = passage.text[: term.start].rstrip(" *_`\"'“‘(")
    return bool(before) and before[-1] not in ":.!?-–—|>"


def may_be_name(term: Token, passage: Passage) -> bool:
    is_capitalised = term.kind is Kind.WORD and term.text[0].isupper() and len(term.text) > 1
    is_adverb = len(term.text) > 6 and term.text.endswith("ly")
    return is_capitalised and (not is_adverb or is_name(term, passage))


def spelled_out(claim: Passage, evidence: Sequence[Text]) -> set[str]:
    """The keys of names that the evidence has by their initials, as U.S. for United States."""
    keys: set[str] = set()
    for title in _TITLE.finditer(claim.text):
        words = [term for term in claim.terms if title.start() <= term.start < title.end()]
        initials = "".join(term.key[0] for term in words if not term.text.isupper())
        given = _ACRONYM_AFTER.match(claim.text, title.end())
        short = {initials, given[1].lower() if given else initials}
        if len(initials) > 1 and any(short & text.acronyms for text in evidence):
            keys.update(term.key for term in words)
    for given in _ACRONYM_AFTER.finditer(claim.text):
        before = [term.key[0] for term in claim.terms if term.end <= given.start()]
        if "".join(before).endswith(given[1].lower()):
            keys.update(t.key for t in claim.terms if t.start == given.start(1))
    return keys


def lengthens_a_name(term: Token, claim: Passage, evidence: Sequence[Text]) -> bool:
    """Whether the word is one more part of a name that the evidence has in short.

    "Edwin Powell Hubble" lengthens "Edwin Hubble". "John Carter" does not lengthen "John Smith".
    """
    title = next(
        (t for t in _TITLE.finditer(claim.text) if t.start() <= term.start < t.end()), None
    )
    if title is None:
        return False
    name = {word.key for word in claim.terms if title.start() <= word.start < title.end()}
    for text in evidence:
        for place in {place for key in name for place in text.places.get(key, ())}:
            passage = text.passages[place]
            for other in _NAME.finditer(passage.text):
                inside = [t for t in passage.terms if other.start() <= t.start < other.end()]
                if {t.key for t in inside} <= name and any(is_name(t, passage) for t in inside):
                    return True
    return False


def replaced(term: Token, claim: Passage, passage: Passage) -> Token | None:
    """The figure or name that the passage has between the words that the claim has round `term`."""
    at = claim.terms.index(term)
    if term.kind is Kind.WORD:
        others = [
            other
            for other in passage.terms
            if may_be_name(other, passage)
            and other.key not in claim.keys
            # Scraped text runs words together, as in "BoardCARB".
            and term.text not in re.split(r"(?<=[a-z])(?=[A-Z])", other.text)
            and (is_name(other, passage) or rarity(fold(other.text)) > 0.35)
        ]
    else:
        others = list(rivals(term, claim, passage))
    for other in others[:50]:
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


def _run(claim: Passage, at: int, passage: Passage, there: int, step: int) -> int:
    """How many words agree on one side of the two places."""
    count = 0
    while 0 <= (at := at + step) < len(claim.terms) and 0 <= (there := there + step) < len(
        passage.terms
    ):
        if claim.terms[at].key != passage.terms[there].key:
            break
        count += 1
    return count


def from_other_rows(claim: Passage, rows: Sequence[Passage]) -> Iterator[Conflict]:
    """Figures that belong to another row than those whose ids the claim gives."""
    ids = [value for value in claim.values if value.kind is Kind.IDENTIFIER]
    holders = [[row for row in rows if value.key in row.keys] for value in ids]
    named = [group[0] for group in holders if len({row.text for row in group}) == 1]
    tables = {row.record.fields for row in named if row.record}
    for value in claim.values if named else ():
        having = [row for row in rows if is_stated(value, claim, row)]
        only_siblings = all(
            row not in named and row.record and row.record.fields in tables for row in having
        )
        if having and only_siblings and value not in ids:
            yield Conflict(value.text, f"'{value.text}' belongs to another row")
