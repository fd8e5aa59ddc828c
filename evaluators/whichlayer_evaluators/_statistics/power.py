"""What size of change in the pass rate a golden set can detect."""

import math
from dataclasses import dataclass
from statistics import NormalDist, fmean, harmonic_mean

from whichlayer_evaluators._statistics.grouped import ByCase
from whichlayer_evaluators._statistics.intervals import TAIL
from whichlayer_evaluators._statistics.repeats import within_variance

_POWER = 0.8
_Z_SQUARED = (NormalDist().inv_cdf(1 - TAIL) + NormalDist().inv_cdf(_POWER)) ** 2
_LARGEST_GOAL = 0.2
_TOO_FEW = 5
"""So many cases cannot show a change, even if all of them break: 1/32 is above the level."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Detectable:
    """Changes, as shares, that the paired test finds 4 times in 5. None if it could find none."""

    change: float | None
    """When it is spread over the cases."""
    whole_cases: float | None
    """When a few cases go from always passing to always failing."""
    smaller: float
    """A goal: half of `change`, and at most 20 points."""
    cases_needed: int
    """For the goal, with as many trials a case as now."""
    trials_needed: int | None
    """For the goal, with as many cases as now. None when they are too few for any number."""
    noise_measured: bool
    """False with no repeats. All variation is then taken for noise, so the sizes are cautious."""


def detectable(passes: ByCase) -> Detectable | None:
    """From one run's values of 0 and 1, for a comparison with another run of its shape.

    A change d is found when cases * d² reaches z² times the mean square of a case's difference.
    That is (2 * noise + d) / trials if d is spread out, and 2 * noise / trials + d if not.
    """
    scored = [trials for trials in passes.values() if trials]
    if not scored:
        return None
    cases, trials = len(scored), float(harmonic_mean([len(each) for each in scored]))
    within = within_variance(passes)
    rate = fmean(map(fmean, scored))
    noise = rate * (1 - rate) if within is None else within
    useful = cases - _TOO_FEW

    def solved(slope: float, size: int) -> float:
        if size <= 0:
            return math.inf
        half = _Z_SQUARED / size * slope / 2
        return half + math.sqrt(half**2 + _Z_SQUARED / size * 2 * noise / trials)

    change = solved(1 / trials, useful)
    whole_cases = max(change, solved(1, cases))
    smaller = min(change / 2, _LARGEST_GOAL)
    all_trials = _Z_SQUARED * (2 * noise + smaller) / smaller**2
    return Detectable(
        change=change if change <= 1 else None,
        whole_cases=whole_cases if whole_cases <= 1 else None,
        smaller=smaller,
        cases_needed=_rounded_up(all_trials / trials) + _TOO_FEW,
        trials_needed=_rounded_up(all_trials / useful) if useful > 0 else None,
        noise_measured=within is not None,
    )


def _rounded_up(count: float) -> int:
    return math.ceil(round(count, 6))
