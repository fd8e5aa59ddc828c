"""Every metric, by name. To add one, write a file beside this and list its `Metric` here."""

from collections.abc import Collection, Mapping

from whichlayer_evaluators._model.metrics.amounts import AMOUNTS, P95, p95_of
from whichlayer_evaluators._model.metrics.checks import failures_of, score_of
from whichlayer_evaluators._model.metrics.metric import LIVE_FIELDS, TRIAL_FIELDS, Metric
from whichlayer_evaluators._model.metrics.outcomes import outcome_cost_at, share_caused_by, share_in
from whichlayer_evaluators._model.metrics.rates import (
    CLEAN_RATE,
    FACTUALITY,
    PASS_RATE,
    UNCERTAINTY,
)
from whichlayer_evaluators._model.metrics.traffic import TRAFFIC_SHARES
from whichlayer_evaluators._model.outcome import CAUSES, DEFAULT_COSTS, Bucket

METRICS = [
    PASS_RATE,
    CLEAN_RATE,
    FACTUALITY,
    UNCERTAINTY,
    *map(share_in, Bucket),
    *TRAFFIC_SHARES,
    *map(share_caused_by, CAUSES),
    *AMOUNTS,
]


def rates() -> list[Metric]:
    """Those of a run, the pass rate first."""
    return [m for m in METRICS if m.kind == "rate" and TRIAL_FIELDS.issuperset(m.fields)]


def run_metrics(
    checks: Collection[str] = (), costs: Mapping[Bucket, float] = DEFAULT_COSTS
) -> dict[str, Metric]:
    """Those of a run with these checks, and these costs of buckets."""
    own = [each for each in METRICS if TRIAL_FIELDS.issuperset(each.fields)]
    percentiles = [p95_of(each) for each in own if each.kind == "amount"]
    cost = outcome_cost_at(tuple({**DEFAULT_COSTS, **costs}.items()))
    return _named([*own, cost, *percentiles], checks)


def live_metrics(checks: Collection[str] = ()) -> dict[str, Metric]:
    """Those of live traffic. An alert's test needs values from 0 to 1, so there is no amount."""
    own = [m for m in METRICS if m.kind != "amount" and LIVE_FIELDS.issuperset(m.fields)]
    return _named(own, checks)


def is_amount(name: str) -> bool:
    return any(each.kind == "amount" and each.name == name.removeprefix(P95) for each in METRICS)


def _named(metrics: list[Metric], checks: Collection[str]) -> dict[str, Metric]:
    """A user's check keeps its name, even if another metric has it."""
    every = *metrics, *map(failures_of, checks), *map(score_of, checks)
    return {metric.name: metric for metric in every}
