"""Putting runs in order, and telling which gaps between them are noise."""

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING

from whichlayer_evaluators._decisions.comparison.changes import (
    bounds_of,
    change_in,
    corrected,
)
from whichlayer_evaluators._decisions.comparison.ranges import range_of
from whichlayer_evaluators._decisions.comparison.records import RunGap, Standing
from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._statistics import Grouped, icc, interval

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_WITHOUT_ANSWERS = ("ndcg@10", "relevance", "recall")
_PLACES = 12


def default_metric(runs: Sequence[Scores]) -> str:
    """The pass rate, or for runs that only search, the quality of their results."""
    for name in "pass_rate", *_WITHOUT_ANSWERS:
        if all(name in run.metrics for run in runs) and _scored_by_all(runs, name).any():
            return name
    return "pass_rate"


def rank(runs: Sequence[Scores], metric: str) -> tuple[tuple[Standing, ...], tuple[RunGap, ...]]:
    """The runs are lined up."""
    if runs[0].metric(metric).kind == "amount":
        raise InputError(f"runs are ranked by a rate, a check or the outcome cost, not '{metric}'.")
    cases, bounds = _scored_by_all(runs, metric), bounds_of(metric, runs[0])
    values = {run.name: run.values(metric).among(cases) for run in runs}
    sign = 1 if runs[0].metric(metric).less_is_better else -1
    standings = sorted(
        (_standing(run, metric, values[run.name], bounds) for run in runs),
        key=lambda each: (sign * round(each.mean or 0, _PLACES), each.outcome_cost or 0),
    )
    couples = list(combinations((each.name for each in standings), 2))
    family = {
        str(index): change_in(metric, values[behind], values[ahead], runs[0], bounds)
        for index, (ahead, behind) in enumerate(couples)
    }
    gaps = (RunGap(*couples[int(index)], lead) for index, lead in corrected(family).items())
    return tuple(standings), tuple(gaps)


def _scored_by_all(runs: Sequence[Scores], metric: str) -> "NDArray[np.bool_]":
    import numpy as np

    fewest: NDArray[np.intp] = np.min([run.values(metric).counts for run in runs], axis=0)
    return fewest > 0


def _standing(run: Scores, metric: str, values: Grouped, bounds: tuple[float, float]) -> Standing:
    scored = values.counts > 0
    found = interval(Grouped(values.cases, scored.nonzero()[0], values.means), bounds)
    costs = run.values("outcome_cost").among(scored)
    return Standing(
        name=run.name,
        reference=run.reference,
        cases=len(values),
        mean=found.mean if found else None,
        low=found.low if found else None,
        high=found.high if found else None,
        range=range_of(run, metric),
        outcome_cost=costs.mean_of_cases if costs else None,
        icc=icc(run.values("pass_rate")),
        trials=len(run.trials),
        ungraded=int((~run.card.graded).sum()),
    )
