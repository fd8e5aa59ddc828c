"""The figures of a summary, from a scorecard."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import asdict

from whichlayer_evaluators._model import CAUSES, Bucket
from whichlayer_evaluators._model.metrics import OUTCOME_COST, PASS_RATE, Metric, run_metrics
from whichlayer_evaluators._runs.scorecards import Scorecard
from whichlayer_evaluators._runs.totals.summary import (
    Amount,
    BucketTotal,
    CauseTotal,
    Example,
    OutcomeCost,
    Rate,
    ScenarioTotal,
)
from whichlayer_evaluators._statistics import Grouped, interval


def rate_of(card: Scorecard, metric: Metric) -> Rate:
    values = card.values(metric)
    passed, graded = int(values.numbers.sum()), len(values.numbers)
    low, high = limits_of(values)
    return Rate(
        mean=passed / graded if graded else None,
        low=low,
        high=high,
        passed=passed,
        graded=graded,
        ungraded=int(card.readings(metric).where(bool).sum()) - graded,
    )


def amount_of(values: Grouped) -> Amount:
    if not (numbers := values.numbers.tolist()):
        return Amount(count=0, total=None, mean=None, median=None)
    return Amount(
        count=len(numbers),
        total=math.fsum(numbers),
        # Exact, so that scores which all equal a threshold have a mean that meets it.
        mean=statistics.mean(numbers),
        median=statistics.median(numbers),
    )


def limits_of(values: Grouped, most: float = 1) -> tuple[float, float] | tuple[None, None]:
    """The 95% interval of the mean, for values from 0 to `most`."""
    found = interval(values, (0, most))
    return (None, None) if found is None else (found.low, found.high)


def outcome_cost_of(card: Scorecard, costs: Mapping[Bucket, float]) -> OutcomeCost:
    values = card.values(run_metrics((), costs)[OUTCOME_COST])
    low, high = limits_of(values, card.highest_cost(costs))
    return OutcomeCost(**asdict(amount_of(values)), low=low, high=high)


def buckets_of(card: Scorecard) -> dict[Bucket, BucketTotal]:
    counts = card.bucket.counts()
    return {
        bucket: BucketTotal(trials=counts[bucket], share=counts[bucket] / len(card))
        for bucket in Bucket
        if counts[bucket]
    }


def causes_of(card: Scorecard) -> list[CauseTotal]:
    """The costliest first. Between two that cost the same, the one further upstream."""
    whole, totals = math.fsum(card.costs.tolist()), []
    for cause in sorted(filter(None, card.cause.used()), key=CAUSES.index):
        rows = card.cause.equals(cause).nonzero()[0]
        cost = math.fsum(card.costs[rows].tolist())
        worst = int(rows[card.costs[rows].argmax()])
        example = Example(
            card.case[worst], card.trial[worst], card.question[worst], card.reason[worst]
        )
        share = cost / whole if whole else None
        totals.append(
            CauseTotal(
                cause=cause,
                trials=len(rows),
                outcome_cost=cost,
                share_of_cost=share,
                example=example,
            )
        )
    return sorted(totals, key=lambda total: (-total.outcome_cost, -total.trials))


def scenarios_of(card: Scorecard, costs: Mapping[Bucket, float]) -> tuple[ScenarioTotal, ...]:
    if set(card.scenario.used()) <= {None}:
        return ()
    totals = (
        ScenarioTotal(
            name=name,
            trials=len(own),
            pass_rate=rate_of(own, PASS_RATE),
            outcome_cost=(cost := outcome_cost_of(own, costs)).mean,
            outcome_cost_low=cost.low,
            outcome_cost_high=cost.high,
            cause=next((total.cause for total in causes_of(own)), None),
        )
        for name, own in card.by_scenario()
    )
    return tuple(sorted(totals, key=lambda total: (-(total.outcome_cost or 0), total.name or "")))
