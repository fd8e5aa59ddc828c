"""Where the value of a call's argument came from: the user, a tool's result, or nowhere."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import orjson

from whichlayer_collector import Step, Trace
from whichlayer_evaluators._scoring.text import find
from whichlayer_evaluators._scoring.verifier import OWN_REPLY, SYSTEM_PROMPT, USER

SHORTEST_ID = 4
LARGEST_COUNT = 10
_SPEAKERS = (USER, OWN_REPLY, SYSTEM_PROMPT)


@dataclass(frozen=True, slots=True)
class ValueOrigin:
    source: Literal["user", "tool", "system prompt", "nowhere"]
    value: str
    """The text that was looked for."""
    turn: int | None = None
    """Of the user's message or the tool's call, from 1. It is 0 for the history."""
    tool: str | None = None
    step: str | None = None
    """The span id of the tool's call."""
    beside_the_right_one: bool = False
    """That tool returned the expected value too."""
    chosen_in: int | None = None
    """The turn in which the user chose this value from those that a tool gave."""
    field: str | None = None
    """Its name, where it stands in the same row as the expected value."""


class _Result(NamedTuple):
    tool: str
    text: str
    turn: int = 0
    step: str | None = None


class Origins:
    """What the model had been told when it made one call."""

    def __init__(self, trace: Trace, step: Step) -> None:
        self._trace, self._step = trace, step

    def of(self, given: object, path: str, wanted: object = None) -> ValueOrigin | None:
        """None for a count or a common word, which may stand anywhere by chance."""
        value, key = telling(given, path)
        if value is None or _is_count(value):
            return None
        right, _ = telling(wanted, path)
        said, results = self.turn_that_said(value), self._holding(value, key)
        results = results or [r for r in self._results[::-1] if _field_beside(r.text, value, right)]
        # A user who repeats an id that a tool gave has chosen a row.
        if said is not None and not (results and is_id(value) and self._was_offered(value)):
            return ValueOrigin("user", value, said)
        if results:
            tools = {result.tool for result in self._holding(right, key)} if right else set()
            found = next((result for result in results if result.tool in tools), results[0])
            beside = found.tool in tools, said, _field_beside(found.text, value, right)
            return ValueOrigin("tool", value, found.turn, found.tool, found.step, *beside)
        if is_id(value) and any(_holds(text, value) for text in self._trace.instructions):
            return ValueOrigin("system prompt", value)
        if any(value in row.values() for each in self._results for row in _rows(each.text)):
            return None
        return ValueOrigin("nowhere", value) if is_id(value) or is_number(value) else None

    def turn_that_said(self, value: str) -> int | None:
        """The last in which the user did. It is 0 for the history."""
        return next((n for n, said in reversed(self._messages) if _holds(said, value)), None)

    def _was_offered(self, value: str) -> bool:
        """Whether the agent said it before the user did."""
        for turn in self._trace.turns:
            if _holds(turn.question or "", value):
                return False
            if _holds(turn.answer or "", value):
                return True
        return False

    def _holding(self, value: str, key: str) -> list[_Result]:
        """Latest first. All but an id must be under that name."""
        return [
            result
            for result in reversed(self._results)
            if value.casefold() in (text := result.text).casefold()
            and (
                text.strip().removesuffix(".0") == value
                or (_holds(text, value) if is_id(value) else _has_field(text, key, value))
            )
        ]

    @cached_property
    def _messages(self) -> list[tuple[int, str]]:
        trace = self._trace
        turns = enumerate((trace.turns or (trace,))[: self._step.turn], 1)
        given = [(0, turn.content) for turn in trace.history if turn.role == "user"]
        return [*given, *((number, turn.question or "") for number, turn in turns)]

    @cached_property
    def _results(self) -> list[_Result]:
        trace, step = self._trace, self._step
        earlier = trace._earlier.documents if trace._earlier else ()
        found = [_Result(t.name or "a tool", t.content) for t in trace.history if t.role == "tool"]
        found += [
            _Result(d.source, d.text)
            for d in earlier
            if d.text and d.source and d.source not in _SPEAKERS
        ]
        for call in trace.lookups:
            is_before = (call.turn, call.end_ns) <= (step.turn, step.start_ns) and call is not step
            if is_before and not call.error:
                texts = [call.output] if call.output else [d.text for d in call.documents or ()]
                found += (_Result(call.name, t, call.turn, call.span_id) for t in texts if t)
        return found


def telling(value: object, path: str) -> tuple[str | None, str]:
    """The value as text, with its name. An object is known by its first field."""
    key = path.rpartition(".")[2]
    if isinstance(value, Mapping) and value:
        key, value = next(iter(value.items()))
    is_plain = type(value) in (str, int, float) and str(value).strip()
    return (str(value).removesuffix(".0") if is_plain else None), key


def is_number(value: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(?:\.\d+)?", value))


def _is_count(value: str) -> bool:
    return is_number(value) and "." not in value and abs(float(value)) <= LARGEST_COUNT


def is_id(value: str) -> bool:
    """Distinct enough that finding it somewhere says where it came from."""
    is_code = value.isupper() and len(value) > SHORTEST_ID
    return is_code or (len(value) >= SHORTEST_ID and any(map(str.isdigit, value)))


def _holds(text: str, value: str) -> bool:
    return any(find(text, value)) or (not is_id(value) and any(find(text, value.replace("_", " "))))


def _has_field(text: str, key: str, value: str) -> bool:
    return any(row.get(key) == value for row in _rows(text))


def _field_beside(text: str, value: str, right: str | None) -> str | None:
    rows = (row for row in _rows(text) if right in row.values())
    return next((key for row in rows for key, item in row.items() if item == value), None)


def _rows(text: str) -> Iterator[dict[str, str]]:
    """The plain fields of each object in a JSON text."""
    try:
        waiting = [orjson.loads(text)]
    except orjson.JSONDecodeError:
        return
    for value in waiting:
        if isinstance(value, dict):
            plain = (pair for pair in value.items() if not isinstance(pair[1], dict | list))
            yield {key: str(item).removesuffix(".0") for key, item in plain}
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
