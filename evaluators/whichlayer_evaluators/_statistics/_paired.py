"""The change in a metric between two runs, case by case."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from whichlayer_evaluators._statistics._intervals import ROUNDING, ByCase, around
from whichlayer_evaluators._statistics._permutations import by_dealing, by_swapping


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
    pairs = [(old, now) for case, old in base.items() if old and (now := new.get(case))]
    if not pairs:
        return None
    unlike = [(old, now) for old, now in pairs if old != now]
    differences = [sum(now) / len(now) - sum(old) / len(old) for old, now in unlike]
    moved = [difference for difference in differences if abs(difference) > ROUNDING]
    p_lower, p_higher = by_swapping(moved)
    if moved and any(len(old) != len(now) for old, now in unlike):
        # With uneven trials an unchanged agent's differences are lopsided, which fools a swap.
        dealt_lower, dealt_higher = by_dealing(pairs)
        p_lower, p_higher = max(p_lower, dealt_lower), max(p_higher, dealt_higher)
    count = len(pairs)
    mean = math.fsum(moved) / count
    variance = max(0.0, math.fsum([each * each for each in moved]) / count - mean * mean)
    reach = bounds[1] - bounds[0]
    found = around(mean, variance, count, _range(moved, count), (-reach, reach))
    return Change(found.mean, found.low, found.high, p_lower, p_higher, count)


def _range(moved: Sequence[float], cases: int) -> tuple[float, float]:
    differences = moved if len(moved) == cases else [0.0, *moved]
    return min(differences), max(differences)
