from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from whichlayer_collector import StepKind, Trace
from whichlayer_evaluators._cases import Case
from whichlayer_evaluators._checks._query_terms import (
    argument_values,
    distinctive_loss,
    dropped,
    key_terms,
    search_queries,
)
from whichlayer_evaluators._checks._recall import Recall
from whichlayer_evaluators._checks._reference_coverage import ReferenceCoverage
from whichlayer_evaluators._checks._visibility import route_unseen
from whichlayer_evaluators._result import Layer, Result, Status
from whichlayer_evaluators._wording import listed

_ENOUGH_KEPT = 0.45
"""Where sound and faulty rewrites part best in benchmarks/attribution.py."""


@dataclass(frozen=True)
class Rewrite:
    """Every key term reached some query or tool argument; and where evidence was missed, the
    queries kept the question's distinctive words."""

    name: ClassVar[str] = "rewrite"
    layer: ClassVar[Layer] = Layer.REWRITE

    recall: Recall
    coverage: ReferenceCoverage

    def __call__(self, trace: Trace, case: Case) -> Result:
        unseen = route_unseen(trace)
        if unseen and (unseen.status is Status.ERROR or not trace.steps_of(StepKind.REWRITE)):
            return unseen
        if not trace.steps_of(StepKind.REWRITE, StepKind.RETRIEVAL, StepKind.TOOL):
            return Result.skipped("the agent made no query")
        if trace.content_hidden:
            return Result.error("the queries were not recorded")
        queries = search_queries(trace)
        unrecorded = [s.name for s in trace.lookups if s.query is None and s.arguments is None]
        if unrecorded and not queries:
            return Result.error(f"the query of '{unrecorded[0]}' was not recorded")
        subject = f"{'query' if len(queries) == 1 else 'queries'} {listed(queries, most=2)}"
        missed = self._missed_evidence(trace, case)
        wanted = key_terms(case, missed_evidence=missed)
        if lost := dropped(wanted, [*queries, *argument_values(trace)]):
            if unrecorded:
                return Result.error(f"the query of '{unrecorded[0]}' was not recorded")
            reason = f"{subject if queries else 'the tool calls'} {_dropped(lost, case)}"
            return Result.failed(1 - len(lost) / len(wanted), reason, lost)
        if queries and missed:
            loss = distinctive_loss(trace, case)
            if loss.kept < _ENOUGH_KEPT:
                words = loss.words[:3]
                return Result.failed(loss.kept, f"{subject} {_dropped(words, case)}", words)
        return Result.passed(1, f"kept {listed(wanted)}" if wanted else "")

    def _missed_evidence(self, trace: Trace, case: Case) -> bool:
        status = self.recall(trace, case).status
        if status is Status.SKIP:
            status = self.coverage(trace, case).status
        return status is Status.FAIL


def _dropped(words: Sequence[str], case: Case) -> str:
    unasked = case.history and len(dropped(words, [case.question])) == len(words)
    return f"dropped {listed(words)}{', from an earlier turn' if unasked else ''}"
