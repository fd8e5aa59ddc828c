"""What the evidence has of a claim, as numbers for the model and conflicts for the rules."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from whichlayer import Document
from whichlayer_evaluators._scoring.text import Token, stem
from whichlayer_evaluators._scoring.verifier.absences import absences
from whichlayer_evaluators._scoring.verifier.calendar import weekdays
from whichlayer_evaluators._scoring.verifier.conflicts import Conflict
from whichlayer_evaluators._scoring.verifier.contradictions import contradictions, crossed_values
from whichlayer_evaluators._scoring.verifier.evidence import Evidence, Match
from whichlayer_evaluators._scoring.verifier.flags import misread_flags
from whichlayer_evaluators._scoring.verifier.model import Features
from whichlayer_evaluators._scoring.verifier.names import (
    glossing,
    is_name,
    lengthens_a_name,
    spelled_out,
)
from whichlayer_evaluators._scoring.verifier.passages import (
    VALUE_KINDS,
    Passage,
    read,
    read_passage,
    read_text,
)
from whichlayer_evaluators._scoring.verifier.phrases import ADVICE, ADVISES_AN_EXPERT, JOINING
from whichlayer_evaluators._scoring.verifier.reply import ReplyClaims
from whichlayer_evaluators._scoring.verifier.rows import row_conflicts
from whichlayer_evaluators._scoring.verifier.talk import TALK_WORDS, is_personal
from whichlayer_evaluators._scoring.verifier.weights import FILLER_WEIGHT, weights_of

_RESEMBLANCE = 0.8
_ONLY_DISCUSSED = 0.5
_JOINING_SHARE = 0.3
_CLOSE_PARAPHRASE = 0.75
_JOINING_AT_MOST = 0.4
_A_RARE_WORD = 0.4
_MOST_NAMES = 10
_SAYS_LITTLE = 0.5
"""Added to a claim's weight, so that a sentence of filler is not taken to be wholly new."""
_LABEL = re.compile(r"\*\*[^*\d]{1,40}(?:\*\*:|:\*\*) ")
"""It heads what follows, as a heading does."""
_NO_NAMES = TALK_WORDS | JOINING


@dataclass(frozen=True, slots=True)
class ClaimComparison:
    features: Features
    support: float
    """From 0, where the evidence has no word of the claim, to 1, for a close paraphrase."""
    missing: tuple[str, ...]
    absent: tuple[Conflict, ...]
    """Figures, deeds and promises that the evidence lacks."""
    contradicted: tuple[Conflict, ...]
    """Figures, names and negations where it says otherwise."""
    closest: Match | None


def overlap(claim: str, document: Document) -> float:
    """The weighted share of the claim's content words that the document has."""
    passage, evidence = read_passage(claim), Evidence([read(document)])
    weights = weights_of(passage)
    credit = {term.key: _credit(term, passage, evidence) for term in passage.terms}
    credit |= dict.fromkeys(spelled_out(passage, evidence), 1.0)
    return sum(weights[key] * credit[key] for key in weights) / (sum(weights.values()) or 1.0)


def contradiction(claim: str, text: str) -> str | None:
    """How the text says otherwise than the claim, if it does."""
    reply = ReplyClaims([claim], Evidence([read_text(text)]), "")
    found = compare(read_passage(claim), reply).contradicted
    return found[0].reason if found else None


def compare(claim: Passage, reply: ReplyClaims) -> ClaimComparison:
    evidence, weights = reply.evidence, _weights(claim)
    near = evidence.nearest(weights)
    credit = {term.key: _credit(term, claim, evidence) for term in claim.terms}
    derived = {v.key for v in claim.values if not credit[v.key] and reply.follows(v, claim)}
    derived |= spelled_out(claim, evidence) | glossing(claim, evidence)
    days = list(weekdays(claim, evidence))
    derived |= {stem(written.lower()) for written, right in days if written == right}
    flags = [flag for flag in misread_flags(claim, evidence, near) if not flag.is_in_prose]
    figures = {value.text: value for value in claim.values}
    contradicted = [
        *contradictions(claim, evidence, near, {key for key in credit if credit[key]}, derived),
        *(
            found
            for found in (
                *row_conflicts(claim, reply),
                *crossed_values(claim, evidence),
            )
            if found.word not in figures or not reply.follows(figures[found.word], claim)
        ),
        *(Conflict(day, f"that date is a {right}") for day, right in days if day != right),
        *(flag.conflict for flag in flags if flag.holds is not None),
    ]
    credit |= dict.fromkeys(derived, 1.0)
    missing = [term for term in claim.terms if not credit[term.key]]
    if any(credit.values()):
        credit |= {t.key: _ONLY_DISCUSSED for t in missing if _credit(t, claim, reply.topic)}
    new = [term for term in missing if not credit[term.key]]
    capitalised = [term for term in new if term.text[0].isupper()][:_MOST_NAMES]
    names = [term for term in capitalised if _is_new_name(term, claim, evidence)]
    empty = [flag.word for flag in flags if flag.holds is None]
    total, lacking = sum(weights.values()) or 1.0, sum(weights[k] for k in weights if not credit[k])
    anywhere = sum(weights[key] * credit[key] for key in weights) / total
    found = [key for key in weights if credit[key] == 1]
    phrasing = _phrasing(claim, near) if claim.pairs else float(bool(found))
    share = lacking / (total + _SAYS_LITTLE)
    is_beside_records = near and evidence.texts[near[0].document].rows
    features = Features(
        new_share=share,
        novelty=lacking * math.sqrt(max(0, 1 - anywhere)),
        stretch=math.sqrt(_longest_run(claim, weights, credit)),
        rarest=max((weights[term.key] for term in new), default=0),
        phrasing=phrasing,
        new_name=min(1, max((weights[name.key] for name in names), default=0) / _A_RARE_WORD),
        empty_field=float(bool(empty)),
        new_beside_records=min(share, _JOINING_AT_MOST) if is_beside_records else 0.0,
    )
    together = sum(weights[key] for key in _together(found, weights, near, evidence) | derived)
    return ClaimComparison(
        features,
        _support(anywhere, together / total, phrasing, lacking),
        tuple(dict.fromkeys([*empty, *(term.text for term in (*names, *missing))])),
        tuple(absences(claim, new, reply)),
        tuple(contradicted),
        near[0] if near else None,
    )


def _weights(claim: Passage) -> dict[str, float]:
    weights = weights_of(claim)
    weights |= {key: weights[key] * _JOINING_SHARE for key in JOINING.intersection(weights)}
    if label := _LABEL.match(claim.text):
        named = {term.key for term in claim.terms if term.end < label.end() and term.amount is None}
        weights |= {key: weights[key] * _JOINING_SHARE for key in named}
    if "consult" in weights or "seek" in weights:
        advice = ADVICE.intersection(weights) if ADVISES_AN_EXPERT.search(claim.text) else ()
        weights |= dict.fromkeys(advice, FILLER_WEIGHT)
    if is_personal(claim.text):
        weights |= dict.fromkeys(TALK_WORDS.intersection(weights), FILLER_WEIGHT)
    return weights


def _credit(term: Token, claim: Passage, evidence: Evidence) -> float:
    if term.kind in VALUE_KINDS:
        return float(bool(evidence.stating(term, claim)))
    if evidence.has(term.key):
        return 1.0
    return _RESEMBLANCE if any(text.resembles(term) for text in evidence.texts) else 0.0


def _is_new_name(term: Token, claim: Passage, evidence: Evidence) -> bool:
    is_named = term.key not in _NO_NAMES and is_name(term, claim)
    return is_named and not lengthens_a_name(term, claim, evidence)


def _longest_run(
    claim: Passage, weights: Mapping[str, float], credit: Mapping[str, float]
) -> float:
    run = longest = 0.0
    for key in claim.term_keys:
        if not credit[key]:
            run += weights[key]
            longest = max(longest, run)
        elif weights[key] > 0.1:
            run = 0.0
    return longest


def _support(anywhere: float, together: float, phrasing: float, lacking: float) -> float:
    found = 0.6 * anywhere + 0.3 * together + 0.1 * phrasing
    # Among many documents any word turns up somewhere, so scattered words count for less.
    if not phrasing:
        found = min(found, together)
    return round(min(1, found * math.exp(-0.05 * lacking) / _CLOSE_PARAPHRASE), 4)


def _phrasing(claim: Passage, near: Sequence[Match]) -> float:
    apart = set(claim.pairs)
    for match in near:
        apart.difference_update(pairwise(match.passage.term_keys))
    return (len(claim.pairs) - len(apart)) / len(claim.pairs)


def _together(
    found: Sequence[str], weights: Mapping[str, float], near: Sequence[Match], evidence: Evidence
) -> set[str]:
    """The words that the two passages with most of the claim have between them."""
    if not near:
        return set()
    first = near[0].passage.keys | evidence.texts[near[0].document].heading.keys
    rest = [key for key in found if key not in first]
    if not rest:
        return set(found)
    second = max(near, key=lambda m: sum(weights[key] for key in rest if key in m.passage.keys))
    return {key for key in found if key in first or key in second.passage.keys}
