"""The share of trials in a bucket or with a cause, and what outcomes cost."""

from collections.abc import Collection
from functools import lru_cache

from whichlayer_evaluators._model.metrics.metric import UNKNOWN, Metric, MetricReading
from whichlayer_evaluators._model.outcome import Bucket, Cause, passes

OUTCOME_COST = "outcome_cost"
_OF_THE_ANSWER = frozenset({"correctness", "faithfulness"})


def share_in(wanted: Bucket) -> Metric:
    """Of all trials. The ungraded have a bucket of their own, which says how many they are."""

    def function(
        bucket: Bucket, should_escalate: bool | None, errored: tuple[str, ...]
    ) -> MetricReading:
        value = float(bucket is wanted)
        if wanted is Bucket.UNGRADED:
            return MetricReading(value, value, value)
        possible = _possible_buckets(bucket, should_escalate, errored)
        return MetricReading(value, float(possible == {wanted}), float(wanted in possible))

    return Metric(str(wanted), function, "share", less_is_better=passes(wanted) is False)


def share_caused_by(wanted: Cause) -> Metric:
    def function(cause: str | None, graded: bool) -> bool | MetricReading:
        return cause == wanted or (False if graded else UNKNOWN)

    return Metric(f"cause.{wanted}", function, "share", less_is_better=True)


@lru_cache(maxsize=16)
def outcome_cost_at(prices: tuple[tuple[Bucket, float], ...]) -> Metric:
    """`prices` has each bucket's cost, before a case's weight."""
    price_of = dict(prices)

    def function(
        outcome_cost: float | None,
        bucket: Bucket,
        weight: float,
        should_escalate: bool | None,
        errored: tuple[str, ...],
    ) -> float | MetricReading | None:
        if outcome_cost is not None or bucket is not Bucket.UNGRADED:
            return outcome_cost
        possible = _possible_buckets(bucket, should_escalate, errored)
        costs = [price_of[each] * weight for each in possible]
        return MetricReading(None, min(costs), max(costs))

    return Metric(OUTCOME_COST, function, "cost", less_is_better=True)


def _possible_buckets(
    bucket: Bucket, should_escalate: bool | None, errored: Collection[str]
) -> set[Bucket]:
    """Where the trial might be, had it been graded and had no check errored."""
    if bucket is Bucket.CORRECT and errored:
        return {Bucket.CORRECT, Bucket.LUCKY}
    if bucket is not Bucket.UNGRADED:
        return {bucket}
    if not _OF_THE_ANSWER.issuperset(errored):
        return set(Bucket) - {Bucket.UNGRADED}
    possible = {Bucket.WRONG, Bucket.PARTIAL, Bucket.LUCKY, Bucket.CORRECT}
    if "faithfulness" in errored:
        possible.add(Bucket.UNSUPPORTED)
    if should_escalate is not False:
        possible.add(Bucket.ESCALATED)
    if should_escalate is None:
        possible.add(Bucket.MISSED)
    return possible
