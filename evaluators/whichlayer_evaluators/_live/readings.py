"""A live trace as metrics read it."""

from collections.abc import Callable, Iterable, Mapping
from operator import attrgetter
from typing import Any

from whichlayer_evaluators._model import Status
from whichlayer_evaluators._model.metrics import LIVE_FIELDS, Metric, MetricReading

_FIELDS: Mapping[str, Callable[[Any], object]] = {
    **{name: attrgetter(name) for name in LIVE_FIELDS},
    "cause": attrgetter("layer"),
    "graded": lambda score: score.failed is not None,
    "errored": lambda score: tuple(n for n, c in score.checks.items() if c.status == Status.ERROR),
}


def reading_of(metric: Metric, score: Any) -> MetricReading | None:
    """`score` is a `LiveScore`, or a row of the store with as much of one as the metric reads."""
    if metric.check is not None:
        return metric.of(score)
    return metric.reading(*[_FIELDS[name](score) for name in metric.fields])


def count_of(metric: Metric, scores: Iterable[tuple[Any, int]]) -> tuple[int, int]:
    """For a share: the traces that count toward it, and those of which that is known.

    Each score comes with the number of traces that it stands for.
    """
    count = known = 0
    for score, traces in scores:
        if (reading := reading_of(metric, score)) and reading.value is not None:
            count, known = count + int(reading.value) * traces, known + traces
    return count, known
