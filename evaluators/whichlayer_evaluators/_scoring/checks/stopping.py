"""Did the agent stop too soon, too late, or beyond its means?"""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

import orjson

from whichlayer_collector import Ending, Step, StepKind, Trace
from whichlayer_evaluators._model import Case, Layer, Result, Status, listed
from whichlayer_evaluators._scoring.checks.answer_facts import answer_in
from whichlayer_evaluators._scoring.checks.needs import comparable_needs, why_undecidable
from whichlayer_evaluators._scoring.checks.routing import unvisited_sources
from whichlayer_evaluators._scoring.checks.visibility import route_unseen
from whichlayer_evaluators._settings import Limits

_PAGING = ("page", "offset", "cursor", "skip", "start", "after")


@dataclass(frozen=True)
class NoEarlyStop:
    """It did not stop with a chosen source unvisited, or after one search with nothing needed.

    With no labelled evidence, only an empty result is known to hold nothing needed. A hit
    that holds the answer is needed, whatever its label.
    """

    name: ClassVar[str] = "no_early_stop"
    layer: ClassVar[Layer] = Layer.STOPPING

    id_key: str | None = None

    def __call__(self, trace: Trace, case: Case) -> Result:
        if case.should_escalate:
            return Result.skipped("there was nothing to find")
        if unseen := route_unseen(trace):
            return unseen
        if trace.ending._is_failure:
            return Result.skipped("the agent did not choose to stop")
        if unvisited := sorted(unvisited_sources(trace)):
            reason = f"chose {listed(unvisited)}, and stopped before looking there"
            return Result.failed(0, reason, unvisited)
        if not trace.lookups:
            return Result.skipped("the agent made no search")
        if len(trace.lookups) == 1 and trace.lookups[0].kind is StepKind.RETRIEVAL:
            needs = comparable_needs(trace, case, self.id_key)
            if not any(need.among(trace.documents) for need in needs):
                if doubt := next(filter(None, (why_undecidable(n, trace) for n in needs)), None):
                    return Result.error(doubt)
                fruitless = needs and not answer_in(trace.documents, case)
                if fruitless or trace.lookups[0].documents == ():
                    return Result.failed(0, "stopped after one search, which found nothing needed")
        return Result.passed()


@dataclass(frozen=True)
class NoLoop:
    """No three calls in a row brought nothing new, or all had the same hits, however reworded.

    A first visit to a source or to a page is new even if it is empty, and so is a tool call
    with other arguments. Retries after an error do not count.
    """

    name: ClassVar[str] = "no_loop"
    layer: ClassVar[Layer] = Layer.STOPPING

    def __call__(self, trace: Trace, case: Case) -> Result:
        if unseen := route_unseen(trace):
            return unseen
        calls = [step for step in trace.lookups if step.ending is Ending.OK]
        if not calls:
            return Result.skipped("the agent made no search")
        if len(calls) < 3:
            return Result.passed()
        for step in calls:
            hidden = trace.content_hidden and step.kind is StepKind.TOOL and not step.arguments
            if step.documents is None or hidden:
                return Result.error(f"the results of '{step.name}' were not recorded")
        found = [frozenset({_place(step), *_hits(step)}) for step in calls]
        seen: set[Hashable] = set()
        stale = 0
        for index, (step, items) in enumerate(zip(calls, found, strict=True)):
            stale = stale + 1 if items <= seen else 0
            seen |= items
            if stale >= 3 or (stale == 2 and found[index - 2] == found[index - 1] == items):
                return Result.failed(0, f"called '{step.name}' again and again, for nothing new")
        return Result.passed()


def _place(step: Step) -> Hashable:
    arguments = step.arguments or {}
    is_tool = step.kind is StepKind.TOOL
    named = {k: v for k, v in arguments.items() if is_tool or any(map(k.lower().count, _PAGING))}
    return step.name, step.source, _unordered(named)


def _hits(step: Step) -> list[Hashable]:
    return [(hit.source, hit.id, _unordered(hit.text)) for hit in step.documents or ()]


def _unordered(value: object) -> Hashable:
    """The same for values that differ only in the order of keys, also inside JSON text."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(orjson.JSONDecodeError):
            value = orjson.loads(value)
    if isinstance(value, Mapping):
        return frozenset((key, _unordered(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_unordered, value))
    return repr(value)


@dataclass(frozen=True)
class Budget:
    """Searches and tool calls, cost and time are at most their ceilings.

    That on steps holds for each turn of a conversation, and the others for the whole.
    """

    name: ClassVar[str] = "budget"
    layer: ClassVar[Layer] = Layer.STOPPING

    limits: Limits

    def __call__(self, trace: Trace, case: Case) -> Result:
        def ceiling(name: str) -> float | None:
            own: float | None = getattr(case, name)
            return getattr(self.limits, name) if own is None else own

        unseen = route_unseen(trace)
        steps = None if unseen and unseen.status is Status.SKIP else len(trace.lookups)
        spent = {"max_steps": steps, "max_cost": trace.cost, "max_seconds": trace.seconds}
        if trace.turns:
            del spent["max_steps"]
        elif trace._earlier is not None:
            spent = {"max_steps": steps}
        capped = {name: most for name in spent if (most := ceiling(name)) is not None}
        measured = {name: used for name in capped if (used := spent[name]) is not None}
        if over := [name for name, used in measured.items() if used > capped[name]]:
            reason = "; ".join(f"{n} is {capped[n]:g}, and it took {measured[n]:.4g}" for n in over)
            return Result.failed(min(capped[n] / measured[n] for n in over), reason, over)
        if unseen and (unseen.status is Status.ERROR or not measured):
            return unseen
        if "max_cost" in capped and trace.cost is None and not trace.reported:
            return Result.error("max_cost is set, but the cost is unknown: record it with wl.usage")
        return Result.passed()
