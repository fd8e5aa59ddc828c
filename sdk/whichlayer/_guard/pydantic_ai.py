"""Pydantic AI, whose `ToolManager` makes every call, whatever toolset the tool is from."""

import sys
from functools import partial
from typing import Any

from whichlayer._guard.dispatch import Arguments, Tool, dispatch_async, note_guarded, note_offered
from whichlayer._guard.patches import copy_with, patch
from whichlayer._guard.reads import (
    CallableTool,
    make_reads_async,
    stop_once_read,
    wanted_reads,
)
from whichlayer._tracing import is_guarded

_OWN_KINDS = ("tool-search", "capability-load")


def _hook(module: Any) -> None:
    patch(module.ToolManager, "_raw_execute", _execute)
    patch(module.ToolManager, "validate_tool_call", _validate)
    if "validate_output_tool_call" in vars(module.ToolManager):
        patch(module.ToolManager, "validate_output_tool_call", _validate)
    if "for_run_step" in vars(module.ToolManager):
        patch(module.ToolManager, "for_run_step", _offer)


async def _offer(for_run_step: Any, *args: Any, **kwargs: Any) -> Any:
    manager = await for_run_step(*args, **kwargs)

    async def call(name: str, asked: Arguments) -> Any:
        part = sys.modules["pydantic_ai.messages"].ToolCallPart(name, asked)
        result = await manager.handle_call(part)
        return getattr(result, "return_value", result)

    tools = [(name, t) for name, t in (manager.tools or {}).items() if not _is_its_own(t)]
    note_offered(_described(tool) for _, tool in tools)
    if reads := wanted_reads():
        await make_reads_async(
            (CallableTool(_described(t), partial(call, n)) for n, t in tools), reads
        )
        stop_once_read()
    return manager


def _hook_outputs(module: Any) -> None:
    patch(module, "execute_output_function", _call_output)


def _call_output(call: Any, schema: Any, **kwargs: Any) -> Any:
    """An output function is called with what the model wrote, so it is a tool."""
    if is_guarded():
        note_guarded(filter(None, [kwargs["run_context"].tool_name]))
        schema = _GuardedFunction(schema)
    return call(schema, **kwargs)


class _GuardedFunction:
    def __init__(self, schema: Any) -> None:
        self._schema = schema

    async def call(self, arguments: Arguments, ctx: Any) -> Any:
        def proceed(named: Arguments) -> Any:
            return self._schema.call(named, ctx)

        function = self._schema.function
        tool = Tool(getattr(function, "__name__", "output"), None, function)
        return await dispatch_async(tool, arguments, proceed, watched=ctx.deps)


def _validate(validate: Any, manager: Any, call: Any, *args: Any, **kwargs: Any) -> Any:
    note_guarded([call.tool_name, *(manager.tools or ())])
    return validate(manager, call, *args, **kwargs)


def _execute(execute: Any, manager: Any, *args: Any, **kwargs: Any) -> Any:
    if is_guarded():
        manager = copy_with(manager, "toolset", _Guarded(manager.toolset))
    return execute(manager, *args, **kwargs)


class _Guarded:
    """Stands for the run's toolset in one call, so that retries and usage are counted as ever."""

    def __init__(self, toolset: Any) -> None:
        self._toolset = toolset

    def __getattr__(self, name: str) -> Any:
        return getattr(self._toolset, name)

    async def call_tool(self, name: str, arguments: Arguments, ctx: Any, tool: Any) -> Any:
        def proceed(named: Arguments) -> Any:
            return self._toolset.call_tool(name, named, ctx, tool)

        if _is_its_own(tool):
            return await proceed(arguments)
        return await dispatch_async(_described(tool), arguments, proceed, watched=ctx.deps)


def _is_its_own(tool: Any) -> bool:
    """Pydantic AI's own tools give the answer, or change which tools are on offer."""
    return tool.tool_def.kind == "output" or getattr(tool.tool_def, "tool_kind", "") in _OWN_KINDS


def _described(tool: Any) -> Tool:
    definition = tool.tool_def
    while hasattr(tool, "source_tool"):
        tool = tool.source_tool
    schema = getattr(getattr(tool, "call_func", None), "__self__", None)
    listed = (definition.metadata or {}).get("annotations")
    hint = listed.get("readOnlyHint") if isinstance(listed, dict) else None
    hint = getattr(getattr(definition, "annotations", None), "read_only", hint)
    return Tool(definition.name, hint, getattr(schema, "function", None))


def _registered(tool: Any) -> Tool:
    hint = getattr(getattr(tool, "annotations", None), "read_only", None)
    return Tool(tool.name, hint, tool.function)


HOOKS = {"pydantic_ai.tool_manager": _hook, "pydantic_ai._output": _hook_outputs}
TOOLS = {("pydantic_ai.tools", "Tool"): _registered}
