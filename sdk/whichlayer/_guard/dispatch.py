"""Putting one call of a framework's tool through the interceptor, as if it had our decorator."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from whichlayer import _attributes as names
from whichlayer._decorators import step_of, wrap
from whichlayer._tracing import (
    KNOWN_AS,
    DeclaredStep,
    Dispatch,
    Wrapped,
    current_call,
    current_trial,
    declared_for,
    is_guarded,
)

Arguments = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    read_only: bool | None = None
    """What the tool says of itself, as by MCP's `readOnlyHint`."""
    function: object = None
    """The user's function, which may have one of our decorators."""
    role: Literal["tool", "retriever", "search", "delegate", "hand-off"] = "tool"
    """The last three are the framework's own code around calls that are guarded one by one: a
    search asks a retriever, and a delegate asks another agent, whose answer is no evidence."""
    over_mcp: bool = False

    @property
    def declared(self) -> bool | None:
        own = step_of(self.function)
        if own is not None:
            return own.kind == "retrieval" or own.read_only
        return self.read_only if self.role == "tool" else True


@dataclass(frozen=True, slots=True)
class ResultWrapper:
    """How a framework wraps a result. Checks and corrections see only what is inside."""

    opened: Callable[[Any], Any] = lambda result: result
    """To a `Wrapped`, or to the result itself where nothing is around it."""
    closed: Callable[[Wrapped], Any] = lambda wrapped: wrapped.value
    """Back again. A stub comes as a value with no `original`."""


BARE = ResultWrapper()


def note_guarded(tools: Iterable[str]) -> None:
    """A framework was asked for these, so a call that it turns down ran nowhere else."""
    if (trial := current_trial()) is not None:
        trial.guarded.update(tools)


def note_offered(tools: Iterable[Tool]) -> None:
    """The agent has tools whose calls we would see, so a trial with none made none."""
    trial = current_trial()
    if trial is not None and not trial.has_tools:
        trial.has_tools = any(tool.role != "hand-off" for tool in tools)


def with_changes(given: Arguments, asked: Arguments, named: Arguments) -> Arguments:
    """What a framework made of the arguments that were `asked`, with a replay's corrections."""
    return given | {key: new for key, new in named.items() if key not in asked or new != asked[key]}


def dispatch(
    tool: Tool,
    arguments: Arguments,
    proceed: Callable[[Arguments], Any],
    wrapper: ResultWrapper = BARE,
    **details: Any,
) -> Any:
    """The result, stub or recording of the call. `details` are fields of `Dispatch`."""
    step = _step(tool, details)
    if step is None:
        with _known_as(tool):
            return proceed(arguments)
    ran: list[tuple[object, object]] = []

    def run(**_named: Any) -> Any:
        return _opened(proceed(_named), wrapper, ran)

    return _closed(_guarded(run, step)(**arguments), wrapper, ran)


async def dispatch_async(
    tool: Tool,
    arguments: Arguments,
    proceed: Callable[[Arguments], Any],
    wrapper: ResultWrapper = BARE,
    **details: Any,
) -> Any:
    step = _step(tool, details)
    if step is None:
        with _known_as(tool):
            return await _awaited(proceed(arguments))
    ran: list[tuple[object, object]] = []

    async def run(**_named: Any) -> Any:
        return _opened(await _awaited(proceed(_named)), wrapper, ran)

    return _closed(await _guarded(run, step)(**arguments), wrapper, ran)


@contextmanager
def _known_as(tool: Tool) -> Iterator[None]:
    """Tell the function's own decorator the name that the model knows it by."""
    token = KNOWN_AS.set((step_of(tool.function), tool.name))
    try:
        yield
    finally:
        KNOWN_AS.reset(token)


async def _awaited(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


def _opened(result: object, wrapper: ResultWrapper, ran: list[tuple[object, object]]) -> object:
    ran.append((wrapper.opened(result), result))
    return ran[-1][0]


def _closed(given: object, wrapper: ResultWrapper, ran: list[tuple[object, object]]) -> Any:
    """A call that ran and was not corrected gives the framework its very own object back."""
    if ran and given is ran[-1][0]:
        return ran[-1][1]
    return wrapper.closed(given if isinstance(given, Wrapped) else Wrapped(given))


def _inputs(args: object, kwargs: Mapping[str, object]) -> tuple[object, Mapping[str, object]]:
    return None, kwargs


def _query(args: object, kwargs: Mapping[str, object]) -> tuple[object, Mapping[str, object]]:
    return kwargs["query"], kwargs


def _guarded(run: Callable[..., Any], step: DeclaredStep) -> Callable[..., Any]:
    return wrap(run, step, _query if step.kind == "retrieval" else _inputs)


def _step(tool: Tool, details: Mapping[str, Any]) -> DeclaredStep | None:
    """None where the call is not guarded, or another step of ours stands for it."""
    if not is_guarded():
        return None
    if tool.role == "retriever":
        if _is_in_own_lookup(tool):
            return None
        return DeclaredStep("retrieval", tool.name, tool.name, dispatch=Dispatch(**details))
    note_guarded([tool.name])
    own = step_of(tool.function)
    writes = declared_for(tool.name, tool.read_only) is False
    if own is not None and (own.kind == "tool" or not writes):
        return None
    if _is_the_open_call(tool, writes):
        return None
    if tool.role == "tool" or writes:
        return DeclaredStep(
            "tool", tool.name, tool.name, tool.read_only, dispatch=Dispatch(**details)
        )
    passing = Dispatch(passes_on=True)
    if tool.role == "hand-off":
        return DeclaredStep("step", tool.name, dispatch=passing)
    evidence = _nothing if tool.role == "delegate" else None
    return DeclaredStep("tool", tool.name, tool.name, True, mapper=evidence, dispatch=passing)


def _nothing(_: object) -> list[object]:
    return []


def _is_in_own_lookup(retriever: Tool) -> bool:
    """A decorated search or tool is the user's own account of the retrievers inside it."""
    call = current_call()
    if call is None or call.step.kind not in names.LOOKUPS:
        return False
    is_same = call.step.kind == "retrieval" and call.step.name == retriever.name
    return is_same or call.step.dispatch is None


def _is_the_open_call(tool: Tool, writes: bool) -> bool:
    """One call may pass two hooks, as a LangChain tool that asks an MCP server does."""
    call, trial = current_call(), current_trial()
    if call is None or trial is None or call.ended or call.step.kind not in names.LOOKUPS:
        return False
    outer = call.step
    # Frameworks put the server's name before that of its tool.
    prefixed = tool.over_mcp and outer.dispatch is not None and outer.name.endswith(tool.name)
    if outer.name != tool.name and not prefixed:
        return False
    reads = outer.kind == "retrieval" or outer.read_only is True
    return trial.run.allow_writes or (reads and not writes)
