"""The values of one metric, gathered trial by trial."""

import math
import statistics
from array import array
from collections import defaultdict

from whichlayer_evaluators._runs.totals.summary import Amount
from whichlayer_evaluators._statistics import interval


class Numbers:
    def __init__(self) -> None:
        self.values = array("d")

    def add(self, value: float | None) -> None:
        if value is not None and math.isfinite(value):
            self.values.append(value)

    def amount(self) -> Amount:
        if not self.values:
            return Amount(count=0, total=None, mean=None, median=None)
        return Amount(
            count=len(self.values),
            total=math.fsum(self.values),
            # Exact, so that scores which all equal a threshold have a mean that meets it.
            mean=statistics.mean(self.values),
            median=statistics.median(self.values),
        )


class CaseNumbers:
    """Numbers that remember their case, as an interval needs."""

    def __init__(self) -> None:
        self._numbers = Numbers()
        self._cases: list[str] = []

    def add(self, case: str, value: float | None) -> None:
        if value is not None and math.isfinite(value):
            self._numbers.add(value)
            self._cases.append(case)

    def amount(self) -> Amount:
        return self._numbers.amount()

    def limits(self, most: float = 1) -> tuple[float, float] | tuple[None, None]:
        """The 95% interval of the mean, for values from 0 to `most`."""
        by_case: defaultdict[str, list[float]] = defaultdict(list)
        for case, value in zip(self._cases, self._numbers.values, strict=True):
            by_case[case].append(value)
        found = interval(by_case, (0, most))
        return (None, None) if found is None else (found.low, found.high)
