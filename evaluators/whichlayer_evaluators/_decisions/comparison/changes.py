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
from whichlayer_evaluators._model import PASSING, Bucket
from whichlayer_evaluators._runs.scores import Scorecard, Scores
from whichlayer_evaluators._statistics import Grouped, holm, paired

_OUTCOMES = ("pass_rate", "outcome_cost", "clean_rate", "factuality", "uncertainty")
_FAILING = tuple(str(b) for b in Bucket if b not in PASSING and b is not Bucket.UNGRADED)


def less_is_better(metric: str) -> bool:
    return metric == "outcome_cost" or metric in _FAILING or metric.startswith("cause.")


def bounds_of(metric: str, run: Scores) -> tuple[float, float]:
    if metric != "outcome_cost":
        return 0, 1
    return 0, max(run.costs.values()) * max(run.card.weight.used())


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
        verdict="worse" if rose == less_is_better(metric) else "better",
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
    family = {
        name: change_in(name, base.values(name), new.values(name), base, bounds_of(name, base))
        for name in (*_OUTCOMES, *checks, *(bucket for bucket in _FAILING if bucket in used))
    }
    primary = {"pass_rate": family.pop("pass_rate")}
    changes = corrected(primary, times) | corrected(family, times)
    changes = {name: with_ranges(change, base, new) for name, change in changes.items()}
    # The cost leaves out the same ungraded trials as the pass rate.
    if "outcome_cost" in changes and changes["pass_rate"].verdict == "cannot tell":
        changes["outcome_cost"] = replace(changes["outcome_cost"], verdict="cannot tell")
    return changes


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
        name: change_in("pass_rate", _passes(before), _passes(after), runs[0])
        for name, (before, after) in members.items()
    }
    found = []
    for name, rate in corrected(family, times).items():
        parts = split_by_cause(*members[name])
        cause = next((part.cause for part in parts if part.pass_rate * rate.change > 0), None)
        ranged = with_ranges(rate, *runs, cases[name])
        found.append(ScenarioChange(name=name or None, pass_rate=ranged, cause=cause))
    return tuple(sorted(found, key=lambda each: (each.pass_rate.change, each.name or "")))


def _passes(card: Scorecard) -> Grouped:
    return card.by_case(card.passed, card.graded)
