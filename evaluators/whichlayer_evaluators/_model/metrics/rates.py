"""The rates of a run."""

from whichlayer_evaluators._model.metrics.metric import UNKNOWN, Metric, MetricReading
from whichlayer_evaluators._model.outcome import Bucket, passes


def is_clean(*, has_fault: bool, has_error: bool) -> bool | None:
    """A check that errored might have failed, so without a known fault the answer is unknown."""
    return False if has_fault else None if has_error else True


def _pass_rate(bucket: Bucket) -> bool | MetricReading:
    return UNKNOWN if (passed := passes(bucket)) is None else passed


def _clean_rate(bucket: Bucket, errored: tuple[str, ...]) -> bool | MetricReading:
    """It passed, and no check failed."""
    if (passed := passes(bucket)) is None:
        return UNKNOWN
    clean = is_clean(has_fault=not passed or bucket is Bucket.LUCKY, has_error=bool(errored))
    return UNKNOWN if clean is None else clean


def _factuality(bucket: Bucket, should_escalate: bool | None) -> bool | MetricReading | None:
    """The pass rate of the cases that are known to be answerable."""
    return _pass_rate(bucket) if should_escalate is False else None


def _uncertainty(bucket: Bucket, should_escalate: bool | None) -> bool | MetricReading | None:
    """The pass rate of the cases that should be handed off."""
    return _pass_rate(bucket) if should_escalate else None


PASS_RATE = Metric("pass_rate", _pass_rate)
CLEAN_RATE = Metric("clean_rate", _clean_rate)
FACTUALITY = Metric("factuality", _factuality)
UNCERTAINTY = Metric("uncertainty", _uncertainty)
