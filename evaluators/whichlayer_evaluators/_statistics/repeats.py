"""How alike the trials of one case are."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from whichlayer_evaluators._statistics.grouped import ByCase, Grouped
from whichlayer_evaluators._statistics.intervals import ROUNDING, TAIL

_GOOD_FROM = 0.75
_POOR_UNDER = 0.5


@dataclass(frozen=True, slots=True)
class PassK:
    k: int
    pass_all: float
    """pass^k: the chance that k trials of a case all pass."""
    pass_any: float
    """pass@k: the chance that at least one of them does."""
    cases: int
    """Those with k trials or more, which are all that the two figures cover."""


@dataclass(frozen=True, slots=True)
class Icc:
    """ICC(1,1), by one-way analysis of variance, with its 95% interval."""

    value: float
    low: float
    high: float
    between: float
    """The variance between cases. An estimate below zero is given as zero."""
    within: float
    """The variance between the trials of one case."""

    @property
    def rating(self) -> Literal["good", "moderate", "poor"]:
        value = self.value + ROUNDING
        return "good" if value >= _GOOD_FROM else "poor" if value < _POOR_UNDER else "moderate"


def pass_k(passes: ByCase) -> tuple[PassK, ...]:
    """Unbiased estimates from values of 0 and 1, for each k that half of the cases reach."""
    kinds = Counter((len(trials), round(sum(trials))) for trials in passes.values() if trials)
    found = []
    for k in range(1, max((tried for tried, _ in kinds), default=0) + 1):
        reached = Counter({kind: count for kind, count in kinds.items() if kind[0] >= k})
        cases = reached.total()
        if 2 * cases < kinds.total():
            break
        every, none = [], []
        for (tried, passed), count in reached.items():
            every.append(count * math.comb(passed, k) / math.comb(tried, k))
            none.append(count * math.comb(tried - passed, k) / math.comb(tried, k))
        found.append(PassK(k, math.fsum(every) / cases, 1 - math.fsum(none) / cases, cases))
    return tuple(found)


def within_variance(values: ByCase) -> float | None:
    """The pooled variance between trials of one case. None when no case was repeated."""
    grouped = Grouped.of(values)
    if not (freedom := len(grouped.numbers) - len(grouped)):
        return None
    means = grouped.sums[grouped.owners] / grouped.counts[grouped.owners]
    return float(((grouped.numbers - means) ** 2).sum()) / freedom


def icc(values: ByCase) -> Icc | None:
    """None for fewer than two cases, with no repeats, or when every trial ended alike."""
    grouped = Grouped.of(values)
    if len(grouped) < 2 or (within := within_variance(grouped)) is None:
        return None
    from scipy.special import fdtri

    trials, count = grouped.counts[grouped.counts > 0], len(grouped.numbers)
    mean = math.fsum(grouped.numbers.tolist()) / count
    across, inside = len(grouped) - 1, count - len(grouped)
    square = float((trials * (grouped.means - mean) ** 2).sum()) / across
    if square + within < ROUNDING**2:
        return None
    # The number of trials a case, or with uneven trials the size that stands in for it.
    typical = (count - int((trials**2).sum()) / count) / across

    def correlation(mean_square: float) -> float:
        return max(-1.0, (mean_square - within) / (mean_square + (typical - 1) * within))

    value = correlation(square)
    return Icc(
        value=value,
        low=min(value, correlation(square / float(fdtri(across, inside, 1 - TAIL)))),
        high=max(value, correlation(square * float(fdtri(inside, across, 1 - TAIL)))),
        between=max(0.0, (square - within) / typical),
        within=within,
    )
