"""95% intervals for the mean of bounded values."""

import math
from dataclasses import dataclass

from whichlayer_evaluators._statistics.grouped import ByCase, Grouped

TAIL = 0.025
ROUNDING = 1e-12
"""A difference this small is an accident of floating point."""


@dataclass(frozen=True, slots=True)
class Interval:
    mean: float
    low: float
    high: float


def interval(values: ByCase, bounds: tuple[float, float] = (0, 1)) -> Interval | None:
    """The mean over all trials, with an interval in which each case is one observation.

    `bounds` are the least and most that a value could be. They stretch to hold those given.
    """
    grouped = Grouped.of(values)
    if not grouped:
        return None
    trials, means = grouped.counts[grouped.counts > 0], grouped.means
    seen = float(means.min()), float(means.max())
    count, squares = int(trials.sum()), int((trials**2).sum())
    mean = math.fsum(grouped.numbers.tolist()) / count
    variance = float(((trials * (means - mean)) ** 2).sum()) / squares
    # Kish's effective size: the number of cases, or fewer if some weigh more than others.
    return around(mean, variance, count**2 / squares, seen, bounds)


def around(
    mean: float,
    variance: float,
    size: float,
    seen: tuple[float, float],
    bounds: tuple[float, float],
    tail: float = TAIL,
) -> Interval:
    """The interval for `size` observations, of which `seen` are the least and the most."""
    least, most = seen
    mean = min(max(mean, least), most)
    floor, ceiling = min(bounds[0], least), max(bounds[1], most)
    low = floor + _lower_limit(mean - floor, variance, size, most - floor, tail)
    high = ceiling - _lower_limit(ceiling - mean, variance, size, ceiling - least, tail)
    return Interval(mean, min(low, mean), max(high, mean))


def _lower_limit(mean: float, variance: float, size: float, top: float, tail: float) -> float:
    """For observations from 0 to `top`: a Bayesian bootstrap with one more of them, at 0.

    That one stands for the bad case that a small set happens to lack. The bootstrap's quantile
    is read from the beta distribution with its mean and variance, so nothing is drawn. For
    values that are all 0 or 1 this is exactly Clopper and Pearson's limit.
    """
    from scipy.special import betaincinv

    if mean <= ROUNDING * max(top, 1):
        return 0.0
    share = mean / top
    spread = min(variance / top / top, share * (1 - share))
    kept = size / (size + 1)
    centre = share * kept
    scatter = kept * (spread + share**2 / (size + 1)) / (size + 2)
    weight = centre * (1 - centre) / scatter - 1
    return top * float(betaincinv(centre * weight, (1 - centre) * weight, tail))
