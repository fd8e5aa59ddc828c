"""The least and the most that a rate, a share or the cost could be, were every trial graded."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from whichlayer_evaluators._model import RATES, UNBOUNDED, Bucket, Status
from whichlayer_evaluators._runs.scores import TrialScores

_OF_THE_ANSWER = frozenset({"correctness", "faithfulness"})


class Ends(NamedTuple):
    """Of one trial's value. They are equal if it is known."""

    low: float
    high: float


def ends_of(
    metric: str, trials: Sequence[TrialScores], costs: Mapping[Bucket, float]
) -> list[Ends]:
    """One for each of these trials. The metric is no check."""
    return [
        _open_ends(metric, trial, costs) if trial.passed is None else _known(metric, trial)
        for trial in trials
    ]


def counts_toward(metric: str, trial: TrialScores) -> bool:
    if metric in ("factuality", "uncertainty"):
        return trial.should_escalate is (metric == "uncertainty")
    return True


def _known(metric: str, trial: TrialScores) -> Ends:
    value: float
    if metric == UNBOUNDED:
        value = trial.outcome_cost or 0
    elif metric in RATES:
        value = bool(trial.passed) and (metric != "clean_rate" or trial.bucket is not Bucket.LUCKY)
    else:
        value = metric in (trial.bucket, f"cause.{trial.cause}")
    return Ends(value, value)


def _open_ends(metric: str, trial: TrialScores, costs: Mapping[Bucket, float]) -> Ends:
    if metric == UNBOUNDED:
        possible = [costs[bucket] * trial.weight for bucket in _possible_buckets(trial)]
        return Ends(min(possible), max(possible))
    if metric in (trial.bucket, f"cause.{trial.cause}"):
        return Ends(1, 1)
    if metric in RATES or metric.startswith("cause."):
        return Ends(0, 1)
    return Ends(0, Bucket(metric) in _possible_buckets(trial))


def _possible_buckets(trial: TrialScores) -> Iterator[Bucket]:
    """Those that an ungraded trial's other checks have not ruled out."""
    errored = {name for name, check in trial.checks.items() if check.status is Status.ERROR}
    if errored - _OF_THE_ANSWER:
        yield from (bucket for bucket in Bucket if bucket is not Bucket.UNGRADED)
        return
    yield from (Bucket.WRONG, Bucket.PARTIAL, Bucket.LUCKY, Bucket.CORRECT)
    if "faithfulness" in errored:
        yield Bucket.UNSUPPORTED
    if trial.should_escalate is not False:
        yield Bucket.ESCALATED
    if trial.should_escalate is None:
        yield Bucket.MISSED
