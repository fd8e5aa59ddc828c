"""Keeping a large file's rows on disk, so that the memory does not grow with them."""

import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


class Spool(Sequence[T]):
    """A list in a nameless temporary file, which only this process can read. For one thread."""

    def __init__(self, values: Iterable[T] = ()) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the spool)
        weakref.finalize(self, self._file.close)
        self._starts, self._size = array("Q"), 0
        self._last: tuple[int, T] | None = None
        for value in values:
            self.append(value)

    def append(self, value: T) -> None:
        if self._last is not None:
            self._file.seek(self._size)
        self._starts.append(self._size)
        self._size += self._file.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))

    def arrange(self, order: Iterable[int]) -> None:
        """Put the values at these indexes in this order."""
        self._starts = array("Q", (self._starts[index] for index in order))

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: Any) -> Any:
        start = self._starts[index]
        # The cells of one row are asked for one after another.
        if self._last is None or self._last[0] != start:
            self._file.seek(start)
            self._last = start, pickle.load(self._file)
        return self._last[1]


class SpooledCells(Mapping[str, object]):
    """A row whose headers are in memory, and whose cells are in a spool."""

    __slots__ = ("_headers", "_index", "_spool")

    def __init__(self, headers: tuple[str, ...], spool: Spool[dict[str, object]], index: int):
        self._headers, self._spool, self._index = headers, spool, index

    def __getitem__(self, header: str) -> object:
        return self._spool[self._index][header]

    def __iter__(self) -> Iterator[str]:
        return iter(self._headers)

    def __len__(self) -> int:
        return len(self._headers)
