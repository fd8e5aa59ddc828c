"""One field of many trials. Each distinct value is held, and worked on, once.

That lets a metric be a plain function of one trial, and still take a millisecond for a whole run.
benchmarks/scorecards.py measures this against an entry for each trial (38 times slower to compare
10,000 cases), and against pandas, whose import alone takes longer than the comparison.
"""

from array import array
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

T = TypeVar("T", bound=Hashable)
U = TypeVar("U", bound=Hashable)


@dataclass(frozen=True, slots=True, eq=False)
class CodedColumn(Generic[T]):
    values: Sequence[T]
    """Some may belong to no trial, and after `mapped` some may be equal."""
    codes: "NDArray[np.intp]"
    """For each trial, the place of its value."""

    @staticmethod
    def of_numbers(numbers: "NDArray[np.float64]") -> "CodedColumn[float]":
        import numpy as np

        values, codes = np.unique(numbers, return_inverse=True)
        return CodedColumn(values.tolist(), codes)

    @staticmethod
    def zipped(
        first: "CodedColumn[Any]", *others: "CodedColumn[Any]"
    ) -> "CodedColumn[tuple[Any, ...]]":
        """Each trial's values in all of these columns."""
        import numpy as np

        values: list[tuple[Any, ...]] = [(value,) for value in first.values]
        codes = first.codes
        for other in others:
            if (width := len(other.values)) == 1:
                pairs: Sequence[int] = range(len(values))
            else:
                used, codes = np.unique(codes * width + other.codes, return_inverse=True)
                pairs = used.tolist()
            values = [(*values[pair // width], other.values[pair % width]) for pair in pairs]
        return CodedColumn(values, codes)

    def __getitem__(self, row: int) -> T:
        return self.values[int(self.codes[row])]

    def mapped(self, function: Callable[[T], U]) -> "CodedColumn[U]":
        return CodedColumn([function(value) for value in self.values], self.codes)

    def counts(self) -> Counter[T]:
        import numpy as np

        counts: Counter[T] = Counter()
        for value, count in zip(self.values, np.bincount(self.codes).tolist(), strict=False):
            counts[value] += count
        return +counts

    def equals(self, wanted: T) -> "NDArray[np.bool_]":
        return self.where(lambda value: value == wanted)

    def compact(self) -> "CodedColumn[T]":
        """The same, without the values that belong to no trial."""
        import numpy as np

        used, codes = np.unique(self.codes, return_inverse=True)
        return CodedColumn([self.values[code] for code in used.tolist()], codes)

    def tolist(self) -> list[T]:
        return list(map(self.values.__getitem__, self.codes.tolist()))

    def used(self) -> list[T]:
        """The values that some trial has."""
        import numpy as np

        return [self.values[code] for code in np.flatnonzero(np.bincount(self.codes)).tolist()]

    def where(self, test: Callable[[T], object]) -> "NDArray[np.bool_]":
        import numpy as np

        return np.fromiter(map(bool, map(test, self.values)), bool, len(self.values))[self.codes]

    def numbers(self, number: Callable[[T], float]) -> "NDArray[np.float64]":
        import numpy as np

        return np.array([number(value) for value in self.values], float)[self.codes]

    def only(self, rows: "NDArray[np.bool_] | NDArray[np.intp]") -> "CodedColumn[T]":
        return CodedColumn(self.values, self.codes[rows])

    def filled(self, rows: "NDArray[np.bool_]", value: T) -> "CodedColumn[T]":
        """A copy in which these rows have this value."""
        found = rows.nonzero()[0].tolist()
        return self.changed(found, [value] * len(found))

    def changed(self, rows: Sequence[int], values: Sequence[T]) -> "CodedColumn[T]":
        """A copy in which these rows have these values."""
        places = {value: place for place, value in enumerate(self.values)}
        added = [value for value in dict.fromkeys(values) if value not in places]
        places |= {value: place for place, value in enumerate(added, len(self.values))}
        codes = self.codes.copy()
        codes[list(rows)] = [places[value] for value in values]
        return CodedColumn([*self.values, *added], codes)


class ColumnBuilder(Generic[T]):
    """Builds a column, a trial at a time."""

    def __init__(self) -> None:
        self._places: dict[T, int] = {}
        self._codes = array("I")

    def __len__(self) -> int:
        return len(self._codes)

    def add(self, value: T) -> None:
        self._codes.append(self._places.setdefault(value, len(self._places)))

    def column(self) -> CodedColumn[T]:
        import numpy as np

        return CodedColumn(list(self._places), np.array(self._codes, np.intp))
