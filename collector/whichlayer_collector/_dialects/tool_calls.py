"""Tool calls as messages tell of them, which shows the calls that have no span."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from whichlayer_collector._dialects.values import parsed
from whichlayer_collector._trace import Step


@dataclass(frozen=True, slots=True)
class Call:
    """A model's request for a tool, the result that it was given, or both."""

    id: str | None
    name: str | None = None
    arguments: Mapping[str, Any] | None = None
    result: str | None = None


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
    for call in sorted(_joined(calls), key=lambda call: call.result is None):
        if call.name in unclaimed:
            unclaimed.remove(call.name)
        else:
            left.append(call)
    return left[len(unclaimed) :]


def _joined(calls: Iterable[Call]) -> list[Call]:
    """Every later prompt repeats a call, and its result comes in a message of its own."""
    joined: dict[str, Call] = {}
    for call in calls:
        key = call.id or call.name or ""
        known = joined.setdefault(key, call)
        joined[key] = replace(
            known,
            name=known.name or call.name,
            arguments=call.arguments if known.arguments is None else known.arguments,
            result=call.result if known.result is None else known.result,
        )
    return list(joined.values())
