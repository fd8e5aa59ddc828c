"""Values by case, held in arrays, so that ten thousand cases take a millisecond."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

ByCase = Mapping[str, Sequence[float]]
"""Each case's id, with the finite values of its trials. A case with none counts for nothing."""


class Grouped(Mapping[str, Sequence[float]]):
    """Each of `numbers` belongs to the case that its `owners` entry points at in `cases`."""

    def __init__(
        self, cases: Sequence[str], owners: "NDArray[np.intp]", numbers: "NDArray[np.float64]"
    ) -> None:
        self.cases, self.owners, self.numbers = cases, owners, numbers

    @cached_property
    def counts(self) -> "NDArray[np.intp]":
        import numpy as np

        return np.bincount(self.owners, minlength=len(self.cases))

    @cached_property
    def sums(self) -> "NDArray[np.float64]":
        import numpy as np

        return np.bincount(self.owners, self.numbers, len(self.cases)).astype(float, copy=False)

    @classmethod
    def of(cls, values: ByCase) -> "Grouped":
        import numpy as np

        if isinstance(values, Grouped):
            return values
        owners = np.repeat(np.arange(len(values)), [len(trials) for trials in values.values()])
        numbers = np.array([value for trials in values.values() for value in trials], float)
        return cls(list(values), owners, numbers)

    @cached_property
    def means(self) -> "NDArray[np.float64]":
        """Of each case that has a value."""
        scored = self.counts > 0
        means: NDArray[np.float64] = self.sums[scored] / self.counts[scored]
        return means

    @property
    def mean_of_cases(self) -> float:
        """Each counts once, however many values it has."""
        return float(self.means.mean())

    def among(self, wanted: "NDArray[np.bool_]") -> "Grouped":
        """`wanted` has an entry for each of `cases`."""
        kept = wanted[self.owners]
        return self if kept.all() else Grouped(self.cases, self.owners[kept], self.numbers[kept])

    def shared_with(self, other: "Grouped") -> tuple["Grouped", "Grouped"]:
        """Both, over one list of cases, and without those that either has no value for."""
        import numpy as np

        if other.cases is not self.cases:
            places = {case: place for place, case in enumerate(self.cases)}
            owners = np.array([places.get(case, -1) for case in other.cases], np.intp)[other.owners]
            other = Grouped(self.cases, owners[owners >= 0], other.numbers[owners >= 0])
        both = (self.counts > 0) & (other.counts > 0)
        return self.among(both), other.among(both)

    @cached_property
    def _lists(self) -> dict[str, list[float]]:
        lists: dict[str, list[float]] = {}
        for owner, number in zip(self.owners.tolist(), self.numbers.tolist(), strict=True):
            lists.setdefault(self.cases[owner], []).append(number)
        return lists

    def __getitem__(self, case: str) -> Sequence[float]:
        return self._lists[case]

    def __iter__(self) -> Iterator[str]:
        return iter(self._lists)

    def __len__(self) -> int:
        return len(self.means)
