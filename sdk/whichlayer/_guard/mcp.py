"""MCP clients, all of which call a tool through a `ClientSession`."""

import sys
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeGuard
from weakref import WeakKeyDictionary

from whichlayer._guard.blocks import block_of, value_of
from whichlayer._guard.dispatch import Arguments, ResultWrapper, Tool, dispatch_async, note_offered
from whichlayer._guard.patches import patch, replace
from whichlayer._guard.reads import (
    CallableTool,
    make_reads_async,
    wanted_reads,
)
from whichlayer._tracing import Wrapped, current_trial, is_guarded

_MOST_PAGES = 100

_hints: WeakKeyDictionary[Any, dict[str, bool | None]] = WeakKeyDictionary()
"""By session, the `readOnlyHint` of each tool that its server has listed."""
_loops: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
"""The event loop of each session that listed its tools outside the trials, as in a setup."""
_sending: ContextVar[str | None] = ContextVar("whichlayer_mcp_tool", default=None)
"""The tool whose request `call_tool` has been allowed to send."""


def read_only_hint(annotations: Any) -> bool | None:
    hint = getattr(annotations, "read_only_hint", getattr(annotations, "readOnlyHint", None))
    return hint if isinstance(hint, bool) else None


def _hook(module: Any) -> None:
    session = module.ClientSession
    patch(session, "call_tool", _call_tool)
    patch(session, "list_tools", _list_tools)
    for name in vars(session).keys() & {"initialize", "discover"}:
        patch(session, name, _connect)
    replace(session, "send_request", _by_hand(session.send_request))


async def _connect(connect: Any, session: Any, *args: Any, **kwargs: Any) -> Any:
    connected = await connect(session, *args, **kwargs)
    if wanted_reads():
        # A client of the user's own may never ask for the list.
        with suppress(Exception):
            await _list_all(session)
    return connected


def listed_tools() -> dict[str, bool | None]:
    return {name: hint for hints in list(_hints.values()) for name, hint in hints.copy().items()}


def tools_of_open_sessions() -> list[CallableTool]:
    running = [session for session, loop in list(_loops.items()) if loop.is_running()]
    return [tool for session in running for tool in _tools_of(session, _read_on_its_loop)]


def _tools_of(session: Any, read: Any) -> list[CallableTool]:
    return [
        CallableTool(Tool(name, hint, over_mcp=True), partial(read, session, name))
        for name, hint in _hints.get(session, {}).items()
    ]


async def _read(session: Any, name: str, asked: Arguments) -> Any:
    sent = _as_sent(await session.call_tool(name, asked))
    if sent.get("isError"):
        raise RuntimeError
    return value_of_result(sent)


def _read_on_its_loop(session: Any, name: str, asked: Arguments) -> Any:
    read = _read(session, name, asked)
    return sys.modules["asyncio"].run_coroutine_threadsafe(read, _loops[session]).result()


async def _list_tools(list_tools: Any, session: Any, *args: Any, **kwargs: Any) -> Any:
    listed = await list_tools(session, *args, **kwargs)
    hints = {tool.name: read_only_hint(tool.annotations) for tool in listed.tools}
    _hints.setdefault(session, {}).update(hints)
    note_offered(map(_listed, listed.tools))
    if current_trial() is None:
        # A client may run on trio, which has no such loop.
        with suppress(RuntimeError, KeyError):
            _loops[session] = sys.modules["asyncio"].get_running_loop()
    elif reads := wanted_reads():
        # The replay goes on, since a client that is stopped here may leave its server running.
        await make_reads_async(_tools_of(session, _read), reads)
    return listed


async def _call_tool(
    call_tool: Any, session: Any, name: str, arguments: Any = None, *args: Any, **kwargs: Any
) -> Any:
    async def proceed(named: Arguments) -> Any:
        token = _sending.set(name)
        try:
            given = named if named or arguments is not None else None
            return await call_tool(session, name, given, *args, **kwargs)
        finally:
            _sending.reset(token)

    return await _dispatched(session, name, arguments, proceed)


def _by_hand(send_request: Any) -> Callable[..., Any]:
    """For a client that builds the request itself, or took `call_tool` before the hook was set."""

    async def guarded(session: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        asked = getattr(request, "root", request)
        if getattr(asked, "method", None) != "tools/call" or _sending.get() == asked.params.name:
            return await send_request(session, request, *args, **kwargs)

        def proceed(named: Arguments) -> Any:
            own = request
            if named != (asked.params.arguments or {}):
                own = request.model_copy(deep=True)
                getattr(own, "root", own).params.arguments = named
            return send_request(session, own, *args, **kwargs)

        return await _dispatched(session, asked.params.name, asked.params.arguments, proceed)

    return guarded


async def _dispatched(session: Any, name: str, arguments: Any, proceed: Any) -> Any:
    if is_guarded() and name not in _hints.get(session, ()):
        # A server that cannot list its tools has declared none.
        with suppress(Exception):
            await _list_all(session)
        _hints.setdefault(session, {}).setdefault(name, None)
    tool = Tool(name, _hints.get(session, {}).get(name), over_mcp=True)
    return await dispatch_async(tool, dict(arguments or {}), proceed, _RESULT)


async def _list_all(session: Any) -> None:
    page = await session.list_tools()
    for _ in range(_MOST_PAGES):
        if not (cursor := _as_sent(page).get("nextCursor")):
            return
        page = await session.list_tools(params=_types().PaginatedRequestParams(cursor=cursor))


def _types() -> Any:
    return sys.modules["mcp.client.session"].types


def _as_sent(result: Any) -> dict[str, Any]:
    sent: dict[str, Any] = result.model_dump(mode="json", by_alias=True, exclude_none=True)
    return sent


def value_of_result(sent: dict[str, Any]) -> Any:
    text, structured = value_of(sent["content"]), sent.get("structuredContent")
    if sent.get("isError"):
        return {"isError": True, "error": text}
    if _is_enveloped(structured):
        return text if isinstance(structured["result"], str) else structured["result"]
    return text if structured is None else structured


def _is_enveloped(structured: Any) -> TypeGuard[dict[str, Any]]:
    """Servers put a result that is no object under this one key."""
    return isinstance(structured, dict) and structured.keys() == {"result"}


def _opened(result: Any) -> Any:
    if not isinstance(result, _types().CallToolResult):
        return result
    return Wrapped(value_of_result(_as_sent(result)), _as_sent(result))


def _closed(wrapped: Wrapped) -> Any:
    value, sent = wrapped.value, wrapped.original
    if sent is None and isinstance(value, _types().Result):
        return value
    if sent is None or value_of_result(sent) != value:
        before = (sent or {}).get("structuredContent")
        enveloped = _is_enveloped(before) or not isinstance(value, dict)
        listed = isinstance(value, list) and _is_enveloped(before)
        sent = {
            "content": [block_of(each) for each in (value if listed else [value])],
            "structuredContent": {"result": value} if enveloped else value,
        }
    return _types().CallToolResult.model_validate(sent)


def _listed(tool: Any) -> Tool:
    return Tool(tool.name, read_only_hint(tool.annotations))


_RESULT = ResultWrapper(_opened, _closed)

HOOKS = {"mcp.client.session": _hook}
TOOLS = {("mcp.types", "Tool"): _listed}
