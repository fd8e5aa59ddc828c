"""Seeing whether a user's own check reads masked text, since nothing else says what it needs."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from whichlayer._content import has_mark
from whichlayer_collector import Trace
from whichlayer_evaluators._model import Case, Result
from whichlayer_evaluators._scoring.checks.masked import NEEDS_MASKED


def watched_call(check: Callable[[Trace, Case], object], trace: Trace, case: Case) -> object:
    """What the check returns, or an error if it read masked text on its way to a score."""
    reads: list[object] = []
    result = check(_watched(trace, reads), case)
    is_scored = isinstance(result, Result) and result.score is not None
    return NEEDS_MASKED if reads and is_scored else result


def _holds_mark(value: Any) -> bool:
    if is_dataclass(value):
        return any(_holds_mark(getattr(value, field.name)) for field in fields(value))
    return any(map(_holds_mark, value)) if isinstance(value, tuple) else has_mark(value)


def _watched(value: Any, reads: list[object]) -> Any:
    if not _holds_mark(value):
        return value
    if is_dataclass(value):
        return _WatchedRecord(value, reads)
    if isinstance(value, dict):
        return _WatchedMapping(value, reads)
    if isinstance(value, list | tuple):
        return type(value)(_watched(item, reads) for item in value)
    reads.append(value)
    return value


class _WatchedRecord:
    def __init__(self, record: object, reads: list[object]) -> None:
        self._record, self._reads = record, reads

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._record)

    def __getattr__(self, name: str) -> Any:
        part = getattr(self._record, name)
        if callable(part):
            return lambda *args, **kwargs: _watched(part(*args, **kwargs), self._reads)
        return _watched(part, self._reads)

    def __eq__(self, other: object) -> bool:
        return self._record == (other._record if type(other) is _WatchedRecord else other)

    def __hash__(self) -> int:
        return hash(self._record)

    def __repr__(self) -> str:
        self._reads.append(self._record)
        return repr(self._record)


class _WatchedMapping(dict[str, Any]):
    def __init__(self, mapping: dict[str, Any], reads: list[object]) -> None:
        super().__init__(mapping)
        self._reads = reads

    def __getitem__(self, key: str) -> Any:
        return _watched(super().__getitem__(key), self._reads)

    def get(self, key: str, default: Any = None) -> Any:
        return _watched(super().get(key, default), self._reads)

    def __iter__(self) -> Iterator[str]:
        # Overriding this makes `dict(mapping)` and `**mapping` go through `__getitem__`.
        return super().__iter__()

    def values(self) -> Any:
        return dict(self).values()

    def items(self) -> Any:
        return dict(self).items()

    def __eq__(self, other: object) -> bool:
        return dict(self) == other

    def __ne__(self, other: object) -> bool:
        return dict(self) != other

    def __repr__(self) -> str:
        return repr(dict(self))

    __hash__ = None
