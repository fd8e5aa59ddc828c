"""Strands Agents. Every call of a tool comes to its `stream`, so each class of tool is hooked."""

import inspect
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import deepcopy
from functools import partial
from typing import Any

from whichlayer._guard.blocks import text_of, value_of
from whichlayer._guard.dispatch import (
    Arguments,
    ResultWrapper,
    Tool,
    dispatch_async,
    note_guarded,
    note_offered,
    with_changes,
)
from whichlayer._guard.mcp import read_only_hint
from whichlayer._guard.patches import copy_with, for_each_subclass, patch
from whichlayer._guard.reads import CallableTool, make_reads_async, stop_once_read, wanted_reads
from whichlayer._tracing import Wrapped, current_call, is_guarded

_TOOLS = "strands.types.tools"
_DECORATED = "strands.tools.decorator"
_SWARM = "strands.multiagent.swarm"
_STRUCTURED_OUTPUT = "strands.tools.structured_output"
_DELEGATES = ("strands.agent._agent_as_tool", "strands.vended_tools.subagent")

_guarded_call: ContextVar[object] = ContextVar("whichlayer_strands_call", default=None)
"""The tool and the id of the call in progress, which may go on through `super()`."""


def _hook_class(cls: Any) -> None:
    if "stream" in vars(cls):
        patch(cls, "stream", partial(_stream, cls.__module__ == _DECORATED))


def _stream(
    is_decorated: bool,
    stream: Any,
    tool: Any,
    /,
    tool_use: Any,
    invocation_state: Any,
    **kwargs: Any,
) -> Any:
    def start(own: Any, use: Any) -> Any:
        return stream(own, use, invocation_state, **kwargs)

    if not is_guarded() or _guarded_call.get() == _call_of(tool, tool_use):
        return start(tool, tool_use)
    note_guarded([tool.tool_name])
    agent = invocation_state.get("agent")
    if type(tool).__module__.startswith(_STRUCTURED_OUTPUT):
        return start(tool, tool_use)
    if is_decorated and hasattr(tool, "_tool_func") and not _streams(tool._tool_func):
        function = partial(_call_function, tool, tool_use, agent)
        return start(copy_with(tool, "_tool_func", function), tool_use)
    return _events(partial(start, tool), tool, tool_use, agent)


def _streams(function: Any) -> bool:
    return inspect.isasyncgenfunction(inspect.unwrap(function))


async def _call_function(tool: Any, tool_use: Any, agent: Any, /, **given: Any) -> Any:
    """The guard goes around the function, so Strands still validates and reports its errors."""
    function, asked = tool._tool_func, _asked(tool_use)

    async def proceed(named: Arguments) -> Any:
        call = partial(function, **with_changes(given, asked, named))
        with _watching(tool, tool_use, agent):
            is_async = inspect.iscoroutinefunction(function)
            result = call() if is_async else await sys.modules["asyncio"].to_thread(call)
            return await result if inspect.isawaitable(result) else result

    return await dispatch_async(_described(tool), asked, proceed)


async def _events(start: Any, tool: Any, tool_use: Any, agent: Any) -> AsyncIterator[Any]:
    """The last event is the result. The others are held back until it has come."""
    events: list[Any] = []
    asked = _asked(tool_use)

    async def proceed(named: Arguments) -> Any:
        with _watching(tool, tool_use, agent):
            use = tool_use if named == asked else {**tool_use, "input": named}
            events.extend([event async for event in start(use)])
        return events.pop() if events else None

    wrapper = ResultWrapper(_opened, partial(_closed, tool_use))
    last = await dispatch_async(_described(tool), asked, proceed, wrapper)
    for event in events if last is None else [*events, last]:
        yield event


@contextmanager
def _watching(tool: Any, tool_use: Any, agent: Any) -> Iterator[None]:
    def held() -> str:
        return repr(agent.state.get()) if hasattr(agent, "state") else ""

    before, token = held(), _guarded_call.set(_call_of(tool, tool_use))
    try:
        yield
    finally:
        _guarded_call.reset(token)
        if held() != before and (call := current_call()):
            call.mark_recordings_inexact("it changes the agent's state")


def _call_of(tool: Any, tool_use: Any) -> tuple[int, object]:
    return id(tool), tool_use.get("toolUseId")


def _asked(tool_use: Any) -> Arguments:
    given = tool_use.get("input") or {}
    return dict(given) if isinstance(given, dict) else {"input": given}


def _opened(event: Any) -> Any:
    result = getattr(event, "tool_result", event)
    if not (isinstance(result, dict) and {"status", "content"} <= result.keys()):
        if (call := current_call()) is not None:
            call.mark_recordings_inexact("it was interrupted, or gave no result")
        return None
    sent = {key: value for key, value in result.items() if key != "toolUseId"}
    # A copy, since a recording cannot keep one list in two places.
    return Wrapped(_value(deepcopy(sent)), sent)


def _value(result: Any) -> Any:
    values = [
        value_of({"type": "text", **block}) if "text" in block else block.get("json", block)
        for block in result["content"]
    ]
    value = values[0] if len(values) == 1 else values
    return {"isError": True, "error": value} if result["status"] == "error" else value


def _closed(tool_use: Any, wrapped: Wrapped) -> Any:
    result = wrapped.original
    if result is None or _value(result) != wrapped.value:
        result = {"status": "success", "content": [{"text": text_of(wrapped.value)}]}
    return {**result, "toolUseId": tool_use.get("toolUseId")}


def _described(tool: Any) -> Tool:
    function, module = getattr(tool, "_tool_func", None), type(tool).__module__
    if getattr(function, "__module__", "") == _SWARM or module.startswith(_STRUCTURED_OUTPUT):
        return Tool(tool.tool_name, role="hand-off")
    # The tools of an agent on another server are out of reach.
    if module.startswith(_DELEGATES) and "A2A" not in type(getattr(tool, "_agent", 0)).__name__:
        return Tool(tool.tool_name, role="delegate")
    hint = read_only_hint(getattr(getattr(tool, "mcp_tool", None), "annotations", None))
    return Tool(tool.tool_name, hint, function)


def _offer(stream_async: Any, agent: Any, /, *args: Any, **kwargs: Any) -> Any:
    tools = list(agent.tool_registry.registry.values())

    async def after_reads() -> AsyncIterator[Any]:
        offered = (CallableTool(_described(t), partial(_read, agent, t)) for t in tools)
        await make_reads_async(offered, wanted_reads())
        stop_once_read()
        async for event in stream_async(agent, *args, **kwargs):
            yield event

    note_offered(map(_described, tools))
    return after_reads() if wanted_reads() else stream_async(agent, *args, **kwargs)


async def _read(agent: Any, tool: Any, asked: Arguments) -> Any:
    use = {"toolUseId": "skipped", "name": tool.tool_name, "input": asked}
    read = _opened([event async for event in tool.stream(use, {"agent": agent})][-1])
    if read is None or read.original["status"] == "error":
        raise RuntimeError
    return read


def _hook_executor(module: Any) -> None:
    if "_lookup_tool" in vars(module):
        patch(module, "_lookup_tool", _look_up)


def _look_up(look_up: Any, agent: Any, tool_name: str) -> Any:
    note_guarded([tool_name])
    return look_up(agent, tool_name)


HOOKS: dict[str, Any] = {
    _TOOLS: lambda module: for_each_subclass(module.AgentTool, _hook_class),
    "strands.agent.agent": lambda module: patch(module.Agent, "stream_async", _offer),
    "strands.tools.executors._executor": _hook_executor,
}
TOOLS = {(_TOOLS, "AgentTool"): _described}
