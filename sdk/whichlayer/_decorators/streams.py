"""Following a generator: its span is current while it runs, and not while its reader does.

Contexts are put back with `attach`, never `detach`: a stream may be resumed by another task
or thread, where a token from the first would be refused.
"""

import sys
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any

from opentelemetry.context import attach, get_current

from whichlayer import _attributes as names
from whichlayer._tracing import NO_RESULT, Muted, StepCall, is_cancellation

MAX_ITEMS = 1_000_000

Opener = Callable[..., tuple[StepCall | Muted | None, Any]]
"""Starts the span and gives the stream to follow."""


class _Progress:
    """Inside `with`, the stream's own context is the current one."""

    def __init__(self, call: StepCall | Muted | None) -> None:
        self._call = call
        self._inner = None if call is None else call.context
        self._items: list[object] = []

    def __enter__(self) -> None:
        if self._inner is not None:
            self._outer = get_current()
            attach(self._inner)

    def __exit__(self, *error: object) -> None:
        if self._inner is not None:
            self._inner = get_current()
            attach(self._outer)

    def add(self, item: object) -> None:
        if isinstance(self._call, StepCall):
            if self._call.recorder is not None:
                self._call.recorder.add(item)
            if len(self._items) < MAX_ITEMS:
                self._items.append(item)
            else:
                self._call.attributes[names.TRUNCATED] = True

    def end(self, error: BaseException | None = None) -> None:
        if self._call is not None:
            failed_at_once = not self._items and isinstance(error, Exception)
            self._call.end(NO_RESULT if failed_at_once else self._items, error, True)


def generator_function(open_stream: Opener) -> Callable[..., Generator[Any, Any, Any]]:
    def follow(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        call, stream = open_stream(*args, **kwargs)
        progress = _Progress(call)
        resume, value = stream.send, None
        try:
            while True:
                try:
                    with progress:
                        item = resume(value)
                except StopIteration as stop:
                    if stop.value is not None and isinstance(call, StepCall) and call.recorder:
                        call.recorder.mark_inexact("its stream also returns a value")
                    progress.end()
                    return stop.value
                progress.add(item)
                try:
                    resume, value = stream.send, (yield item)
                except GeneratorExit:
                    with progress:
                        stream.close()
                    raise
                except BaseException as thrown:
                    resume, value = stream.throw, thrown
        except BaseException as error:
            progress.end(error)
            raise

    return follow


def async_generator_function(open_stream: Opener) -> Callable[..., AsyncGenerator[Any, Any]]:
    async def follow(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        call, stream = open_stream(*args, **kwargs)
        progress = _Progress(call)
        reader_left: BaseException | None = None
        try:
            resuming = _first_resume(stream)
            while True:
                try:
                    with progress:
                        item = await resuming
                except StopAsyncIteration:
                    progress.end()
                    return
                progress.add(item)
                try:
                    sent = yield item
                except GeneratorExit:
                    with progress:
                        await stream.aclose()
                    raise
                except BaseException as thrown:
                    # A loop that shuts down cancels its own closing of a stream that was left.
                    reader_left = thrown if is_cancellation(thrown) else None
                    resuming = stream.athrow(thrown)
                else:
                    resuming = stream.asend(sent)
        except BaseException as error:
            progress.end(GeneratorExit() if error is reader_left else error)
            raise

    return follow


def _first_resume(stream: AsyncGenerator[Any, Any]) -> Any:
    """Start a stream unknown to the event loop, which would else close it as its follower does."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        return stream.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)
