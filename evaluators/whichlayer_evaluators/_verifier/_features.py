"""What the evidence has of a claim, as numbers to score and conflicts to report."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from whichlayer import Document
from whichlayer_evaluators._text import Kind, Token, fold, rarity, stem
from whichlayer_evaluators._verifier._arithmetic import follows
from whichlayer_evaluators._verifier._conflicts import (
    Conflict,
    exchanged,
    from_other_rows,
    in_other_currency,
    is_name,
    is_own_action,
    lengthens_a_name,
    may_be_name,
    replaced,
    spelled_out,
)
from whichlayer_evaluators._verifier._figures import is_incidental, is_stated, rivals, with_measure
from whichlayer_evaluators._verifier._passages import (
    VALUE_KINDS,
    Passage,
    Text,
    all_passages,
    read,
    read_passage,
    read_text,
)
from whichlayer_evaluators._verifier._phrases import FILLER
from whichlayer_evaluators._verifier._polarity import denied_by_prefix, reversal
from whichlayer_evaluators._verifier._qualifiers import (
    has_opposite_bound,
    other_status,
    requalified,
)

_CONJUNCTION = re.compile(r",? (?:and|while|whereas|but) |; ")
_FILLER_WEIGHT = 0.03
_RESEMBLANCE = 0.8
_ONLY_DISCUSSED = 0.5
_NEAREST = 4
_SAME_STATEMENT = 0.65
_SAME_SUBJECT = 0.3
_AS_CLOSE = 0.85


@dataclass(frozen=True, slots=True)
class Features:
    """Each share is of the claim's content words, weighted by how rare they are."""

    anywhere: float
    """The share found in any document."""
    together: float
    """The share found in the two passages that have most of it."""
    phrasing: float
    """The share of neighbouring words that are neighbours in the evidence too."""
    missing: float
    """The summed weight of the words found nowhere."""


@dataclass(frozen=True, slots=True)
class Comparison:
    features: Features
    missing: tuple[str, ...]
    absent: tuple[Conflict, ...]
    """Figures and names that the evidence lacks."""
    contradicted: tuple[Conflict, ...]
    """Figures, names and negations where it says otherwise."""
    closest: tuple[int, Passage] | None
    """The closest passage, with the index of its document."""


class _Match(NamedTuple):
    share: float
    document: int
    passage: Passage


def overlap(claim: str, document: Document) -> float:
    """The weighted share of the claim's content words that the document has."""
    return compare(claim, [read(document)], read_text("")).features.anywhere


def contradiction(claim: str, text: str) -> str | None:
    """How the text says otherwise than the claim, if it does."""
    found = compare(claim, [read_text(text)], read_text("")).contradicted
    return found[0].reason if found else None


def closest_passages(text: str, evidence: Sequence[Text]) -> list[tuple[int, Passage]]:
    """The passages that have most of a claim, best first, each with the index of its document."""
    claim = read_passage(text)
    weights = {term.key: _weight(term, claim) for term in claim.terms}
    near = _nearest(weights, sum(weights.values()) or 1.0, evidence)
    return [(match.document, match.passage) for match in near]


def compare(text: str, evidence: Sequence[Text], question: Text) -> Comparison:
    claim = read_passage(text)
    weights = {term.key: _weight(term, claim) for term in claim.terms}
    total = sum(weights.values()) or 1.0
    near = _nearest(weights, total, evidence)
    rows = [passage for document in evidence for passage in document.passages if passage.record]
    credit = {term.key: _credit(term, claim, evidence) for term in claim.terms}
    operands = [*(match.passage for match in near), *question.passages[-2:]]
    derived = {
        value.key
        for value in claim.values
        if not credit[value.key] and follows(value, claim, operands, rows)
    }
    derived |= spelled_out(claim, evidence)
    contradicted = [
        *_contradictions(claim, near, credit, derived),
        *from_other_rows(claim, rows),
        *in_other_currency(claim, rows),
        *other_status(claim, rows),
        *(conflict for part in _parts(claim) for conflict in _of_part(part, evidence, rows)),
    ]
    credit |= dict.fromkeys(derived, 1.0)
    missing = [term for term in claim.terms if not credit[term.key]]
    if any(credit.values()):
        credit |= {t.key: _ONLY_DISCUSSED for t in missing if _credit(t, claim, [question])}
    found = [key for key in weights if credit[key] == 1]
    features = Features(
        anywhere=sum(weights[key] * credit[key] for key in weights) / total,
        together=sum(weights[key] for key in _together(found, weights, near, evidence) | derived)
        / total,
        phrasing=_phrasing(claim, near) if claim.pairs else float(bool(found)),
        missing=sum(weights[key] for key in weights if not credit[key]),
    )
    absent = [
        Conflict(term.text, f"'{with_measure(term, claim)}' is not in the evidence")
        for term in missing
        if not credit[term.key]
        and _must_be_found(term, claim)
        and not lengthens_a_name(term, claim, evidence)
    ]
    return Comparison(
        features,
        tuple(dict.fromkeys(term.text for term in missing)),
        tuple(absent),
        tuple(contradicted),
        (near[0].document, near[0].passage) if near else None,
    )


def _parts(claim: Passage) -> list[Passage]:
    """Clauses that each pair things with a value, and so could have them exchanged."""
    if len(claim.values) < 2:
        return [claim] if claim.values and claim.values[0].unit else []
    parts = [Passage(text) for text in _CONJUNCTION.split(claim.text)]
    paired = [part for part in parts if part.values and len(part.term_keys) > 1]
    return paired if len(paired) > 1 else []


def _of_part(part: Passage, evidence: Sequence[Text], rows: Sequence[Passage]) -> list[Conflict]:
    weights = {term.key: _weight(term, part) for term in part.terms}
    # What the clause is about must find its passage, since the figure would find the other's.
    about = {term.key: weights[term.key] for term in part.terms if term.kind is not Kind.NUMBER}
    near = _nearest(about, sum(about.values()) or 1.0, evidence)
    about_it = [
        match.passage
        for match in near
        if match.share >= max(_SAME_STATEMENT, _AS_CLOSE * near[0].share)
    ]
    conflicts = list(from_other_rows(part, rows))
    for value in part.values if len(about) > 1 and about_it else ():
        if value.kind is Kind.NUMBER and not any(is_stated(value, part, p) for p in about_it):
            other = replaced(value, part, about_it[0])
            conflicts += [exchanged(value, other)] if other else []
    return conflicts


def _weight(term: Token, claim: Passage) -> float:
    if term.kind is Kind.WORD:
        return _FILLER_WEIGHT if term.key in FILLER else max(0.1, rarity(fold(term.text)))
    if term.kind is Kind.CHARACTER:
        return 0.3
    return 0.2 if is_incidental(term, claim) else 0.8


def _credit(term: Token, claim: Passage, evidence: Sequence[Text]) -> float:
    if term.kind in VALUE_KINDS:
        return float(any(is_stated(term, claim, passage) for passage in all_passages(evidence)))
    for text in evidence:
        if term.key in text.keys:
            return 1.0
    return _RESEMBLANCE if any(text.resembles(term) for text in evidence) else 0.0


def _must_be_found(term: Token, claim: Passage) -> bool:
    if term.kind in VALUE_KINDS:
        return not is_incidental(term, claim)
    return is_name(term, claim) or is_own_action(term, claim)


def _nearest(weights: dict[str, float], total: float, evidence: Sequence[Text]) -> list[_Match]:
    """The passages that have most of the claim, the shorter first among equals."""
    found = [
        (-sum([weights[key] for key in weights if key in p.keys]), len(p.term_keys), index, at)
        for index, text in enumerate(evidence)
        for at, p in enumerate(text.passages)
        if not p.keys.isdisjoint(weights)
    ]
    best = sorted(found)[: 2 * _NEAREST]
    return [_Match(-has / total, index, evidence[index].passages[at]) for has, _, index, at in best]


def _phrasing(claim: Passage, near: Sequence[_Match]) -> float:
    apart = set(claim.pairs)
    for match in near:
        apart.difference_update(pairwise(match.passage.term_keys))
    return (len(claim.pairs) - len(apart)) / len(claim.pairs)


def _together(
    found: Sequence[str],
    weights: dict[str, float],
    near: Sequence[_Match],
    evidence: Sequence[Text],
) -> set[str]:
    if not near:
        return set()
    first = near[0].passage.keys | evidence[near[0].document].heading.keys
    rest = [key for key in found if key not in first]
    if not rest:
        return set(found)
    second = max(near, key=lambda m: sum(weights[key] for key in rest if key in m.passage.keys))
    return {key for key in found if key in first or key in second.passage.keys}


def _contradictions(
    claim: Passage, near: Sequence[_Match], credit: dict[str, float], derived: set[str]
) -> Iterator[Conflict]:
    if not near:
        return
    best = near[0]
    for term in claim.terms:
        is_figure = term.kind in VALUE_KINDS
        if not is_figure and (term.text.islower() or not may_be_name(term, claim)):
            continue
        if not is_figure and credit[term.key] and not is_name(term, claim):
            continue
        # A lone figure in the place of the evidence's own was changed, even if some sum gives it.
        is_worked_out = term.key in derived and (not is_figure or len(claim.values) > 1)
        if is_worked_out or _stands_in_place(term, claim, near):
            continue
        for match in near[:2]:
            if match.share >= _SAME_SUBJECT and (other := replaced(term, claim, match.passage)):
                yield exchanged(term, other)
                break
        else:
            if is_figure and term.key not in derived and (other := _displaced(term, claim, near)):
                yield exchanged(term, other)
    if best.share >= _SAME_STATEMENT:
        close = [match.passage for match in near if match.share >= best.share * _AS_CLOSE]
        word = reversal(claim, best.passage)
        is_reversed = word and all(reversal(claim, passage) for passage in close[1:])
        if word and is_reversed and not has_opposite_bound(claim, best.passage):
            yield Conflict(word, f"the evidence says the opposite about '{word}'")
        altered = list(requalified(claim, best.passage))
        if altered and all(any(requalified(claim, passage)) for passage in close[1:]):
            yield from altered
    word = denied_by_prefix(claim, best.passage) if best.share >= _SAME_SUBJECT else None
    if word and not any(stem(fold(word)) in match.passage.keys for match in near):
        yield Conflict(word, f"the evidence says the opposite about '{word}'")


def _displaced(term: Token, claim: Passage, near: Sequence[_Match]) -> Token | None:
    """A like figure in the claim's source, where the claim's own is only said of other things."""
    best = near[0]
    if best.share < _SAME_STATEMENT or is_incidental(term, claim):
        return None
    if any(m.share >= best.share / 2 and is_stated(term, claim, m.passage) for m in near):
        return None
    others = rivals(term, claim, best.passage)
    return next((o for o in others if (o.unit, len(o.key)) == (term.unit, len(term.key))), None)


def _stands_in_place(term: Token, claim: Passage, near: Sequence[_Match]) -> bool:
    """Whether a passage has the figure or name, and is about what the claim says of it."""
    beside = {pair for pair in claim.pairs if term.key in pair}
    for match in near:
        passage = match.passage
        has_it = (
            is_stated(term, claim, passage)
            if term.kind in VALUE_KINDS
            else term.key in passage.keys
        )
        if has_it and (
            match.share >= near[0].share * _AS_CLOSE or (beside and beside <= passage.pairs)
        ):
            return True
    return False
