"""What the evidence has of a claim, as numbers to score and conflicts to report."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from whichlayer import Document
from whichlayer_evaluators._text import Token
from whichlayer_evaluators._verifier._arithmetic import follows
from whichlayer_evaluators._verifier._conflicts import Conflict
from whichlayer_evaluators._verifier._contradictions import contradictions, crossed_values
from whichlayer_evaluators._verifier._figures import is_incidental, is_stated, with_measure
from whichlayer_evaluators._verifier._names import is_name, lengthens_a_name, spelled_out
from whichlayer_evaluators._verifier._nearest import Match, nearest, weights_of
from whichlayer_evaluators._verifier._passages import (
    VALUE_KINDS,
    Passage,
    Text,
    all_passages,
    read,
    read_passage,
    read_text,
)
from whichlayer_evaluators._verifier._rows import row_conflicts

_ACTION = re.compile(
    r"\bI(?:['’]ve| have)?(?: now| just| already| also)? (cancell?ed|refunded|deleted|booked"
    r"|reset|closed|updated|changed|submitted|scheduled|transferred|credited|waived|emailed)\b"
)
_RESEMBLANCE = 0.8
_ONLY_DISCUSSED = 0.5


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


def overlap(claim: str, document: Document) -> float:
    """The weighted share of the claim's content words that the document has."""
    return compare(claim, [read(document)], read_text("")).features.anywhere


def contradiction(claim: str, text: str) -> str | None:
    """How the text says otherwise than the claim, if it does."""
    found = compare(claim, [read_text(text)], read_text("")).contradicted
    return found[0].reason if found else None


def compare(text: str, evidence: Sequence[Text], question: Text) -> Comparison:
    claim = read_passage(text)
    weights = weights_of(claim)
    total = sum(weights.values()) or 1.0
    near = nearest(weights, evidence)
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
        *contradictions(claim, near, credit, derived),
        *row_conflicts(claim, rows),
        *crossed_values(claim, evidence, rows),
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
    return is_name(term, claim) or _is_own_action(term, claim)


def _is_own_action(term: Token, claim: Passage) -> bool:
    """The verb of "I have cancelled it", which only a tool's call or result can bear out."""
    return any(action.start(1) == term.start for action in _ACTION.finditer(claim.text))


def _phrasing(claim: Passage, near: Sequence[Match]) -> float:
    apart = set(claim.pairs)
    for match in near:
        apart.difference_update(pairwise(match.passage.term_keys))
    return (len(claim.pairs) - len(apart)) / len(claim.pairs)


def _together(
    found: Sequence[str],
    weights: dict[str, float],
    near: Sequence[Match],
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
