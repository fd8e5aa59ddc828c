"""One field of many trials. Each distinct value is held, and worked on, once."""

from array import array
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True, slots=True, eq=False)
class Column(Generic[T]):
    values: Sequence[T]
    """Some may belong to no trial."""
    codes: "NDArray[np.intp]"
    """For each trial, the place of its value."""

    @staticmethod
    def of_numbers(numbers: "NDArray[np.float64]") -> "Column[float]":
        import numpy as np

        values, codes = np.unique(numbers, return_inverse=True)
        return Column(values.tolist(), codes)

    def tolist(self) -> list[T]:
        return list(map(self.values.__getitem__, self.codes.tolist()))

    def used(self) -> list[T]:
        """The distinct values that some trial has."""
        import numpy as np

        return [self.values[code] for code in np.flatnonzero(np.bincount(self.codes)).tolist()]

    def where(self, test: Callable[[T], object]) -> "NDArray[np.bool_]":
        import numpy as np

        return np.array([bool(test(value)) for value in self.values], bool)[self.codes]

    def numbers(self, number: Callable[[T], float]) -> "NDArray[np.float64]":
        import numpy as np

        return np.array([number(value) for value in self.values], float)[self.codes]

    def only(self, rows: "NDArray[np.bool_] | NDArray[np.intp]") -> "Column[T]":
        return Column(self.values, self.codes[rows])

    def filled(self, rows: "NDArray[np.bool_]", value: T) -> "Column[T]":
        """A copy in which these rows have this value."""
        found = rows.nonzero()[0].tolist()
        return self.changed(found, [value] * len(found))

    def changed(self, rows: Sequence[int], values: Sequence[T]) -> "Column[T]":
        """A copy in which these rows have these values."""
        places = {value: place for place, value in enumerate(self.values)}
        codes = self.codes.copy()
        codes[list(rows)] = [places.setdefault(value, len(places)) for value in values]
        return Column(list(places), codes)


class Gathering(Generic[T]):
    """A column in the making."""

    def __init__(self) -> None:
        self._places: dict[T, int] = {}
        self._codes = array("I")

    def __len__(self) -> int:
        return len(self._codes)

    def add(self, value: T) -> None:
        self._codes.append(self._places.setdefault(value, len(self._places)))

    def column(self) -> Column[T]:
        import numpy as np

        return Column(list(self._places), np.array(self._codes, np.intp))
