"""How far a run's means can be trusted. The unit is the case, since its trials are alike."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from statistics import NormalDist, fmean

from whichlayer_evaluators._runs._trial import Trial

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class Spread:
    intervals: Mapping[str, tuple[float, float]]
    """The 95% interval of each rate, and of each check's mean score."""
    icc: float | None
    """ICC(1,1) of passing. None without repeated trials, or when they all ended alike."""
    pass_all: Mapping[int, float]
    """pass^k: the chance that k trials of a case all pass."""
    pass_any: Mapping[int, float]
    """pass@k: the chance that one of k trials passes."""


@dataclass(slots=True)
class _Tally:
    """One case's scores on one metric."""

    count: int = 0
    total: float = 0


def spread_of(trials: Iterable[Trial]) -> Spread:
    tallies: defaultdict[str, defaultdict[str, _Tally]] = defaultdict(lambda: defaultdict(_Tally))
    for trial in trials:
        scores = {name: result.score for name, result in trial.checks.items()}
        for name, value in {**scores, **trial.rates()}.items():
            if value is not None:
                tally = tallies[name][trial.case]
                tally.count += 1
                tally.total += value
    intervals = {name: _interval(cases.values()) for name, cases in tallies.items()}
    passes = tallies["pass_rate"].values()
    none_pass = _all_of_k(passes, lambda case: case.count - case.total)
    return Spread(
        intervals=intervals,
        icc=_icc(passes),
        pass_all=_all_of_k(passes, lambda case: case.total),
        pass_any={k: 1 - chance for k, chance in none_pass.items()},
    )


def _interval(cases: Collection[_Tally]) -> tuple[float, float]:
    """Wilson's interval, with each case as one observation however often it was tried.

    That is on the wide side for scores between 0 and 1, and for trials that disagree.
    """
    count = sum(case.count for case in cases)
    mean = min(1, math.fsum(case.total for case in cases) / count)
    # Kish's effective size: the number of cases, or fewer if some weigh more than others.
    size = count**2 / sum(case.count**2 for case in cases)
    pull = _Z**2 / size
    centre = (mean + pull / 2) / (1 + pull)
    reach = _Z * math.sqrt((mean * (1 - mean) + pull / 4) / size) / (1 + pull)
    return max(0, min(mean, centre - reach)), min(1, max(mean, centre + reach))


def _all_of_k(cases: Collection[_Tally], hits: Callable[[_Tally], float]) -> dict[int, float]:
    """For each k that every case reaches, the chance that k of its trials are all hits."""
    most = min((case.count for case in cases), default=0)
    return {
        k: fmean(math.comb(round(hits(case)), k) / math.comb(case.count, k) for case in cases)
        for k in range(1, most + 1)
    }


def _icc(cases: Collection[_Tally]) -> float | None:
    """By one-way analysis of variance, of values that are 0 or 1."""
    count = sum(case.count for case in cases)
    if len(cases) < 2 or count == len(cases):
        return None
    mean = sum(case.total for case in cases) / count
    between = sum(c.count * (c.total / c.count - mean) ** 2 for c in cases) / (len(cases) - 1)
    within = sum(c.total - c.total**2 / c.count for c in cases) / (count - len(cases))
    typical = (count - sum(case.count**2 for case in cases) / count) / (len(cases) - 1)
    whole = between + (typical - 1) * within
    return (between - within) / whole if whole else None
