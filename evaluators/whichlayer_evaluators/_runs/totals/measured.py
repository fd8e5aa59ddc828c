"""What a run's checks measured, and what they left open."""

from whichlayer_evaluators._model import Bucket
from whichlayer_evaluators._runs.totals.summary import CheckTotal, Summary

_RANKINGS = ("precision", "mrr", "ndcg", "average_precision")
_BEST_FIRST = (
    *("correct", "escalated", "lucky", "partial", "missed", "unsupported"),
    *("wrong", "guessed", "crashed", "violated", "ungraded"),
)


def best_first(summary: Summary) -> list[Bucket]:
    """The buckets that have a trial."""
    return sorted(summary.buckets, key=_BEST_FIRST.index)


def is_ranking(check: str) -> bool:
    """Whether it measures the order of the hits. Such a check fails only under a threshold."""
    measure, at, _ = check.partition("@")
    return measure in _RANKINGS or (measure == "recall" and bool(at))


def was_measured(check: CheckTotal, summary: Summary) -> bool:
    """False for a check that skipped every trial with something in it."""
    return bool(check.scored) or check.errors > summary.missing


def people_could_grade(summary: Summary) -> bool:
    """Whether some answer that was recorded is ungraded for want of a verdict on correctness."""
    check = summary.checks.get("correctness")
    if check is None or summary.rates["pass_rate"].ungraded <= summary.missing:
        return False
    return check.errors > summary.missing or check.needs == "a judge"
