"""Testing the change in each metric, and in each scenario."""

from collections.abc import Mapping
from dataclasses import replace

from whichlayer_evaluators._decisions.comparison.causes import split_by_cause
from whichlayer_evaluators._decisions.comparison.ranges import ALPHA, with_ranges
from whichlayer_evaluators._decisions.comparison.records import (
    Direction,
    MetricChange,
    ScenarioChange,
)
from whichlayer_evaluators._model import Bucket, passes
from whichlayer_evaluators._model.metrics import OUTCOME_COST, PASS_RATE, rates
from whichlayer_evaluators._runs.scorecards import Scorecard
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._statistics import Grouped, holm, paired


def bounds_of(metric: str, run: Scores) -> tuple[float, float]:
    return 0, run.card.highest_cost(run.costs) if metric == OUTCOME_COST else 1


def change_in(
    metric: str, base: Grouped, new: Grouped, run: Scores, bounds: tuple[float, float] = (0, 1)
) -> MetricChange | None:
    """Its p-value is not yet corrected. `run` gives the metric's layer."""
    base, new = base.shared_with(new)
    if (found := paired(base, new, bounds)) is None:
        return None
    rose = found.p_higher < found.p_lower
    return MetricChange(
        metric=metric,
        layer=run.layers.get(metric),
        cases=found.cases,
        base=base.mean_of_cases,
        new=new.mean_of_cases,
        change=found.mean,
        low=found.low,
        high=found.high,
        p=min(1.0, 2 * min(found.p_lower, found.p_higher)),
        verdict="worse" if rose == run.metric(metric).less_is_better else "better",
    )


def corrected(family: Mapping[str, MetricChange | None], times: int = 1) -> dict[str, MetricChange]:
    """By Holm's method, and for the `times` that such a family is tested."""
    tested = {name: change for name, change in family.items() if change is not None}
    settled = {}
    for name, adjusted in holm({name: change.p for name, change in tested.items()}).items():
        p = min(1.0, adjusted * times)
        verdict: Direction = tested[name].verdict if p <= ALPHA else "noise"
        settled[name] = replace(tested[name], p=p, verdict=verdict)
    return settled


def metric_changes(base: Scores, new: Scores, times: int) -> dict[str, MetricChange]:
    """The pass rate is a family of its own, so that more checks cost it no power."""
    used = {*base.card.bucket.used(), *new.card.bucket.used()}
    checks = (name for name in base.layers if name in new.layers)
    failing = (str(bucket) for bucket in Bucket if bucket in used and passes(bucket) is False)
    family = {
        name: change_in(name, base.values(name), new.values(name), base, bounds_of(name, base))
        for name in (OUTCOME_COST, *(rate.name for rate in rates()), *checks, *failing)
    }
    primary = {"pass_rate": family.pop("pass_rate")}
    changes = corrected(primary, times) | corrected(family, times)
    changes = {name: with_ranges(change, base, new) for name, change in changes.items()}
    if "pass_rate" in changes and changes["pass_rate"].verdict == "cannot tell":
        # The same ungraded trials could add to the cost, or to a bucket.
        for name in filter(lambda name: _is_open(name, base, new), list(changes)):
            changes[name] = replace(changes[name], verdict="cannot tell")
    return changes


def _is_open(name: str, *runs: Scores) -> bool:
    metric = runs[0].metric(name)
    if metric.kind == "rate" or not metric.needs_grades:
        return False
    return any(each and each.is_open for run in runs for each in run.card.readings(metric).used())


def scenario_changes(
    runs: tuple[Scores, Scores], base: Scorecard, new: Scorecard, times: int
) -> tuple[ScenarioChange, ...]:
    """The cards hold what both runs graded. A case is in the scenario that the base gave it."""
    import numpy as np

    if not any(base.scenario.used()):
        return ()
    scenario_of = np.zeros(len(base.case.values), np.intp)
    scenario_of[runs[0].card.case.codes] = runs[0].card.scenario.codes
    cases = {name or "": scenario_of == code for code, name in enumerate(base.scenario.values)}
    members = {
        name: [card.only(own[card.case.codes]) for card in (base, new)]
        for name, own in cases.items()
    }
    family = {
        name: change_in("pass_rate", before.values(PASS_RATE), after.values(PASS_RATE), runs[0])
        for name, (before, after) in members.items()
    }
    found = []
    for name, rate in corrected(family, times).items():
        parts = split_by_cause(*members[name])
        cause = next((part.cause for part in parts if part.pass_rate * rate.change > 0), None)
        ranged = with_ranges(rate, *runs, cases[name])
        found.append(ScenarioChange(name=name or None, pass_rate=ranged, cause=cause))
    return tuple(sorted(found, key=lambda each: (each.pass_rate.change, each.name or "")))
