from dataclasses import dataclass
from typing import ClassVar

from whichlayer_collector import StepKind, Trace
from whichlayer_evaluators._model import Case, Layer, Result, Status, listed
from whichlayer_evaluators._scoring.checks.arguments import fits
from whichlayer_evaluators._scoring.checks.visibility import route_unseen


@dataclass(frozen=True)
class Routing:
    """Every expected source was consulted, in any order, and no forbidden one."""

    name: ClassVar[str] = "routing"
    layer: ClassVar[Layer] = Layer.ROUTING

    def __call__(self, trace: Trace, case: Case) -> Result:
        if not case.expected_sources and not case.forbidden_sources:
            return Result.skipped("the case names no sources", needs="an expected_sources column")
        visited = consulted_sources(trace)
        unseen = route_unseen(trace)
        if unseen and unseen.status is Status.SKIP and trace.steps_of(StepKind.ROUTE):
            # Only the router is traced, so its choice is all there is to judge.
            visited, unseen = chosen_sources(trace), None
        forbidden = [name for name in case.forbidden_sources if any(fits(v, name) for v in visited)]
        if forbidden:
            reason = f"looked in {listed(forbidden)}, which is forbidden"
            return Result.failed(0, reason, forbidden, violation=True)
        if unseen:
            return unseen
        if missing := [name for name in case.expected_sources if name.casefold() not in visited]:
            instead = f"only in {listed(sorted(visited))}" if visited else "or anywhere else"
            score = 1 - len(missing) / len(case.expected_sources)
            return Result.failed(score, f"never looked in {listed(missing)}, {instead}", missing)
        return Result.passed(1, f"looked in {listed(sorted(visited)) or 'no source'}")


def consulted_sources(trace: Trace) -> frozenset[str]:
    """Case-folded. One search over several sources consults those that its hits name."""
    names = [*trace.sources, *(document.source for document in trace.documents)]
    return frozenset(name.casefold() for name in names if name)


def chosen_sources(trace: Trace) -> frozenset[str]:
    """What routers chose, case-folded."""
    return frozenset(name.casefold() for step in trace.steps for name in step.chosen or ())


def unvisited_sources(trace: Trace) -> frozenset[str]:
    """What routers chose and the agent never called, as a source or by a tool's name."""
    called = {step.name.casefold() for step in trace.lookups}
    return chosen_sources(trace) - consulted_sources(trace) - called
