"""The small view of a run, held in memory, that comparisons and gates work on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, JsonValue

from whichlayer_evaluators._errors import InputError
from whichlayer_evaluators._outcome import PASSING, Bucket, Cause
from whichlayer_evaluators._result import Layer, Status
from whichlayer_evaluators._runs._run import Run, documents_of, find_run, reference_of
from whichlayer_evaluators._runs._trial import RATES, Trial

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

CAUSES: tuple[Cause, ...] = (*Layer, "unknown")
_Size = Annotated[float, Field(ge=0, allow_inf_nan=False)]


@dataclass(frozen=True, slots=True)
class CheckScore:
    status: Status
    score: Annotated[float, Field(ge=0, le=1)] | None
    needs: str | None = None
    """For a skip: the label or the recording that was lacking."""
    violation: bool = False

    def __post_init__(self) -> None:
        if (self.score is None) == (self.status in (Status.PASS, Status.FAIL)):
            raise ValueError("a pass or fail has a score, and a skip or error has none")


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
    checks: Mapping[str, CheckScore]

    @property
    def passed(self) -> bool | None:
        """None when the trial is ungraded."""
        return None if self.bucket is Bucket.UNGRADED else self.bucket in PASSING


@dataclass(frozen=True, slots=True, kw_only=True)
class Scores:
    name: str
    finished: bool = True
    golden_set: str = ""
    """Its fingerprint."""
    documents: Mapping[str, str] = field(default_factory=dict)
    """The fingerprint of each document that the run saw."""
    layers: Mapping[str, Layer]
    """Each check with its layer, in report order."""
    judges: tuple[str, ...] = ()
    """Their models."""
    prompt_versions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Of each judged check."""
    settings: Mapping[str, JsonValue] = field(default_factory=dict)
    """As the JSON report has them."""
    reference: str | None = None
    """What to type for the run. None for a report, whose run may be in no store."""
    trials: tuple[TrialScores, ...]

    @classmethod
    def of(cls, run: Run) -> "Scores":
        details, checks = run._details, run.summary.checks
        return cls(
            name=run.name,
            finished=run.finished,
            golden_set=details.golden_set,
            documents=documents_of(run),
            layers=dict(details.layers),
            judges=tuple(judge.model for judge in details.settings.judges),
            prompt_versions={n: c.prompt_versions for n, c in checks.items() if c.prompt_versions},
            settings=details.settings.model_dump(mode="json"),
            reference=reference_of(run),
            trials=tuple(map(_scores_of, run.trials())),
        )

    @classmethod
    def from_report(cls, path: Path | str) -> "Scores":
        """Read what `report --format json` wrote."""
        from whichlayer_evaluators._runs._saved_report import read_report

        return read_report(Path(path))

    @property
    def metrics(self) -> tuple[str, ...]:
        """Every name that `values` takes."""
        causes = (f"cause.{cause}" for cause in CAUSES)
        return (*RATES, "outcome_cost", *self.layers, *map(str, Bucket), *causes)

    @property
    def scenarios(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(t.scenario for t in self.trials if t.scenario is not None))

    def values(self, metric: str, scenario: str | None = None) -> dict[str, list[float]]:
        """By case, the metric's value in each trial that has one.

        Rates and the outcome cost leave out ungraded trials, and a check its skips and errors.
        A bucket or a cause is 1 or 0 in every trial.
        """
        value_of = self._reader(metric)
        found: dict[str, list[float]] = {}
        for trial in self.trials:
            if scenario in (None, trial.scenario) and (value := value_of(trial)) is not None:
                found.setdefault(trial.case, []).append(float(value))
        return found

    def _reader(self, metric: str) -> Callable[[TrialScores], float | None]:
        if metric not in self.metrics:
            near = get_close_matches(metric, self.metrics, 1)
            hint = f" Did you mean '{near[0]}'?" if near else ""
            raise InputError(f"run '{self.name}' has no metric '{metric}'.{hint}")
        if metric in self.layers:
            return lambda t: t.checks[metric].score if metric in t.checks else None
        if metric.startswith("cause."):
            return lambda t: t.cause == metric.removeprefix("cause.")
        return _OUTCOMES.get(metric, lambda t: t.bucket == metric)


_OUTCOMES: dict[str, Callable[[TrialScores], float | None]] = {
    "pass_rate": lambda t: t.passed,
    "clean_rate": lambda t: t.passed and t.bucket is not Bucket.LUCKY,
    "factuality": lambda t: t.passed if t.should_escalate is False else None,
    "uncertainty": lambda t: t.passed if t.should_escalate else None,
    "outcome_cost": lambda t: t.outcome_cost,
}


def is_report(reference: str) -> bool:
    """Whether this is a report's path, so that no store is needed to read it."""
    return reference.lower().endswith(".json")


def read_scores(store: "Store | None", reference: str) -> Scores:
    """From a JSON report, or from the run with this name or id."""
    if store is None or is_report(reference):
        return Scores.from_report(reference)
    try:
        return Scores.of(find_run(store, reference))
    except InputError:
        if not Path(reference).is_file():
            raise
    return Scores.from_report(reference)


def _scores_of(trial: Trial) -> TrialScores:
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
        checks={
            name: CheckScore(result.status, result.score, result.needs, result.violation)
            for name, result in trial.checks.items()
        },
    )
