"""Testing the change in each metric, and in each scenario."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

from whichlayer_evaluators._comparison._causes import Graded, split_by_cause
from whichlayer_evaluators._comparison._records import MetricChange, ScenarioChange, Verdict
from whichlayer_evaluators._comparison._shared import costs_of
from whichlayer_evaluators._outcome import PASSING, Bucket
from whichlayer_evaluators._runs import Scores
from whichlayer_evaluators._statistics import ByCase, holm, paired

_ALPHA = 0.05
_OUTCOMES = ("pass_rate", "outcome_cost", "clean_rate", "factuality", "uncertainty")
_FAILING = tuple(str(b) for b in Bucket if b not in PASSING and b is not Bucket.UNGRADED)


def less_is_better(metric: str) -> bool:
    return metric == "outcome_cost" or metric in _FAILING or metric.startswith("cause.")


def bounds_of(metric: str, run: Scores) -> tuple[float, float]:
    if metric != "outcome_cost":
        return 0, 1
    return 0, max(costs_of(run).values()) * max(trial.weight for trial in run.trials)


def change_in(
    metric: str, base: ByCase, new: ByCase, run: Scores, bounds: tuple[float, float] = (0, 1)
) -> MetricChange | None:
    """Its p-value is not yet corrected. `run` gives the metric's layer."""
    if (found := paired(base, new, bounds)) is None:
        return None
    cases = [case for case in base if case in new]
    rose = found.p_higher < found.p_lower
    return MetricChange(
        metric=metric,
        layer=run.layers.get(metric),
        cases=found.cases,
        base=fmean(fmean(base[case]) for case in cases),
        new=fmean(fmean(new[case]) for case in cases),
        change=found.mean,
        low=found.low,
        high=found.high,
        p=min(1.0, 2 * min(found.p_lower, found.p_higher)),
        verdict="worse" if rose == less_is_better(metric) else "better",
    )


def corrected(family: Mapping[str, MetricChange | None], times: int = 1) -> dict[str, MetricChange]:
    """By Holm's method, and for the `times` that such a family is tested."""
    tested = {name: change for name, change in family.items() if change is not None}
    settled = {}
    for name, adjusted in holm({name: change.p for name, change in tested.items()}).items():
        p = min(1.0, adjusted * times)
        verdict: Verdict = tested[name].verdict if p <= _ALPHA else "noise"
        settled[name] = replace(tested[name], p=p, verdict=verdict)
    return settled


def metric_changes(base: Scores, new: Scores, times: int) -> dict[str, MetricChange]:
    """The pass rate is a family of its own, so that more checks cost it no power."""
    used = {trial.bucket for trial in (*base.trials, *new.trials)}
    checks = (name for name in base.layers if name in new.layers)
    family = {
        name: change_in(name, base.values(name), new.values(name), base, bounds_of(name, base))
        for name in (*_OUTCOMES, *checks, *(bucket for bucket in _FAILING if bucket in used))
    }
    primary = {"pass_rate": family.pop("pass_rate")}
    return corrected(primary, times) | corrected(family, times)


def scenario_changes(
    run: Scores, base: Graded, new: Graded, times: int
) -> tuple[ScenarioChange, ...]:
    """A case belongs to the scenario that the base gave it."""
    members: dict[str, list[str]] = {}
    for case, trials in base.items():
        if case in new:
            members.setdefault(trials[0].scenario or "", []).append(case)
    if not any(members):
        return ()

    def passes(graded: Graded, cases: list[str]) -> ByCase:
        return {case: [float(bool(trial.passed)) for trial in graded[case]] for case in cases}

    family = {
        name: change_in("pass_rate", passes(base, cases), passes(new, cases), run)
        for name, cases in members.items()
    }
    found = []
    for name, rate in corrected(family, times).items():
        parts = split_by_cause(base, new, members[name])
        cause = next((part.cause for part in parts if part.pass_rate * rate.change > 0), None)
        found.append(ScenarioChange(name=name or None, pass_rate=rate, cause=cause))
    return tuple(sorted(found, key=lambda each: (each.pass_rate.change, each.name or "")))
