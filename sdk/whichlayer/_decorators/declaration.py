"""What `wl.retriever(...)` and its siblings return: a decorator that is also a `with` block."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from types import TracebackType
from typing import Any, TypeVar

from opentelemetry.context import Context, attach, get_current

from whichlayer._attributes import LOOKUPS
from whichlayer._content import UnreadableError
from whichlayer._decorators.arguments import Subject, inputs_reader
from whichlayer._decorators.wrappers import wrap
from whichlayer._tracing import (
    CALL,
    NO_RESULT,
    NO_STUB,
    DeclaredStep,
    Muted,
    StepCall,
    begin,
    intercept,
    state,
)

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

_NEED_A_RESULT = ("retrieval", "rerank")
_STEP = "__whichlayer_step__"


def step_of(function: object) -> DeclaredStep | None:
    """That of a function which is decorated as a retriever or a tool."""
    step = getattr(getattr(function, "func", function), _STEP, None)
    return step if isinstance(step, DeclaredStep) else None


class Block:
    """The step of a `with` block."""

    def __init__(self, call: StepCall | Muted | None, outer: Context) -> None:
        self._call = call
        self._outer = outer
        self._result: object = NO_RESULT

    def record(self, result: T) -> T:
        """Give the step what a decorated function would have returned.

        Args:
            result: The step's result, such as a search's documents.

        Returns:
            `result`, unchanged.

        Example:
            >>> with wl.retriever(source="tickets", query="late refund") as search:
            ...     hits = search.record([wl.Document("t-17", "Resolved in two days.")])
        """
        self._result = result
        return result


class Declaration:
    def __init__(
        self,
        step: DeclaredStep,
        subject: Subject = None,
        arguments: Mapping[str, object] | None = None,
    ) -> None:
        self._step = step
        self._subject = subject
        self._arguments = arguments
        self._blocks: list[Block] = []

    def __call__(self, function: F) -> F:
        given: Any = function
        if isinstance(given, classmethod | staticmethod):
            return type(given)(self(given.__func__))  # type: ignore[return-value]
        if not callable(given) or isinstance(given, type):
            raise TypeError(
                f"whichlayer decorates functions and methods, not a {type(given).__name__}. "
                "Put its decorator nearest to the def."
            )
        if self._arguments is not None:
            raise TypeError("arguments= is for `with` blocks: a function's own are recorded")
        named = getattr(given, "func", given)
        name = self._step.name or getattr(named, "__name__", type(named).__name__)
        step = replace(self._step, name=name)
        wrapped = wrap(given, step, inputs_reader(given, step, self._subject))
        if step.kind in LOOKUPS:
            vars(wrapped)[_STEP] = step
            state.lookup_names.add(name)
            if step.read_only is not False:
                state.readers[name] = wrapped
        return wrapped  # type: ignore[return-value]

    def __enter__(self) -> Block:
        step = self._step
        if step.stub is not NO_STUB:
            raise TypeError(
                "stub= cannot stand in for a `with` block. Move the block's code into a function."
            )
        if not step.name:
            step = replace(step, name=step.source or step.kind)
        call = begin(step, self._inputs, (), {})
        intercept(step, call, None, self._inputs, (), {})
        block = Block(call, get_current())
        self._blocks.append(block)
        if call is not None:
            attach(call.context)
        return block

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        current = get_current().get(CALL)
        # One declaration may be open in several threads or tasks at once.
        blocks = self._blocks[::-1]
        block = next((block for block in blocks if block._call is current), None)
        if block is not None and current is not None:
            attach(block._outer)
        block = block or next((block for block in blocks if block._call is None), blocks[0])
        with suppress(ValueError):
            self._blocks.remove(block)
        call = block._call
        if not isinstance(call, StepCall):
            return
        if error is None and block._result is NO_RESULT and call.step.kind in _NEED_A_RESULT:
            call.unreadable("result", "`with` block", UnreadableError("record() was not called"))
        call.end(block._result, error)

    async def __aenter__(self) -> Block:
        return self.__enter__()

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.__exit__(kind, error, traceback)

    def _inputs(self, args: object, kwargs: object) -> tuple[object, Mapping[str, object]]:
        subject = self._subject() if callable(self._subject) else self._subject
        return subject, self._arguments or {}
