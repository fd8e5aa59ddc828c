"""Tool calls as messages tell of them, which shows the calls that have no span."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from whichlayer_collector._dialects.reading.values import parsed
from whichlayer_collector._trace import Step


@dataclass(frozen=True, slots=True)
class Call:
    """A model's request for a tool, the result that it was given, or both."""

    id: str | None
    name: str | None = None
    arguments: Mapping[str, Any] | None = None
    result: str | None = None
    is_result: bool = False
    """A message gave its result, whether or not the text was recorded."""


def arguments_of(value: object) -> Mapping[str, Any] | None:
    """A tool with one argument is often recorded with its bare value."""
    value = parsed(value)
    if value is None or isinstance(value, Mapping):
        return value
    return {"input": value}


def with_named_arguments(step: Step, calls: Iterable[Call]) -> Step:
    """Where a tool's span has a bare value, the model's request has the arguments' names."""
    if step.arguments is None or step.arguments.keys() != {"input"}:
        return step
    bare = str(step.arguments["input"])
    for call in calls:
        if call.name == step.name and (named := call.arguments):
            only = [str(value) for value in named.values()] == [bare]
            if only or str(named) == bare:
                return replace(step, arguments=named)
    return step


def calls_without_a_span(calls: Iterable[Call], lookups: Sequence[Step]) -> list[Call]:
    """Each lookup accounts for one call: by name, or else because a function has another name."""
    unclaimed = [step.name for step in lookups]
    left = []
    for call in sorted(calls, key=lambda call: call.result is None):
        if call.name in unclaimed:
            unclaimed.remove(call.name)
        else:
            left.append(call)
    return left[len(unclaimed) :]


def joined_calls(told: Iterable[Sequence[Call]]) -> list[Call]:
    """Each call once, with its result, from what the messages of each span told in turn.

    Every later prompt repeats a call. Some models give calls no id, and some use one id again.
    """
    calls: list[Call] = []
    places: dict[str | None, dict[int, None]] = defaultdict(dict)
    for of_one_span in told:
        taken: set[int] = set()
        for call in _paired(of_one_span):
            known = (at for key in (call.id, call.name) if key for at in places[key])
            at = next((at for at in known if at not in taken and _agree(calls[at], call)), None)
            if at is None:
                at = len(calls)
                calls.append(call)
            calls[at] = _merged(calls[at], call)
            taken.add(at)
            places[call.id][at] = places[call.name][at] = None
    return calls


def _paired(told: Sequence[Call]) -> list[Call]:
    """A result is for the request with its id, else for the one that has waited longest."""
    calls: list[Call] = []
    waiting: list[int] = []
    for call in told:
        fits = [at for at in waiting if _agree(calls[at], call)] if call.is_result else []
        if fits:
            at = next((at for at in fits if calls[at].id == call.id), fits[0])
            waiting.remove(at)
            calls[at] = _merged(calls[at], call)
        else:
            waiting += [] if call.is_result else [len(calls)]
            calls.append(call)
    return calls


def _agree(one: Call, other: Call) -> bool:
    """What only one of them recorded is no difference."""
    pairs = (one.id, other.id), (one.name, other.name), (one.arguments, other.arguments)
    return all(not first or not second or first == second for first, second in pairs)


def _merged(known: Call, call: Call) -> Call:
    return Call(
        known.id or call.id,
        known.name or call.name,
        call.arguments if known.arguments is None else known.arguments,
        call.result if known.result is None else known.result,
        known.is_result or call.is_result,
    )
