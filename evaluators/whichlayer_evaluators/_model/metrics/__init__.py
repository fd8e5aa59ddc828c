"""Each metric, defined once, for summaries, comparisons, gates and live traffic."""

from whichlayer_evaluators._model.metrics.amounts import P95
from whichlayer_evaluators._model.metrics.catalogue import (
    is_amount,
    live_metrics,
    rates,
    run_metrics,
)
from whichlayer_evaluators._model.metrics.checks import FAILED, score_of
from whichlayer_evaluators._model.metrics.metric import (
    LIVE_FIELDS,
    UNKNOWN,
    Metric,
    MetricReading,
    mean_of,
)
from whichlayer_evaluators._model.metrics.outcomes import OUTCOME_COST
from whichlayer_evaluators._model.metrics.rates import PASS_RATE, is_clean

__all__ = [
    "FAILED",
    "LIVE_FIELDS",
    "OUTCOME_COST",
    "P95",
    "PASS_RATE",
    "UNKNOWN",
    "Metric",
    "MetricReading",
    "is_amount",
    "is_clean",
    "live_metrics",
    "mean_of",
    "rates",
    "run_metrics",
    "score_of",
]
