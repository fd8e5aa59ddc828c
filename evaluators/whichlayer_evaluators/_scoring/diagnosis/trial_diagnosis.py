"""A trial's bucket, its cause, and the place of that cause."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from whichlayer_evaluators._model import PASSING, Bucket, Case, Cause, Layer
from whichlayer_evaluators._scoring.conversations import in_turn, labelled_turns, part_of, turn_view
from whichlayer_evaluators._scoring.diagnosis.bucket import bucket_of, has_no_labels
from whichlayer_evaluators._scoring.diagnosis.causes import blame_for
from whichlayer_evaluators._scoring.diagnosis.evidence import is_buried
from whichlayer_evaluators._scoring.diagnosis.findings import Blame, Findings, Lead
from whichlayer_evaluators._scoring.diagnosis.places import placed
from whichlayer_evaluators._scoring.diagnosis.tasks import blame_in_a_task
from whichlayer_evaluators._scoring.verifier import Memory

_WORST_FIRST = (
    *(bucket for bucket in Bucket if bucket not in PASSING),
    *(Bucket.LUCKY, Bucket.CORRECT, Bucket.ESCALATED),
)
_ENDS_IT = (Bucket.VIOLATED, Bucket.CRASHED)


@dataclass(frozen=True, slots=True)
class Diagnosis:
    bucket: Bucket
    cause: Cause | None
    also: tuple[Layer, ...]
    reason: str
    turn: int | None = None
    step: str | None = None
    patterns: tuple[str, ...] = ()
    lead: Lead | None = None


@dataclass(frozen=True, slots=True)
class _Part:
    """A follow-up with labels of its own, or with no turn, all the rest of the trial."""

    turn: int | None
    found: Findings
    bucket: Bucket
    reason: str


def diagnose(found: Findings) -> Diagnosis:
    parts = _graded_parts(found)
    worst = min(parts, key=lambda part: _WORST_FIRST.index(part.bucket))
    if (blame := _blame(worst, found)) is None:
        return Diagnosis(worst.bucket, None, (), in_turn(worst.turn, worst.reason))
    first = next((part for part in parts if part.turn and _has_failed(part)), None)
    if first and worst.bucket not in _ENDS_IT and (first.turn or 0) < (blame.turn or 0):
        blame = _blame(first, found) or blame
    failed = {layer for name, layer in found.layers.items() if found.failed(name)}
    if found.failed("actions") and blame.cause is Layer.TOOL:
        # Wrong arguments fail a check of routing, though the right tool was chosen.
        others = (name for name in found.layers if name != "actions" and found.failed(name))
        failed = {found.layers[name] for name in others}
    if worst.bucket not in PASSING and is_buried(found):
        failed.add(Layer.RETRIEVAL)
    return Diagnosis(
        worst.bucket,
        blame.cause,
        tuple(layer for layer in Layer if layer in failed and layer != blame.cause),
        in_turn(blame.turn if found.trace.turns else None, blame.reason),
        blame.turn,
        (blame.step and blame.step.span_id) or None,
        blame.patterns,
        blame.lead,
    )


def _graded_parts(found: Findings) -> list[_Part]:
    """A part with no label counts only where no other has one, or by a check that it failed."""
    labels, _ = labelled_turns(found.trace, found.case)
    owns = {turn: _findings_of(found, turn, labels) for turn in (None, *labels)}
    parts = [_Part(turn, own, *bucket_of(own)) for turn, own in owns.items()]
    graded = [p for p in parts if p.bucket is not Bucket.UNGRADED or not has_no_labels(p.found)]
    slips = (
        replace(part, bucket=Bucket.LUCKY, reason=slip.reason)
        for part in parts
        if part.bucket is Bucket.UNGRADED and (slip := part.found.failed(*part.found.results))
    )
    return [*graded, *slips] if graded else parts


def at_turn(found: Findings, turn: int | None) -> Findings:
    """A turn that has labels of its own, with the evidence before it. Else all the rest."""
    labels, _ = labelled_turns(found.trace, found.case)
    if turn is None or turn not in labels:
        return _findings_of(found, None, labels)
    own, memory = _findings_of(found, turn, labels), Memory(found.trace, whole=True)
    for earlier in found.trace.turns[: turn - 1]:
        memory.add(earlier, ())
    return replace(own, trace=memory.recalled_in(own.trace))


def _findings_of(found: Findings, turn: int | None, labels: Mapping[int, Case]) -> Findings:
    if labels:
        found = replace(found, results={n: part_of(r, turn) for n, r in found.results.items()})
    if turn is None:
        return found
    trace, case = turn_view(found.trace, found.case, turn, labels[turn])
    return replace(found, trace=trace, case=case)


def _has_failed(part: _Part) -> bool:
    return part.bucket not in PASSING and part.bucket is not Bucket.UNGRADED


def _blame(part: _Part, whole: Findings) -> Blame | None:
    if part.bucket is Bucket.CORRECT:
        return None
    found = at_turn(whole, part.turn)
    blame = blame_in_a_task(found, part.bucket, part.reason)
    if (blame := blame or blame_for(found, part.bucket, part.reason)) is None:
        return None
    blame = placed(blame, found)
    return blame if part.turn is None else replace(blame, turn=part.turn)
