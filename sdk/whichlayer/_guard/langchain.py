"""LangChain and LangGraph. Every way to call a tool comes to `BaseTool.run` or `arun`."""

import dis
import gc
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial, wraps
from typing import Any, get_type_hints

from whichlayer._guard.blocks import BLOCKS
from whichlayer._guard.dispatch import (
    Arguments,
    ResultWrapper,
    Tool,
    dispatch,
    dispatch_async,
    note_guarded,
    note_offered,
)
from whichlayer._guard.patches import copy_with, patch
from whichlayer._guard.reads import (
    CallableTool,
    make_reads,
    make_reads_async,
    stop_once_read,
    wanted_reads,
)
from whichlayer._tracing import Wrapped, current_call, is_guarded

_TOOLS = "langchain_core.tools.base"
_ROUTING_NAMES = frozenset(
    {"Command", "PARENT", "Send", "ToolMessage", "messages", "state", "tool_call_id"}
)


def _hook_tools(module: Any) -> None:
    patch(module.BaseTool, "run", partial(_run, "_run", dispatch))
    patch(module.BaseTool, "arun", partial(_run, "_arun", dispatch_async))


def _hook_retrievers(module: Any) -> None:
    patch(module.BaseRetriever, "invoke", partial(_retrieve, dispatch))
    patch(module.BaseRetriever, "ainvoke", partial(_retrieve, dispatch_async))


def _hook_tool_node(module: Any) -> None:
    if "_parse_input" in vars(module.ToolNode):
        patch(module.ToolNode, "_parse_input", _note_calls)


def _hook_graphs(module: Any) -> None:
    for name, hook in ("stream", _stream), ("astream", _astream):
        if name in vars(getattr(module, "Pregel", object)):
            patch(module.Pregel, name, hook)


def _stream(stream: Any, graph: Any, /, *args: Any, **kwargs: Any) -> Any:
    note_offered(map(_described, _tools_of(graph)))
    if reads := wanted_reads():
        make_reads(map(_callable, _tools_of(graph)), reads)
        stop_once_read()
    return stream(graph, *args, **kwargs)


def _astream(stream: Any, graph: Any, /, *args: Any, **kwargs: Any) -> Any:
    async def after_reads() -> Any:
        await make_reads_async(map(_awaitable, _tools_of(graph)), wanted_reads())
        stop_once_read()
        async for item in stream(graph, *args, **kwargs):
            yield item

    note_offered(map(_described, _tools_of(graph)))
    return after_reads() if wanted_reads() else stream(graph, *args, **kwargs)


def _tools_of(graph: Any) -> Iterator[Any]:
    for node in graph.nodes.values():
        yield from getattr(getattr(node, "bound", None), "tools_by_name", {}).values()


def tools_in_memory() -> list[CallableTool]:
    """For a loop that is no graph, which offers its tools in no one place. It walks the heap."""
    if (base := getattr(sys.modules.get(_TOOLS), "BaseTool", None)) is None:
        return []
    gc.collect()
    # Not isinstance, which a lazy proxy answers by loading itself.
    tools = [each for each in gc.get_objects() if base in type(each).__mro__]
    distinct = {(t.name, id(getattr(t, "func", None) or t)): t for t in tools}
    return list(map(_callable, distinct.values()))


def _callable(tool: Any) -> CallableTool:
    if getattr(tool, "func", True) is None:
        return _awaitable(tool)
    return CallableTool(_described(tool), lambda asked: BLOCKS.opened(tool.invoke(asked)))


def _awaitable(tool: Any) -> CallableTool:
    async def call(asked: Arguments) -> Any:
        return BLOCKS.opened(await tool.ainvoke(asked))

    return CallableTool(_described(tool), call)


def _note_calls(parse: Any, *args: Any, **kwargs: Any) -> Any:
    parsed = parse(*args, **kwargs)
    note_guarded(call["name"] for call in parsed[0])
    return parsed


def _run(method: str, send: Any, run: Any, tool: Any, *args: Any, **kwargs: Any) -> Any:
    """The guard goes around the tool's own code, so LangChain still validates and reports."""
    if not is_guarded():
        return run(tool, *args, **kwargs)
    note_guarded([tool.name])
    own = getattr(tool, method)

    def guarded(*bare: Any, **given: Any) -> Any:
        labels = [*(name for name in tool.args if name not in given), "input"][: len(bare)]
        asked = _asked(tool, given)

        def proceed(named: Arguments) -> Any:
            rest = {name: value for name, value in named.items() if name not in labels}
            return own(*(named[name] for name in labels), **given | rest)

        wrapper = _WITH_ARTIFACT if tool.response_format == "content_and_artifact" else _CONTENT
        return send(
            _described(tool), dict(zip(labels, bare, strict=True)) | asked, proceed, wrapper
        )

    return run(copy_with(tool, method, wraps(own)(guarded)), *args, **kwargs)


def _asked(tool: Any, given: Arguments) -> Arguments:
    """What the model wrote, without the state, callbacks and configuration added to it."""
    base = sys.modules[_TOOLS]
    added = {"run_manager", *(base._get_runnable_config_param(getattr(tool, m)) for m in _METHODS)}
    # LangChain's own filter misses these where the schema is a dict, as an MCP tool's is.
    with suppress(Exception):
        hints = get_type_hints(_function_of(tool), include_extras=True)
        added.update(name for name, hint in hints.items() if base._is_injected_arg_type(hint))
    filtered = getattr(tool, "_filter_injected_args", dict)(given)
    return {name: value for name, value in filtered.items() if name not in added}


def _function_of(tool: Any) -> Any:
    return getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run


def _described(tool: Any) -> Tool:
    function = _function_of(tool)
    metadata = tool.metadata or {}
    if "__handoff_destination" in metadata or _only_routes(function):
        return Tool(tool.name, role="hand-off")
    if getattr(function, "__module__", None) == "langchain_core.tools.retriever":
        return Tool(tool.name, role="search")
    hint = metadata.get("readOnlyHint", metadata.get("read_only_hint"))
    return Tool(tool.name, hint if isinstance(hint, bool) else None, function)


def _only_routes(function: Any) -> bool:
    """Whether its code names nothing but a `Command` and its parts, and so can do nothing else."""
    code = getattr(function, "__code__", None)
    if code is None or "Command" not in code.co_names or set(code.co_names) - _ROUTING_NAMES:
        return False
    held = [cell.cell_contents for cell in function.__closure__ or ()]
    held += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    has_inner_code = any(isinstance(constant, type(code)) for constant in code.co_consts)
    stores = any(each.opname == "STORE_SUBSCR" for each in dis.get_instructions(code))
    return not (has_inner_code or stores) and all(isinstance(each, str | None) for each in held)


def _opened(result: Any) -> Any:
    mixin = sys.modules["langchain_core.messages.tool"].ToolOutputMixin
    if isinstance(result, mixin) and (call := current_call()) is not None:
        call.mark_recordings_inexact(
            "it returns a command or a message, which belongs to that one run"
        )
    return BLOCKS.opened(result)


def _opened_pair(result: Any) -> Any:
    if not (isinstance(result, tuple) and len(result) == 2):
        return result
    content = BLOCKS.opened(result[0])
    inner = content if isinstance(content, Wrapped) else Wrapped(content)
    return Wrapped(inner.value, (inner.original, result[1]))


def _closed_pair(wrapped: Wrapped) -> Any:
    blocks, artifact = wrapped.original or (None, None)
    return BLOCKS.closed(Wrapped(wrapped.value, blocks)), artifact


def _retrieve(
    send: Any, invoke: Any, retriever: Any, input: Any, config: Any = None, **kwargs: Any
) -> Any:
    def proceed(named: Arguments) -> Any:
        rest = {name: value for name, value in named.items() if name != "query"}
        return invoke(retriever, named["query"], config, **kwargs | rest)

    if not is_guarded():
        return invoke(retriever, input, config, **kwargs)
    tool = Tool((config or {}).get("run_name") or retriever.get_name(), role="retriever")
    asked = {name: value for name, value in kwargs.items() if name != "run_id"}
    return send(tool, {**asked, "query": input}, proceed, owner=retriever)


_METHODS = ("_run", "_arun")
_CONTENT = ResultWrapper(_opened, BLOCKS.closed)
_WITH_ARTIFACT = ResultWrapper(_opened_pair, _closed_pair)

HOOKS = {
    _TOOLS: _hook_tools,
    "langchain_core.retrievers": _hook_retrievers,
    "langgraph.prebuilt.tool_node": _hook_tool_node,
    "langgraph.pregel.main": _hook_graphs,
}
TOOLS = {(_TOOLS, "BaseTool"): _described}
