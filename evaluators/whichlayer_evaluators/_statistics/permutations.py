"""Permutation tests of a sum of differences. Each gives the p-values for lower and for higher.

Differences are counted in whole steps, so the sum's distribution comes from a convolution and
not from random draws. The rounding treats every permutation alike, and so keeps the level.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_Chances = tuple[tuple[int, float], ...]
"""The values that one case's difference might have had, each with its chance."""
_Terms = frozenset[tuple[_Chances, int]]
"""Each distribution, with the number of cases that have it."""

_STEPS = 60  # Steps to the largest difference. Passes out of up to six trials lose nothing.
_SMALLEST_P = 1e-12  # The Fourier transform's rounding lies below this.


def by_swapping(differences: Sequence[float]) -> tuple[float, float]:
    """If nothing changed, each case's two results might as well have been swapped."""
    if not differences:
        return 1.0, 1.0
    counts = Counter(differences)
    largest = max(map(abs, counts))
    sizes: Counter[int] = Counter()
    observed = 0
    for difference, count in counts.items():
        steps = round(difference / largest * _STEPS)
        sizes[abs(steps)] += count
        observed += steps * count
    unit = math.gcd(*sizes)
    terms = ((_either_sign(size // unit), count) for size, count in sizes.items())
    return _tails(frozenset(terms), observed // unit)


def by_dealing(pairs: Sequence[tuple[Sequence[float], Sequence[float]]]) -> tuple[float, float]:
    """If nothing changed, each case's trials might as well have been dealt to either run."""
    widest = max(max(*old, *new) - min(*old, *new) for old, new in pairs)
    if not widest:
        return 1.0, 1.0
    terms: Counter[_Chances] = Counter()
    observed = 0
    for old, new in pairs:
        least = min(*old, *new)
        steps = [round((value - least) / widest * _STEPS) for value in (*old, *new)]
        observed += _difference(sum(steps[len(old) :]), sum(steps), len(old), len(new))
        terms[_deals(tuple(sorted(steps)), len(new))] += 1
    return _tails(frozenset(terms.items()), observed)


def _either_sign(size: int) -> _Chances:
    return (-size, 0.5), (size, 0.5)


def _difference(dealt: int, total: int, old: int, new: int) -> int:
    return round(dealt / new - (total - dealt) / old)


@lru_cache(maxsize=1024)
def _deals(steps: tuple[int, ...], new: int) -> _Chances:
    """The differences that come of dealing `new` of these values to the new run."""
    import numpy as np

    total, old = sum(steps), len(steps) - new
    unit = math.gcd(*steps) or 1
    # chances[k, s]: that k of the values so far went to the new run, with the sum s.
    chances = np.zeros((new + 1, total // unit + 1))
    chances[0, 0] = 1
    wanted = np.arange(new, -1, -1)[:, None]
    for index, value in enumerate(step // unit for step in steps):
        taken = chances * (wanted / (len(steps) - index))
        chances -= taken
        chances[1:, value:] += taken[:-1, : chances.shape[1] - value]
    return tuple(
        (_difference(dealt * unit, total, old, new), chance)
        for dealt, chance in enumerate(chances[new].tolist())
        if chance > 0
    )


def _tails(terms: _Terms, observed: int) -> tuple[float, float]:
    start, chances = _sum_of(terms)
    place = observed - start
    lower, higher = chances[: max(0, place + 1)].sum(), chances[max(0, place) :].sum()
    return _tidied(float(lower)), _tidied(float(higher))


def _tidied(p_value: float) -> float:
    return min(1.0, max(_SMALLEST_P, round(p_value, 13)))


@lru_cache(maxsize=256)
def _sum_of(terms: _Terms) -> tuple[int, "NDArray[np.float64]"]:
    """A first value of the sum, and the chances of it and of each next one."""
    import numpy as np

    # By Hoeffding's inequality, the chance of a sum further than this from its mean is under
    # 1e-13. So the work grows with the root of the number of cases.
    reach = 4 * math.sqrt(sum(count * _width(chances) ** 2 for chances, count in terms))
    size = 1 << (2 * math.ceil(reach) + 2).bit_length()
    mean = math.fsum(count * value * chance for each, count in terms for value, chance in each)
    spectrum = np.ones(size // 2 + 1, dtype=complex)
    for chances, count in terms:
        one = np.zeros(size)
        for value, chance in chances:
            one[value % size] += chance
        spectrum *= np.fft.rfft(one) ** count
    start = round(mean) - size // 2
    return start, np.fft.irfft(spectrum, size).take(np.arange(start, start + size) % size)


def _width(chances: Iterable[tuple[int, float]]) -> int:
    values = [value for value, _ in chances]
    return max(values) - min(values)
