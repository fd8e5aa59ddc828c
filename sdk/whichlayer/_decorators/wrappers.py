"""One wrapper for each of Python's four kinds of function."""

import inspect
import weakref
from collections.abc import AsyncGenerator, Callable, Generator
from functools import wraps
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

from opentelemetry.context import attach, get_current

from whichlayer._decorators.streams import async_generator_function, generator_function
from whichlayer._tracing import DeclaredStep, Inputs, Muted, StepCall, begin, intercept, state

_LAZY = (GeneratorType, AsyncGeneratorType, CoroutineType)


def wrap(function: Callable[..., Any], step: DeclaredStep, inputs: Inputs) -> Callable[..., Any]:
    if inspect.isasyncgenfunction(function):
        wrapper: Any = async_generator_function(_opener(function, step, inputs, _async_stub))
    elif inspect.isgeneratorfunction(function):
        wrapper = generator_function(_opener(function, step, inputs, _sync_stub))
    elif inspect.iscoroutinefunction(function):
        wrapper = _coroutine_function(function, step, inputs)
    else:
        wrapper = _plain_function(function, step, inputs)
    return wraps(function)(wrapper)


def _plain_function(function: Callable[..., Any], step: DeclaredStep, inputs: Inputs) -> Any:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = begin(step, inputs, args, kwargs)
        target = function
        if state.evaluating:
            target = intercept(step, call, function, inputs, args, kwargs) or function
        if call is None:
            return target(*args, **kwargs)
        outer = get_current()
        attach(call.context)
        try:
            result = target(*args, **kwargs)
        except BaseException as error:
            call.end(error=error)
            raise
        finally:
            attach(outer)
        return _returned(call, result)

    return wrapper


def _coroutine_function(function: Callable[..., Any], step: DeclaredStep, inputs: Inputs) -> Any:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = begin(step, inputs, args, kwargs)
        substitute = intercept(step, call, function, inputs, args, kwargs)

        async def run() -> Any:
            result = (substitute or function)(*args, **kwargs)
            return await result if inspect.isawaitable(result) else result

        return await (run() if call is None else _awaited(call, run))

    return wrapper


async def _awaited(call: StepCall | Muted, run: Callable[[], Any]) -> Any:
    outer = get_current()
    attach(call.context)
    try:
        result = await run()
    except BaseException as error:
        call.end(error=error)
        # The garbage collector closes a coroutine in whichever context it happens to run.
        if not isinstance(error, GeneratorExit):
            attach(outer)
        raise
    attach(outer)
    return _returned(call, result)


def _returned(call: StepCall | Muted, result: Any) -> Any:
    """End the span now, unless the work is still to come in a stream or a coroutine."""
    if type(result) not in _LAZY:
        call.end(result)
        return result
    if isinstance(call, StepCall) and call.recorder is not None:
        call.recorder.deferred(result)
    unread = [result]

    def take() -> tuple[StepCall | Muted, Any]:
        return call, unread.pop()

    follower: Any
    if isinstance(result, CoroutineType):
        follower = _awaited(call, unread.pop)
    elif isinstance(result, GeneratorType):
        follower = generator_function(take)()
    else:
        follower = async_generator_function(take)()
    follower.__name__, follower.__qualname__ = result.__name__, result.__qualname__
    # One that is dropped unread runs none of its code, so it cannot end the span itself.
    weakref.finalize(follower, _end_if_unread, call, unread).atexit = False
    return follower


def _end_if_unread(call: StepCall | Muted, unread: list[Any]) -> None:
    if unread:
        if isinstance(unread[0], CoroutineType):
            # Python has already warned of the follower, if it was never awaited.
            unread[0].close()
        call.end(error=GeneratorExit())


def _opener(
    function: Callable[..., Any],
    step: DeclaredStep,
    inputs: Inputs,
    stub_stream: Callable[..., Any],
) -> Callable[..., tuple[StepCall | Muted | None, Any]]:
    def open_stream(*args: Any, **kwargs: Any) -> tuple[StepCall | Muted | None, Any]:
        call = begin(step, inputs, args, kwargs)
        substitute = intercept(step, call, function, inputs, args, kwargs)
        if substitute is not None:
            return call, stub_stream(lambda: substitute(*args, **kwargs))
        try:
            return call, function(*args, **kwargs)
        except BaseException as error:
            if call is not None:
                call.end(error=error)
            raise

    return open_stream


def _sync_stub(run: Callable[[], Any]) -> Generator[Any, Any, Any]:
    return (yield from _items(run()))


async def _async_stub(run: Callable[[], Any]) -> AsyncGenerator[Any, Any]:
    result = run()
    if inspect.isawaitable(result):
        result = await result
    if inspect.isasyncgen(result):
        async for item in result:
            yield item
    else:
        for item in _items(result):
            yield item


def _items(stub: Any) -> Any:
    """A stream's stub is its items, or its one item."""
    if stub is None:
        return ()
    return stub if isinstance(stub, list | tuple | GeneratorType) else (stub,)
