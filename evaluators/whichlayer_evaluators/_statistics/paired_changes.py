"""The change in a metric between two runs, case by case."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from whichlayer_evaluators._statistics.grouped import ByCase, Grouped
from whichlayer_evaluators._statistics.intervals import ROUNDING, around
from whichlayer_evaluators._statistics.permutations import by_dealing, by_swapping


@dataclass(frozen=True, slots=True)
class Change:
    mean: float
    """New less base, with each case counted once."""
    low: float
    high: float
    p_lower: float
    """The one-sided p-value for the new run being lower."""
    p_higher: float
    cases: int

    def __neg__(self) -> "Change":
        """The same change, for a metric of which less is better."""
        return Change(0 - self.mean, -self.high, -self.low, self.p_higher, self.p_lower, self.cases)


def paired(base: ByCase, new: ByCase, bounds: tuple[float, float] = (0, 1)) -> Change | None:
    """The change over the cases that both runs scored. `bounds` are those of one value."""
    old, now = Grouped.of(base).shared_with(Grouped.of(new))
    if not (count := len(old)):
        return None
    differences = now.means - old.means
    moved: list[float] = differences[abs(differences) > ROUNDING].tolist()
    p_lower, p_higher = by_swapping(moved)
    if moved and (old.counts != now.counts).any():
        # With uneven trials an unchanged agent's differences are lopsided, which fools a swap.
        dealt_lower, dealt_higher = by_dealing(_varying(old, now))
        p_lower, p_higher = max(p_lower, dealt_lower), max(p_higher, dealt_higher)
    mean = math.fsum(moved) / count
    variance = max(0.0, float((differences**2).mean()) - mean * mean) if moved else 0.0
    reach = bounds[1] - bounds[0]
    found = around(mean, variance, count, _range(moved, count), (-reach, reach))
    return Change(found.mean, found.low, found.high, p_lower, p_higher, count)


def _varying(old: Grouped, now: Grouped) -> list[tuple[Sequence[float], Sequence[float]]]:
    """The trials of each case in which not all are equal. No dealing moves the others."""
    import numpy as np

    owners, numbers = np.append(old.owners, now.owners), np.append(old.numbers, now.numbers)
    any_one = np.zeros(len(old.cases))
    any_one[owners] = numbers
    varies = np.bincount(owners[numbers != any_one[owners]], minlength=len(old.cases)) > 0
    old, now = old.among(varies), now.among(varies)
    return [(trials, now[case]) for case, trials in old.items()]


def _range(moved: Sequence[float], cases: int) -> tuple[float, float]:
    differences = moved if len(moved) == cases else [0.0, *moved]
    return min(differences), max(differences)
