"""The reads that an agent skipped, made for it and given as messages of its history.

A decorated tool is simply called. A framework's tool is called in a replay of its own, which comes
first, since the tool may exist only while the agent runs.
"""

import asyncio
import inspect
import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from whichlayer._content import OPEN, ValueWriter
from whichlayer._decorators import signature_of
from whichlayer._guard import CallableTool, make_reads, record_read, tools_in_memory
from whichlayer._tracing import NO_RESULT, SkippedRead, state
from whichlayer_evaluators._model import ToolCall
from whichlayer_evaluators._scoring.checks import is_same_tool


class SkippedReads:
    """Shared by the replay that looks for a framework's tools and the one that follows it."""

    def __init__(self, calls: Sequence[ToolCall]) -> None:
        self._calls = calls
        self._reads = [SkippedRead(partial(is_same_tool, c.name), c.arguments) for c in calls]
        self._in_memory: list[CallableTool] = []
        self._has_looked = False
        self._not_found: dict[int, str] = {}
        """By the read's place, why no decorated function could make it."""

    @property
    def wanted(self) -> list[SkippedRead]:
        """Those that the current replay leaves to a framework."""
        return [] if self._has_looked else [self._reads[place] for place in self._not_found]

    def messages(self, from_setup: Mapping[str, object]) -> list[dict[str, Any]]:
        """Each call and its result. None yet if some are `wanted`. LookupError if one failed."""
        messages = []
        for place, (call, read) in enumerate(zip(self._calls, self._reads, strict=True)):
            if place not in self._not_found:
                name, result = self._by_decorator(place, from_setup)
            else:
                if read.tool is None:
                    make_reads(self._in_memory, [read])
                else:
                    record_read(read)
                if read.problem is not None:
                    raise LookupError(read.problem)
                name, result = read.tool or call.name, read.result
            messages += _as_messages(f"call_replayed_{place}", name, call, result)
        return [] if self.wanted else messages

    def finish_looking(self) -> str | None:
        """Call it once no trial runs. It says why a read cannot be made, if one cannot."""
        self._has_looked = True
        for place, why in self._not_found.items():
            read = self._reads[place]
            if read.tool is None:
                found = tools_in_memory(read.is_of)
                if len(found) > 1:
                    return f"several tools are named '{found[0].tool.name}'"
                if not found:
                    return why
                self._in_memory += found
            elif read.result is NO_RESULT:
                return read.problem or f"'{read.tool}' did not return"
        return None

    def _by_decorator(self, place: int, from_setup: Mapping[str, object]) -> tuple[str, object]:
        """The decorator lets nothing run in a replay that may write."""
        call = self._calls[place]
        found = (each for each in state.readers.items() if is_same_tool(each[0], call.name))
        name, function = next(found, (call.name, None))
        if function is None:
            self._not_found[place] = (
                f"'{name}' is no function with @wl.tool(read_only=True), nor a framework's tool"
                " that the agent has"
            )
            return name, None
        signature = signature_of(function)
        given = {key: value for key, value in from_setup.items() if key in signature.parameters}
        try:
            bound = signature.bind(**given | call.arguments)
        except TypeError as error:
            self._not_found[place] = f"expected_tools does not say how to call '{name}' ({error})"
            return name, None
        try:
            result = function(*bound.args, **bound.kwargs)
            return name, asyncio.run(result) if inspect.iscoroutine(result) else result
        except Exception as error:
            self._not_found.clear()
            raise LookupError(
                f"'{name}' raised {type(error).__name__} when it was called"
            ) from None


def _as_messages(id: str, name: str, call: ToolCall, result: object) -> list[dict[str, Any]]:
    asked = {"name": name, "arguments": json.dumps(call.arguments)}
    return [
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": id, "type": "function", "function": asked}],
        },
        {"role": "tool", "tool_call_id": id, "content": ValueWriter(OPEN).output(result)},
    ]
