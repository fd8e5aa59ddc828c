"""Hard rules: a figure, name or negation where the passages near a claim say otherwise."""

import re
from collections.abc import Iterator, Sequence

from whichlayer_evaluators._scoring.text import Kind, Token, fold, stem
from whichlayer_evaluators._scoring.verifier.conflicts import Conflict, exchanged, replaced, swapped
from whichlayer_evaluators._scoring.verifier.evidence import OWN_REPLY, USER, Evidence, Match
from whichlayer_evaluators._scoring.verifier.figures import is_incidental, is_stated, rivals
from whichlayer_evaluators._scoring.verifier.names import is_name, may_be_name
from whichlayer_evaluators._scoring.verifier.passages import VALUE_KINDS, Passage
from whichlayer_evaluators._scoring.verifier.polarity import (
    denied_by_prefix,
    is_same_statement,
    reversal,
)
from whichlayer_evaluators._scoring.verifier.qualifiers import (
    has_opposite_bound,
    other_frequency,
    requalified,
)
from whichlayer_evaluators._scoring.verifier.rows import misplaced
from whichlayer_evaluators._scoring.verifier.weights import weights_of

_CONJUNCTION = re.compile(r",? (?:and|while|whereas|but) |; ")
_SAME_STATEMENT = 0.65
_MUCH_THE_SAME = 0.45
_SAME_SUBJECT = 0.3
_AS_CLOSE = 0.85


def contradictions(
    claim: Passage, evidence: Evidence, near: Sequence[Match], found: set[str], derived: set[str]
) -> Iterator[Conflict]:
    """`found` are the keys that the evidence has. Those `derived` follow from it unstated.

    The agent may correct itself, and may say no to the user. So its earlier replies refute
    nothing, and the user's words refute only a figure or a name.
    """
    if not near:
        return
    sources = [match for match in near[:2] if evidence.source_of(match) != OWN_REPLY]
    for term in claim.terms:
        is_figure = term.kind in VALUE_KINDS
        if not is_figure and (term.text.islower() or not may_be_name(term, claim)):
            continue
        if not is_figure and term.key in found and not is_name(term, claim):
            continue
        # A lone figure in the place of the evidence's own was changed, even if some sum gives it.
        is_alone = is_figure and len(claim.values) == 1 and not near[0].passage.record
        if (term.key in derived and not is_alone) or _stands_in_place(term, claim, near):
            continue
        for match in sources:
            if match.passage.record and term.key in found:
                continue
            if match.share >= _SAME_SUBJECT and (other := replaced(term, claim, match.passage)):
                yield exchanged(term, other)
                break
        else:
            is_open = is_figure and term.key not in derived and near[0] in sources
            if is_open and (other := _displaced(term, claim, near)):
                yield exchanged(term, other)
    if evidence.source_of(near[0]) not in (OWN_REPLY, USER):
        yield from _turned(claim, near)


def _turned(claim: Passage, near: Sequence[Match]) -> Iterator[Conflict]:
    best = near[0]
    close = [match.passage for match in near if match.share >= best.share * _AS_CLOSE]
    if best.share >= _SAME_STATEMENT:
        word = reversal(claim, best.passage)
        is_reversed = word and all(reversal(claim, passage) for passage in close[1:])
        if word and is_reversed and not has_opposite_bound(claim, best.passage):
            yield from _opposed(word, claim, best.passage)
    if best.share >= _MUCH_THE_SAME and claim.values:
        altered = [*requalified(claim, best.passage), *swapped(claim, best.passage)]
        if altered and all(any(requalified(claim, passage)) for passage in close[1:]):
            yield from altered
    if "ly" in claim.text and not claim.negations:
        found = (each for match in near[:2] for each in other_frequency(claim, match.passage))
        yield from (each for each in found if not _is_near(each.word, near))
    word = denied_by_prefix(claim, best.passage) if best.share >= _SAME_SUBJECT else None
    if word and not _is_near(word, near):
        yield from _opposed(word, claim, best.passage)


def _is_near(word: str, near: Sequence[Match]) -> bool:
    return any(stem(fold(word)) in match.passage.keys for match in near)


def _opposed(word: str, claim: Passage, passage: Passage) -> Iterator[Conflict]:
    if is_same_statement(claim, passage, word):
        yield Conflict(word, f"the evidence says the opposite about '{word}'")


def _displaced(term: Token, claim: Passage, near: Sequence[Match]) -> Token | None:
    """A like figure in the claim's source, where the claim's own is only said of other things."""
    best = near[0]
    if best.share < _SAME_STATEMENT or best.passage.record or is_incidental(term, claim):
        return None
    if any(m.share >= best.share / 2 and is_stated(term, claim, m.passage) for m in near):
        return None
    others = rivals(term, claim, best.passage)
    return next((o for o in others if (o.unit, len(o.key)) == (term.unit, len(term.key))), None)


def _stands_in_place(term: Token, claim: Passage, near: Sequence[Match]) -> bool:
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


def crossed_values(claim: Passage, evidence: Evidence) -> Iterator[Conflict]:
    """Values that the evidence has, but of another thing than the claim pairs them with."""
    for part in _parts(claim):
        yield from _of_part(part, evidence)


def _parts(claim: Passage) -> list[Passage]:
    """Clauses that each pair things with a value, and so could have them exchanged."""
    if len(claim.values) < 2:
        return [claim] if claim.values and claim.values[0].unit else []
    texts = _CONJUNCTION.split(claim.text)
    parts = [Passage(text) for text in texts] if texts[1:] else []
    paired = [part for part in parts if part.values and len(part.term_keys) > 1]
    # In "on May 3 and May 5, at $5 and $7", the conjunctions join values and not clauses.
    is_a_list = any(len(part.term_keys) == 1 and part.values for part in parts[1:])
    return paired if len(paired) > 1 and not is_a_list else []


def _of_part(part: Passage, evidence: Evidence) -> list[Conflict]:
    weights = weights_of(part)
    # What the clause is about must find its passage, since the figure would find the other's.
    about = {term.key: weights[term.key] for term in part.terms if term.kind is not Kind.NUMBER}
    near = [match for match in evidence.nearest(about) if evidence.source_of(match) != OWN_REPLY]
    about_it = [
        match.passage
        for match in near
        if match.share >= max(_SAME_STATEMENT, _AS_CLOSE * near[0].share)
    ]
    conflicts = list(misplaced(part, evidence))
    for value in part.values if len(about) > 1 and about_it and not about_it[0].record else ():
        if value.kind is Kind.NUMBER and not any(is_stated(value, part, p) for p in about_it):
            other = replaced(value, part, about_it[0])
            conflicts += [exchanged(value, other)] if other else []
    return conflicts
