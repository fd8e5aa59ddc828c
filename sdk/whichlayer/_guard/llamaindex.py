"""LlamaIndex. Its agents call a tool's own methods, so each class of tool is hooked."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from whichlayer._guard.blocks import text_of
from whichlayer._guard.dispatch import (
    Arguments,
    ResultWrapper,
    Tool,
    dispatch,
    dispatch_async,
    note_guarded,
    note_offered,
)
from whichlayer._guard.patches import copy_with, for_each_subclass, patch, replace
from whichlayer._guard.reads import (
    CallableTool,
    make_reads_async,
    stop_once_read,
    wanted_reads,
)
from whichlayer._tracing import Wrapped, is_guarded

_TYPES = "llama_index.core.tools.types"
_FUNCTION_TOOL = "llama_index.core.tools.function_tool"
_SENDERS = {"__call__": dispatch, "call": dispatch, "acall": dispatch_async}


def _hook_tools(module: Any) -> None:
    for_each_subclass(module.BaseTool, _hook_class)


def _hook_class(cls: Any) -> None:
    if cls.__module__ == _FUNCTION_TOOL:
        patch(cls, "call", partial(_call_function, "_fn", dispatch))
        patch(cls, "acall", partial(_call_function, "_async_fn", dispatch_async))
    # The base classes and the adapter only pass a call on.
    elif cls.__module__ != _TYPES:
        for name, send in _SENDERS.items():
            if name in vars(cls):
                patch(cls, name, partial(_call, send))


def _hook_retrievers(module: Any) -> None:
    patch(module.BaseRetriever, "retrieve", partial(_retrieve, dispatch))
    patch(module.BaseRetriever, "aretrieve", partial(_retrieve, dispatch_async))


def _hook_agent_events(module: Any) -> None:
    init = module.ToolCall.__init__

    def __init__(event: Any, /, **fields: Any) -> None:
        note_guarded([fields.get("tool_name", "")])
        init(event, **fields)

    replace(module.ToolCall, "__init__", __init__)


def _hook_agents(name: str, module: Any) -> None:
    if "get_tools" in vars(agent := getattr(module, name, object)):
        patch(agent, "get_tools", _offer)


async def _offer(get_tools: Any, *args: Any, **kwargs: Any) -> Any:
    tools = await get_tools(*args, **kwargs)
    note_offered(map(_described, tools))
    if reads := wanted_reads():
        await make_reads_async(
            (CallableTool(_described(t), partial(_read, t)) for t in tools), reads
        )
        stop_once_read()
    return tools


async def _read(tool: Any, asked: Arguments) -> Any:
    output = await tool.acall(**asked)
    if output.is_error:
        raise RuntimeError
    return output.raw_output if hasattr(tool, "real_fn") else output.content


def _call_function(field: str, send: Any, call: Any, tool: Any, /, *args: Any, **kw: Any) -> Any:
    """The guard goes around the function, so LlamaIndex wraps a stub as it would a result."""
    if not is_guarded() or _module_of(tool.real_fn).startswith("llama_index.tools.mcp"):
        # The client's own hook guards a tool of MCP, and knows what the server says of it.
        return call(tool, *args, **kw)
    own, context = getattr(tool, field), tool.ctx_param_name

    def guarded(*bare: Any, **given: Any) -> Any:
        asked = {name: value for name, value in given.items() if name != context}
        inexact = "it is given the workflow's context" if context in given else None
        arguments, proceed = _named(tool, partial(own, **given), bare, asked)
        return send(_described(tool), arguments, proceed, inexact=inexact)

    return call(copy_with(tool, field, guarded), *args, **kw)


def _call(send: Any, call: Any, tool: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not is_guarded():
        return call(tool, *args, **kwargs)
    described = _described(tool)
    arguments, proceed = _named(tool, partial(call, tool), args, kwargs)
    return send(
        described, arguments, proceed, ResultWrapper(_opened, partial(_closed, described.name))
    )


def _named(tool: Any, own: Any, bare: tuple[Any, ...], given: Arguments) -> tuple[Arguments, Any]:
    """All the arguments by name, and what makes the call from them."""
    declared = tool.metadata.get_parameters_dict().get("properties", ()) if bare else ()
    spare = (f"input_{number}" for number in range(len(bare)))
    labels = [name for name in (*declared, *spare) if name not in given][: len(bare)]

    def proceed(named: Arguments) -> Any:
        rest = {name: value for name, value in named.items() if name not in labels}
        return own(*(named[name] for name in labels), **rest)

    return dict(zip(labels, bare, strict=True)) | given, proceed


def _described(tool: Any) -> Tool:
    name = tool.metadata.name or type(tool).__name__
    function = getattr(tool, "real_fn", None)
    if _module_of(function) == "llama_index.core.agent.workflow.multi_agent_workflow":
        return Tool(name, role="hand-off")
    if type(tool).__module__ == "llama_index.core.tools.retriever_tool":
        return Tool(name, role="search")
    engine = type(getattr(tool, "query_engine", None)).__module__
    is_plain = type(tool).__module__ == "llama_index.core.tools.query_engine"
    if is_plain and engine == "llama_index.core.query_engine.retriever_query_engine":
        return Tool(name, role="delegate")
    return Tool(name, function=function)


def _module_of(function: object) -> str:
    return getattr(function, "__module__", None) or ""


def _opened(output: Any) -> Any:
    if not isinstance(output, sys.modules[_TYPES].ToolOutput):
        return output
    return Wrapped(_value(output), output)


def _value(output: Any) -> object:
    return {"error": output.content} if output.is_error else output.content


def _closed(name: str, wrapped: Wrapped) -> Any:
    if wrapped.original is not None and _value(wrapped.original) == wrapped.value:
        return wrapped.original
    content, make = text_of(wrapped.value), sys.modules[_TYPES].ToolOutput
    return make(tool_name=name, content=content, raw_input={}, raw_output=wrapped.value)


def _retrieve(send: Any, retrieve: Any, retriever: Any, str_or_query_bundle: Any) -> Any:
    asked = str_or_query_bundle
    query = getattr(asked, "query_str", asked)

    def proceed(named: Arguments) -> Any:
        return retrieve(retriever, asked if named["query"] == query else named["query"])

    arguments = {"query": query}
    for field in ("custom_embedding_strs", "image_path"):
        if value := getattr(asked, field, None):
            arguments[field] = value
    tool = Tool(type(retriever).__name__, role="retriever")
    return send(tool, arguments, proceed, owner=retriever)


HOOKS: dict[str, Callable[[Any], None]] = {
    _TYPES: _hook_tools,
    "llama_index.core.base.base_retriever": _hook_retrievers,
    "llama_index.core.agent.workflow.workflow_events": _hook_agent_events,
    "llama_index.core.agent.workflow.base_agent": partial(_hook_agents, "BaseWorkflowAgent"),
    "llama_index.core.agent.workflow.multi_agent_workflow": partial(_hook_agents, "AgentWorkflow"),
}
TOOLS = {(_TYPES, "BaseTool"): _described}
