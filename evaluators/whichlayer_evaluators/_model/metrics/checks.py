"""The two metrics of each check. A skip counts toward neither, and an error is unknown."""

from functools import lru_cache
from typing import Protocol

from whichlayer_evaluators._model.metrics.metric import UNKNOWN, Metric, MetricReading
from whichlayer_evaluators._model.result import Status

FAILED = "failed."


class _Result(Protocol):
    @property
    def status(self) -> str: ...
    @property
    def score(self) -> float | None: ...


def _score(result: _Result | None) -> float | MetricReading | None:
    if result is None:
        return None
    return UNKNOWN if result.status == Status.ERROR else result.score


def _failure(result: _Result | None) -> float | MetricReading | None:
    if result is None or result.score is None:
        return _score(result)
    return result.status == Status.FAIL


@lru_cache(maxsize=1024)
def score_of(check: str) -> Metric:
    return Metric(check, _score, "score", check=check)


@lru_cache(maxsize=1024)
def failures_of(check: str) -> Metric:
    return Metric(FAILED + check, _failure, "share", less_is_better=True, check=check)
