"""The OpenAI Agents SDK. Hand-offs between its agents never come this way."""

import sys
from functools import partial, wraps
from typing import Any

import orjson

from whichlayer._guard.blocks import BLOCKS
from whichlayer._guard.dispatch import Arguments, Tool, dispatch_async, note_guarded, note_offered
from whichlayer._guard.mcp import read_only_hint
from whichlayer._guard.patches import copy_with, patch
from whichlayer._guard.reads import (
    CallableTool,
    make_reads_async,
    stop_once_read,
    wanted_reads,
)
from whichlayer._tracing import is_guarded, refuse_unguardable

_TOOLS = "agents.tool"
_INVOKER = "_FailureHandlingFunctionToolInvoker"
_DISPATCHERS = ("_invoke_function_tool_with_metadata", "invoke_function_tool")
_HARMLESS = frozenset(
    {
        "CodeInterpreterTool",
        "FileSearchTool",
        "FunctionTool",
        "ImageGenerationTool",
        "ProgrammaticToolCallingTool",
        "ToolSearchTool",
        "WebSearchTool",
    }
)
"""Function tools are guarded. The rest only read, or work in the provider's own sandbox."""


def _hook_tools(module: Any) -> None:
    # "agents" is a common name, so this may be a package of the user's.
    if not hasattr(module, "function_tool") or not hasattr(module, "FunctionTool"):
        return
    name = next((name for name in _DISPATCHERS if name in vars(module)), _DISPATCHERS[0])
    original = vars(module)[name]
    for label, each in list(sys.modules.items()):
        if label.startswith("agents.") and vars(each).get(name) is original:
            patch(each, name, _invoke)
    patch(getattr(module, _INVOKER), "__call__", _call_invoker)


def _hook_agents(module: Any) -> None:
    if "get_all_tools" in getattr(getattr(module, "AgentBase", None), "__dict__", ()):
        patch(module.AgentBase, "get_all_tools", _offer)


async def _offer(
    get_all_tools: Any, agent: Any, /, run_context: Any, *args: Any, **kwargs: Any
) -> Any:
    """A shell, a computer or a hosted MCP server is stopped before the model can ask for it."""
    tools = await get_all_tools(agent, run_context, *args, **kwargs)
    for tool in tools if is_guarded() else ():
        note_guarded([tool.name])
        if _HARMLESS.isdisjoint(kind.__name__ for kind in type(tool).__mro__):
            refuse_unguardable(getattr(tool, "tool_config", {}).get("server_label", tool.name))
    functions = [tool for tool in tools if isinstance(tool, sys.modules[_TOOLS].FunctionTool)]
    note_offered(map(_described, functions))
    if reads := wanted_reads():
        await make_reads_async(
            (CallableTool(_described(t), partial(_read, t, run_context)) for t in functions), reads
        )
        stop_once_read()
    return tools


async def _read(tool: Any, run_context: Any, asked: Arguments) -> Any:
    """Past the SDK's handler of failures, whose text would pass for a result."""
    text = orjson.dumps(asked).decode()
    context = sys.modules["agents.tool_context"].ToolContext(
        run_context.context, tool_name=tool.name, tool_call_id="skipped", tool_arguments=text
    )
    own = getattr(tool.on_invoke_tool, "_invoke_tool_impl", tool.on_invoke_tool)
    return BLOCKS.opened(await _guarded(tool, own)(context, text))


def _invoke(invoke: Any, *, function_tool: Any, **kwargs: Any) -> Any:
    own = function_tool.on_invoke_tool
    if is_guarded() and not isinstance(own, getattr(sys.modules[_TOOLS], _INVOKER)):
        function_tool = copy_with(function_tool, "on_invoke_tool", _guarded(function_tool, own))
    return invoke(function_tool=function_tool, **kwargs)


def _call_invoker(call: Any, invoker: Any, *args: Any, **kwargs: Any) -> Any:
    """The guard goes inside the SDK's handler of failures, which turns an exception into text."""
    if is_guarded():
        guarded = _guarded(invoker._function_tool, invoker._invoke_tool_impl)
        invoker = copy_with(invoker, "_invoke_tool_impl", guarded)
    return call(invoker, *args, **kwargs)


def _guarded(tool: Any, own: Any) -> Any:
    @wraps(own, updated=())
    async def guarded(context: Any, text: str) -> Any:
        def proceed(named: Arguments) -> Any:
            return own(context, text if named == _arguments(text) else orjson.dumps(named).decode())

        watched = getattr(context, "context", None)
        asked = _arguments(text)
        return await dispatch_async(_described(tool), asked, proceed, BLOCKS, watched=watched)

    return guarded


def _arguments(text: str) -> Arguments:
    try:
        value = orjson.loads(text or "{}")
    except orjson.JSONDecodeError:
        value = text
    return value if isinstance(value, dict) else {"input": value}


def _described(tool: Any) -> Tool:
    if getattr(tool, "_is_agent_tool", False):
        return Tool(tool.name, role="delegate")
    hint = read_only_hint(getattr(tool, "_mcp_annotations", None))
    return Tool(tool.name, hint, getattr(tool, "__wrapped__", None))


HOOKS = {_TOOLS: _hook_tools, "agents.agent": _hook_agents}
TOOLS = {(_TOOLS, "FunctionTool"): _described}
