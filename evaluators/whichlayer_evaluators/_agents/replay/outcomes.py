"""Changing what a call gives, whether it returns, is awaited or streams."""

import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

Edit = Callable[[Any, Exception | None, bool], Any]
"""From a result, or an error, and whether it is a stream's items, to the result. It may raise."""


def edited(give: Callable[[], Any], edit: Edit) -> Any:
    """A stream is read to its end before its first item goes on."""
    try:
        result = give()
    except Exception as error:
        return edit(None, error, False)
    if inspect.iscoroutine(result):
        return _awaited(result, edit)
    if inspect.isgenerator(result):
        return _streamed(result, edit)
    if inspect.isasyncgen(result):
        return _streamed_async(result, edit)
    return edit(result, None, False)


async def _awaited(pending: Any, edit: Edit) -> Any:
    try:
        result = await pending
    except Exception as error:
        return edit(None, error, False)
    return edited(lambda: result, edit)


def _streamed(stream: Iterator[Any], edit: Edit) -> Iterator[Any]:
    items: list[Any] = []
    try:
        items.extend(stream)
    except Exception as error:
        yield from _after(items, error, edit)
    else:
        yield from edit(items, None, True)


async def _streamed_async(stream: AsyncIterator[Any], edit: Edit) -> AsyncIterator[Any]:
    items: list[Any] = []
    try:
        async for item in stream:
            items.append(item)
    except Exception as error:
        rest = _after(items, error, edit)
    else:
        rest = edit(items, None, True)
    for item in rest:
        yield item


def _after(items: list[Any], error: Exception, edit: Edit) -> Iterator[Any]:
    try:
        mended = edit(items, error, True)
    except Exception:
        yield from items
        raise
    yield from mended
