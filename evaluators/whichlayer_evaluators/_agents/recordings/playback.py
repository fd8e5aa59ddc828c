"""A stored recording, and giving its outcome again."""

import json
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from whichlayer import _attributes as names
from whichlayer._tracing import unwrapped
from whichlayer_evaluators._agents.recordings.freezing import InexactError
from whichlayer_evaluators._agents.recordings.keys import digest
from whichlayer_evaluators._agents.recordings.thawing import thaw


class RecordedCall(BaseModel):
    model_config = ConfigDict(frozen=True)

    key: str | None
    why: str | None = None
    """Why it is not exact."""
    holders: tuple[int, ...] = ()
    deferred: tuple[Literal["coroutine", "stream", "async stream"], ...] = ()
    value: Any = None
    items: list[Any] | None = None
    error: Any = None

    @property
    def outcome(self) -> str:
        return json.dumps([self.value, self.items, self.error])

    def result(self) -> Any:
        """The value, or the list of a stream's items."""
        return unwrapped(self._whole())

    def _whole(self) -> Any:
        return thaw(self.value if self.items is None else self.items)

    def again(self) -> Callable[[], Any]:
        """What returns, streams or raises as the call did. InexactError comes now, or never."""
        if self.why is not None:
            raise InexactError(self.why)
        result, error = self._whole(), thaw(self.error)
        if not (error is None or isinstance(error, Exception)):
            raise InexactError("its recording could not be read")
        form: Callable[..., Any] = _returned if self.items is None else _streamed
        if "async stream" in self.deferred:
            form = _streamed_async
        give: Callable[[], Any] = partial(form, result, error)
        for _ in range(self.deferred.count("coroutine")):
            give = partial(_awaited, give)
        return give


def read_recording(attributes: Mapping[str, Any]) -> RecordedCall | None:
    """None where the span has no recording, or one that was changed after it was made."""
    checksum, _, text = str(attributes.get(names.TAPE, "")).partition(" ")
    if checksum != digest(text):
        return None
    try:
        recorded = RecordedCall.model_validate(json.loads(text))
    except (ValueError, RecursionError):
        return None
    if attributes.get(names.TRUNCATED) or attributes.get(names.CONTENT_HIDDEN):
        return RecordedCall(key=recorded.key, why="its content was cut or hidden")
    return recorded


def _returned(value: object, error: Exception | None) -> object:
    if error is not None:
        raise error
    return value


def _streamed(items: list[object], error: Exception | None) -> Iterator[object]:
    yield from items
    _returned(None, error)


async def _streamed_async(items: list[object], error: Exception | None) -> AsyncIterator[object]:
    for item in _streamed(items, error):
        yield item


async def _awaited(give: Callable[[], object]) -> object:
    return give()
