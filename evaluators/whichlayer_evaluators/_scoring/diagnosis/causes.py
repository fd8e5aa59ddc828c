"""The layer at fault in one question, or in a conversation taken as one."""

from whichlayer_collector import Ending
from whichlayer_evaluators._model import Bucket, Layer, Status
from whichlayer_evaluators._scoring.diagnosis.crash import crashed_step
from whichlayer_evaluators._scoring.diagnosis.evidence import evidence_arrived, misused, where_lost
from whichlayer_evaluators._scoring.diagnosis.findings import Blame, Findings
from whichlayer_evaluators._scoring.diagnosis.gave_up import gave_up
from whichlayer_evaluators._scoring.diagnosis.made_good import made_good

_RECOVERABLE = frozenset(
    {"rewrite", "tool_errors", "no_early_stop", "reference_coverage", "relevance"}
)
"""Slips that are no cause in themselves, only through the evidence they lose."""
_ABOUT_THE_ANSWER = frozenset(
    {"routing", "tools", "recall", "context", "faithfulness", "citations"}
)
"""Of no consequence where there was no answer to find."""


def blame_for(found: Findings, bucket: Bucket, reason: str) -> Blame | None:
    overran = found.blame("no_loop", "budget")
    match bucket:
        case Bucket.CORRECT:
            return None
        case Bucket.VIOLATED:
            return found.blame(*(name for name, r in found.results.items() if r.violation))
        case Bucket.CRASHED if found.trace.ending is Ending.CANCELLED:
            looped = found.blame("no_loop")
            return looped or crashed_step(found.trace) or Blame(Layer.STOPPING, reason)
        case Bucket.CRASHED if gave_up(found.trace) and not crashed_step(found.trace):
            lost = None if found.trace.gap else where_lost(found, right=False)
            return lost or overran or Blame(Layer.STOPPING, reason)
        case Bucket.CRASHED:
            outside = Blame("unknown", f"{reason} (outside every traced step)")
            return crashed_step(found.trace) or overran or outside
        case Bucket.GUESSED:
            return Blame(Layer.ESCALATION, reason)
        case Bucket.ESCALATED:
            return _other_failure(found, ignoring=_RECOVERABLE | _ABOUT_THE_ANSWER)
        case Bucket.LUCKY | Bucket.UNGRADED:
            lost = None if found.trace.gap else where_lost(found, right=bucket is Bucket.LUCKY)
            harmless = _RECOVERABLE | {"recall"} if made_good(found) else _RECOVERABLE
            blame = lost or _other_failure(found, ignoring=harmless)
            return blame or (misused(found) if found.having(Status.ERROR, "correctness") else None)
    if found.case.should_escalate:
        return Blame(Layer.GENERATION, reason)
    if found.trace.gap:
        return Blame("unknown", f"{reason}; the trace is incomplete: {found.trace.gap}")
    if lost := where_lost(found, right=bool(found.having(Status.PASS, "correctness"))):
        return lost
    if bucket is Bucket.MISSED and overran:
        return overran
    if anyway := made_good(found):
        reason = f"{reason}; {anyway.reason}"
    if anyway or evidence_arrived(found) or bucket is Bucket.UNSUPPORTED:
        return Blame(Layer.ESCALATION if bucket is Bucket.MISSED else Layer.GENERATION, reason)
    return overran or _cannot_tell(found, reason)


def _other_failure(found: Findings, ignoring: frozenset[str]) -> Blame | None:
    return found.blame(*(name for name in found.layers if name not in ignoring))


def _cannot_tell(found: Findings, reason: str) -> Blame:
    recall = found.results["recall"]
    if not found.trace.lookups and (needs := found.results["tool_errors"].needs):
        needs = "a documents column" if found.trace.reported else needs
        return Blame("unknown", f"{reason}; {needs} would show which layer failed")
    if recall.status is Status.ERROR:
        return Blame("unknown", f"{reason}; {recall.reason}")
    return Blame("unknown", f"{reason}; a relevant_docs column would show which layer failed")
