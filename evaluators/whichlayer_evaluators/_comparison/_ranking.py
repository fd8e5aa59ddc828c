"""Putting runs in order, and telling which gaps between them are noise."""

from collections.abc import Collection, Sequence
from itertools import combinations
from statistics import fmean

from whichlayer_evaluators._comparison._changes import (
    bounds_of,
    change_in,
    corrected,
    less_is_better,
)
from whichlayer_evaluators._comparison._records import Gap, Standing
from whichlayer_evaluators._runs import Scores
from whichlayer_evaluators._statistics import ByCase, icc, interval

_WITHOUT_ANSWERS = ("ndcg@10", "relevance", "recall")
_PLACES = 12


def default_metric(runs: Sequence[Scores]) -> str:
    """The pass rate, or for runs that only search, the quality of their results."""
    for name in "pass_rate", *_WITHOUT_ANSWERS:
        if all(name in run.metrics for run in runs) and _scored_by_all(runs, name):
            return name
    return "pass_rate"


def rank(runs: Sequence[Scores], metric: str) -> tuple[tuple[Standing, ...], tuple[Gap, ...]]:
    cases, bounds = _scored_by_all(runs, metric), bounds_of(metric, runs[0])
    values = {run.name: _among(run.values(metric), cases) for run in runs}
    sign = 1 if less_is_better(metric) else -1
    standings = sorted(
        (_standing(run, values[run.name], bounds) for run in runs),
        key=lambda each: (sign * round(each.mean or 0, _PLACES), each.outcome_cost or 0),
    )
    couples = list(combinations((each.name for each in standings), 2))
    family = {
        str(index): change_in(metric, values[behind], values[ahead], runs[0], bounds)
        for index, (ahead, behind) in enumerate(couples)
    }
    gaps = (Gap(*couples[int(index)], lead) for index, lead in corrected(family).items())
    return tuple(standings), tuple(gaps)


def _scored_by_all(runs: Sequence[Scores], metric: str) -> set[str]:
    first, *others = (run.values(metric) for run in runs)
    return set(first).intersection(*others)


def _among(values: ByCase, cases: Collection[str]) -> ByCase:
    return {case: trials for case, trials in values.items() if case in cases}


def _standing(run: Scores, values: ByCase, bounds: tuple[float, float]) -> Standing:
    found = interval({case: [fmean(trials)] for case, trials in values.items()}, bounds)
    costs = _among(run.values("outcome_cost"), values).values()
    return Standing(
        name=run.name,
        reference=run.reference,
        cases=len(values),
        mean=found.mean if found else None,
        low=found.low if found else None,
        high=found.high if found else None,
        outcome_cost=fmean(map(fmean, costs)) if costs else None,
        icc=icc(run.values("pass_rate")),
        trials=len(run.trials),
        ungraded=sum(trial.passed is None for trial in run.trials),
    )
