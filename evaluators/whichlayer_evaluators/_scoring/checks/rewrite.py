from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from whichlayer_collector import StepKind, Trace
from whichlayer_evaluators._model import Case, Layer, Result, Status, listed
from whichlayer_evaluators._scoring.checks.answer_facts import answer_in
from whichlayer_evaluators._scoring.checks.hops import searches_of
from whichlayer_evaluators._scoring.checks.needs import comparable_needs
from whichlayer_evaluators._scoring.checks.query_terms import (
    ENOUGH_KEPT,
    argument_values,
    distinctive_loss,
    dropped,
    key_terms,
    search_queries,
)
from whichlayer_evaluators._scoring.checks.recall import Recall
from whichlayer_evaluators._scoring.checks.reference_coverage import ReferenceCoverage
from whichlayer_evaluators._scoring.checks.titles import titles_of
from whichlayer_evaluators._scoring.checks.visibility import route_unseen


@dataclass(frozen=True)
class Rewrite:
    """Every key term reached some query or tool argument; and where evidence was missed, the
    queries kept the question's distinctive words.

    A query for one hop owes the question nothing more, and nor does one that asked for the
    missing document by name or brought the answer in another.
    """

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
        queries = search_queries(trace)
        unrecorded = [s.name for s in trace.lookups if s.query is None and s.arguments is None]
        # A trace may lack its answer alone, as when the agent gave none.
        if trace.content_hidden and (unrecorded or not queries):
            return Result.error("the queries were not recorded")
        if unrecorded and not queries:
            return Result.error(f"the query of '{unrecorded[0]}' was not recorded")
        subject = f"{'query' if len(queries) == 1 else 'queries'} {listed(queries, most=2)}"
        missed = self._missed_evidence(trace, case)
        wanted = key_terms(case, missed_evidence=missed)
        lost = dropped(wanted, [*queries, *argument_values(trace)])
        if lost and not case.key_terms and self._went_by_hops(trace, case):
            # One hop may find what the question knows by an id.
            lost = dropped(lost, [hit.text or "" for hit in trace.documents]) if missed else []
        if lost:
            if unrecorded:
                return Result.error(f"the query of '{unrecorded[0]}' was not recorded")
            reason = f"{subject if queries else 'the tool calls'} {_dropped(lost, case)}"
            return Result.failed(1 - len(lost) / len(wanted), reason, lost)
        if queries and missed:
            loss = distinctive_loss(trace, case, queries)
            if loss.kept < ENOUGH_KEPT and not self._owed_no_more(trace, case):
                words = loss.words[:3]
                return Result.failed(loss.kept, f"{subject} {_dropped(words, case)}", words)
        return Result.passed(1, f"kept {listed(wanted)}" if wanted else "")

    def _went_by_hops(self, trace: Trace, case: Case) -> bool:
        needs = comparable_needs(trace, case, self.recall.id_key)
        searches = searches_of(trace, case, needs)
        return len(searches) > 1 and any(search.is_hop for search in searches)

    def _owed_no_more(self, trace: Trace, case: Case) -> bool:
        needs = comparable_needs(trace, case, self.recall.id_key)
        searches = searches_of(trace, case, needs)
        if any(search.is_hop for search in searches) or answer_in(trace.documents, case):
            return True
        missing = [need for need in needs if not need.among(trace.documents)]
        names = ([title for title in titles_of(need) if not title.is_topic] for need in missing)
        return bool(missing) and all(any(s.asks_for(name) for s in searches) for name in names)

    def _missed_evidence(self, trace: Trace, case: Case) -> bool:
        status = self.recall(trace, case).status
        if status is Status.SKIP:
            status = self.coverage(trace, case).status
        return status is Status.FAIL


def _dropped(words: Sequence[str], case: Case) -> str:
    unasked = case.history and len(dropped(words, [case.question])) == len(words)
    return f"dropped {listed(words)}{', from an earlier turn' if unasked else ''}"
