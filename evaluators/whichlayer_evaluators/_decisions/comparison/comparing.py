"""Comparing runs."""

from collections.abc import Sequence
from dataclasses import replace

from whichlayer_evaluators._decisions.comparison.break_even import SwitchCosts, break_even
from whichlayer_evaluators._decisions.comparison.causes import (
    graded_by_both,
    moved_cases,
    split_by_cause,
)
from whichlayer_evaluators._decisions.comparison.changes import metric_changes, scenario_changes
from whichlayer_evaluators._decisions.comparison.differences import differences, too_many_ungraded
from whichlayer_evaluators._decisions.comparison.ranking import default_metric, rank
from whichlayer_evaluators._decisions.comparison.records import Pair
from whichlayer_evaluators._decisions.comparison.result import Comparison
from whichlayer_evaluators._decisions.comparison.shared import on_shared_checks
from whichlayer_evaluators._decisions.pairing import lined_up, only_cases, shared_cases
from whichlayer_evaluators._model import InputError, listed
from whichlayer_evaluators._runs.scores import Scores

_MOST_RUNS = 50


def compare(
    base: Scores,
    new: Scores,
    *more: Scores,
    stakes: SwitchCosts | None = None,
    rank_by: str | None = None,
) -> Comparison:
    """Set each later run against `base`, on the cases and checks that all share, and rank them."""
    given = lined_up(_named_apart([base, new, *more]))
    if len(given) > _MOST_RUNS:
        raise InputError(f"at most {_MOST_RUNS} runs can be compared at once, not {len(given)}.")
    common = _asked_by_all(given)
    runs = on_shared_checks([only_cases(run, common) for run in given])
    ranked_by = rank_by or default_metric(runs)
    ranking, gaps = rank(runs, ranked_by)
    if rank_by and not gaps:
        raise InputError(f"no case has a score for '{rank_by}' in every run. Rank by another.")
    return Comparison(
        differences=(*differences(given, common), *filter(None, map(too_many_ungraded, runs))),
        pairs=tuple(_pair(runs[0], run, len(runs) - 1, stakes) for run in runs[1:]),
        ranked_by=ranked_by,
        ranking=ranking,
        gaps=gaps,
    )


def _named_apart(runs: Sequence[Scores]) -> list[Scores]:
    """Last night's report and tonight's run often have one name."""
    names = [run.name for run in runs]
    if len(set(names)) == len(names):
        return list(runs)
    marks = ["base", "new"] if len(runs) == 2 else [str(n + 1) for n in range(len(runs))]
    return [replace(r, name=f"{r.name} ({mark})") for r, mark in zip(runs, marks, strict=True)]


def _asked_by_all(runs: Sequence[Scores]) -> set[str]:
    if common := shared_cases(runs):
        return common
    if empty := [run.name for run in runs if not run.trials]:
        raise InputError(f"there are no trials to compare in {listed(empty)}.")
    raise InputError(
        f"{listed(run.name for run in runs)} have no case in common. Cases are paired by id and"
        " question, so make the runs from one golden set."
    )


def _pair(base: Scores, new: Scores, times: int, stakes: SwitchCosts | None) -> Pair:
    before, after = graded_by_both(base.card, new.card)
    metrics = metric_changes(base, new, times)
    rate = metrics.get("pass_rate")
    finished = base.finished and new.finished
    return Pair(
        base=base.name,
        new=new.name,
        verdict=rate.verdict if rate and finished else "cannot tell",
        metrics=metrics,
        causes=split_by_cause(before, after),
        regressed=moved_cases(before, after, rising=False),
        improved=moved_cases(before, after, rising=True),
        scenarios=scenario_changes((base, new), before, after, times),
        break_even=break_even(rate, stakes)
        if rate and stakes and finished and not rate.is_wide
        else None,
    )
