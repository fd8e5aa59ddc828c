"""The fields of a trial that summaries, comparisons, gates and samples work on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated

from pydantic import Field

from whichlayer_evaluators._model import Bucket, Cause, Result, Status, Support, Trial, passes

_Size = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_NEAR_THRESHOLD = 0.5


@dataclass(frozen=True, slots=True)
class CheckScore:
    status: Status
    score: Annotated[float, Field(ge=0, le=1)] | None
    needs: str | None = None
    """For a skip: the label or the recording that was lacking."""
    violation: bool = False
    evidence: tuple[str, ...] = ()
    """Kept only for a violation, where it says what was violated."""

    def __post_init__(self) -> None:
        if self.evidence and not self.violation:
            object.__setattr__(self, "evidence", ())
        if (self.score is None) == (self.status in (Status.PASS, Status.FAIL)):
            raise ValueError("a pass or fail has a score, and a skip or error has none")


# Most trials share their few results.
_check_score = lru_cache(maxsize=4096)(CheckScore)


@dataclass(frozen=True, slots=True, kw_only=True)
class TrialScores:
    case: str
    trial: int = 0
    question: str = ""
    scenario: str | None = None
    should_escalate: bool | None = None
    weight: _Size = 1.0
    bucket: Bucket
    cause: Cause | None = None
    reason: str = ""
    error: str | None = None
    outcome_cost: _Size | None = None
    seconds: float | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None
    cost: float | None = None
    checks: Mapping[str, CheckScore]
    close_calls: tuple[str, ...] = field(default=(), compare=False)
    """The checks that could easily have gone the other way. A JSON report does not say."""

    @property
    def passed(self) -> bool | None:
        """None when the trial is ungraded."""
        return passes(self.bucket)

    @property
    def graded(self) -> bool:
        return self.bucket is not Bucket.UNGRADED

    @property
    def errored(self) -> tuple[str, ...]:
        return tuple(name for name, each in self.checks.items() if each.status is Status.ERROR)


def scores_of(trial: Trial, threshold: float) -> TrialScores:
    """`threshold` is the verifier's."""
    results = trial.checks.items()
    return TrialScores(
        case=trial.case,
        trial=trial.trial,
        question=trial.question,
        scenario=trial.scenario,
        should_escalate=trial.should_escalate,
        weight=trial.weight,
        bucket=trial.bucket,
        cause=trial.cause,
        reason=trial.reason,
        error=trial.error,
        outcome_cost=trial.outcome_cost,
        seconds=trial.seconds,
        input_tokens=trial.input_tokens,
        output_tokens=trial.output_tokens,
        cost=trial.cost,
        checks={
            name: _check_score(
                r.status, r.score, r.needs, r.violation, tuple(r.evidence) if r.violation else ()
            )
            for name, r in results
        },
        close_calls=tuple(name for name, result in results if _is_close(result, threshold)),
    )


def _is_close(result: Result, threshold: float) -> bool:
    if result.disagreement or any(opinion.spread for opinion in result.opinions):
        return True
    return bool(result.verdicts) and (
        any(verdict.support is Support.DOUBTFUL for verdict in result.verdicts)
        or 0 <= _worst_novelty(result) - threshold <= _NEAR_THRESHOLD
    )


def _worst_novelty(result: Result) -> float:
    """The least threshold that passes the answer. None does where a rule failed a claim."""
    return max(
        (
            (float("inf") if verdict.support is Support.UNSUPPORTED else 0)
            if verdict.novelty is None
            else verdict.novelty
            for verdict in result.verdicts
        ),
        default=0,
    )
