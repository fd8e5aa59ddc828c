"""Google ADK. Every call of a tool comes to its `run_async`, so each class of tool is hooked."""

import sys
from contextvars import ContextVar
from copy import deepcopy
from functools import partial
from typing import Any

from whichlayer._guard.blocks import block_of
from whichlayer._guard.dispatch import (
    BARE,
    Arguments,
    ResultWrapper,
    Tool,
    dispatch_async,
    note_guarded,
    note_offered,
    with_changes,
)
from whichlayer._guard.mcp import read_only_hint, value_of_result
from whichlayer._guard.patches import copy_with, for_each_subclass, patch
from whichlayer._guard.reads import CallableTool, make_reads_async, stop_once_read, wanted_reads
from whichlayer._tracing import Wrapped, current_call, is_guarded, refuse_unguardable

_TOOLS = "google.adk.tools.base_tool"
_FUNCTION_TOOL = "google.adk.tools.function_tool"
_HAND_OFFS = ("transfer_to_agent", "exit_loop")
_ITS_OWN = (
    "adk_request_input",
    "finish_task",
    "get_user_choice",
    "list_skills",
    "load_skill",
    "load_skill_resource",
    "search_skills",
    "set_model_response",
    "unload_skill",
)
"""They give the answer, ask the user, or change which tools are on offer."""
_READERS = frozenset(
    {
        "BaseRetrievalTool",
        "DiscoveryEngineSearchTool",
        "LoadArtifactsTool",
        "LoadMcpResourceTool",
        "LoadMemoryTool",
    }
)

_guarded_call: ContextVar[object] = ContextVar("whichlayer_adk_call", default=None)
"""The tool and the context of the call in progress, which may go on through `super()`."""


def _hook_class(cls: Any) -> None:
    if cls.__module__ == _FUNCTION_TOOL and "_invoke_callable" in vars(cls):
        patch(cls, "run_async", _run_function)
    elif "run_async" in vars(cls):
        patch(cls, "run_async", _run)


async def _run(run: Any, tool: Any, /, *, args: Arguments, tool_context: Any) -> Any:
    def proceed(named: Arguments) -> Any:
        return run(tool, args=named, tool_context=tool_context)

    if not _needs_guard(tool, tool_context):
        return await proceed(args)
    return await _dispatched(tool, tool_context, args, proceed)


async def _run_function(run: Any, tool: Any, /, *, args: Arguments, tool_context: Any) -> Any:
    """The guard goes around the function, so ADK still validates and asks for confirmation."""

    async def invoke(target: Any, given: Arguments) -> Any:
        def proceed(named: Arguments) -> Any:
            return tool._invoke_callable(target, with_changes(given, args, named))

        if target is not tool.func:
            return await proceed(args)
        return await _dispatched(tool, tool_context, args, proceed)

    needs_guard = _needs_guard(tool, tool_context)
    own = copy_with(tool, "_invoke_callable", invoke) if needs_guard else tool
    return await run(own, args=args, tool_context=tool_context)


def _needs_guard(tool: Any, context: Any) -> bool:
    if not is_guarded():
        return False
    note_guarded([tool.name])
    return _guarded_call.get() != (id(tool), id(context)) and not _is_adks(tool, _ITS_OWN)


async def _dispatched(tool: Any, context: Any, asked: Arguments, proceed: Any) -> Any:
    async def watched(named: Arguments) -> Any:
        before = repr(getattr(context, "actions", None))
        token = _guarded_call.set((id(tool), id(context)))
        try:
            return await proceed(named)
        finally:
            _guarded_call.reset(token)
            if repr(getattr(context, "actions", None)) != before and (call := current_call()):
                call.mark_recordings_inexact("it changes the session's state, or what comes next")

    wrapper = _OVER_MCP if hasattr(tool, "raw_mcp_tool") else BARE
    return await dispatch_async(_described(tool), dict(asked), watched, wrapper)


def _is_adks(tool: Any, names: tuple[str, ...]) -> bool:
    """A tool of the user's may have the same name."""
    code = getattr(tool, "func", type(tool))
    return tool.name in names and getattr(code, "__module__", "").startswith("google.adk.")


def _described(tool: Any) -> Tool:
    kinds = {each.__name__ for each in type(tool).__mro__ if "google.adk." in each.__module__}
    is_adks = type(tool).__module__.startswith("google.adk.")
    if _is_adks(tool, _HAND_OFFS + _ITS_OWN):
        return Tool(tool.name, role="hand-off")
    # The tools of an agent on another server are out of reach.
    if "AgentTool" in kinds and is_adks and "A2a" not in type(tool.agent).__name__:
        return Tool(tool.name, role="delegate")
    if hasattr(tool, "raw_mcp_tool"):
        return Tool(tool.name, read_only_hint(tool.raw_mcp_tool.annotations))
    return Tool(tool.name, bool(kinds & _READERS) or None, getattr(tool, "func", None))


def _opened(result: Any) -> Any:
    is_result = isinstance(result, dict) and "content" in result
    # A copy, since a recording cannot keep one list in two places.
    return Wrapped(value_of_result(deepcopy(result)), result) if is_result else result


def _closed(wrapped: Wrapped) -> Any:
    if wrapped.original is not None and value_of_result(wrapped.original) == wrapped.value:
        return wrapped.original
    return {"content": [block_of(wrapped.value)], "isError": False}


def _hook_if_there(name: str, hook: Any, module: Any) -> None:
    """For a function that is private, and that no write has to pass."""
    if name in vars(module):
        patch(module, name, hook)


async def _offer(process_agent_tools: Any, invocation_context: Any, llm_request: Any) -> None:
    await process_agent_tools(invocation_context, llm_request)
    tools = list(llm_request.tools_dict.values())
    note_guarded(tool.name for tool in tools)
    note_offered(map(_described, tools))

    async def read(tool: Any, asked: Arguments) -> Any:
        context = sys.modules[_TOOLS].ToolContext(invocation_context)
        result = await tool.run_async(args=asked, tool_context=context)
        return _opened(result) if hasattr(tool, "raw_mcp_tool") else result

    if reads := wanted_reads():
        await make_reads_async(
            (CallableTool(_described(tool), partial(read, tool)) for tool in tools), reads
        )
        stop_once_read()


def _look_up(get_tool: Any, function_call: Any, *args: Any, **kwargs: Any) -> Any:
    note_guarded([function_call.name or ""])
    return get_tool(function_call, *args, **kwargs)


def _execute_code(execute: Any, *args: Any, **kwargs: Any) -> Any:
    """It runs what the model wrote on this machine."""
    if is_guarded():
        refuse_unguardable("code_executor")
    return execute(*args, **kwargs)


_OVER_MCP = ResultWrapper(_opened, _closed)

HOOKS: dict[str, Any] = {
    _TOOLS: lambda module: for_each_subclass(module.BaseTool, _hook_class),
    "google.adk.flows.llm_flows.tools._agent_tools": partial(
        _hook_if_there, "process_agent_tools", _offer
    ),
    "google.adk.flows.llm_flows.tools._caller": partial(_hook_if_there, "_get_tool", _look_up),
    "google.adk.code_executors.unsafe_local_code_executor": lambda module: patch(
        module.UnsafeLocalCodeExecutor, "execute_code", _execute_code
    ),
}
TOOLS = {(_TOOLS, "BaseTool"): _described}
