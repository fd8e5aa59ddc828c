"""One scored trial, as it is kept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from whichlayer_evaluators._model.case import RecordedAnswer
from whichlayer_evaluators._model.exchange import Exchange
from whichlayer_evaluators._model.judge_usage import JudgeUsage, by_judge
from whichlayer_evaluators._model.metrics import rates
from whichlayer_evaluators._model.outcome import (
    DECIDING,
    DECIDING_IF_FORBIDDEN,
    Bucket,
    Cause,
    passes,
)
from whichlayer_evaluators._model.proof import Proof
from whichlayer_evaluators._model.result import PEOPLE, Layer, Result, Status


@dataclass(frozen=True, slots=True, kw_only=True)
class KeptTurn:
    """Where a turn is found again: by its spans, or as what an endpoint sent."""

    question: str | None = None
    """What a simulated or scripted user said, in full."""
    trace_id: str | None = None
    span_id: str | None = None
    recorded: RecordedAnswer | None = None
    exchange: Exchange | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    """One try at one case, and what the checks made of it. `Run.trials` gives them.

    Attributes:
        case: The case's id.
        trial: Its number among the case's trials, from 0.
        answer: What the agent said. None if it said nothing.
        checks: Each check's `Result`, by name.
        bucket: What happened. `passed` says whether that is a pass.
        cause: The layer at fault, "unknown", or None where nothing went wrong.
        reason: Why that cause, or else why that bucket.

    Example:
        >>> for trial in run.trials():
        ...     if trial.passed is False:
        ...         print(trial.case, trial.cause, trial.reason)
    """

    case: str
    trial: int
    question: str
    scenario: str | None = None
    should_escalate: bool | None = None
    weight: float = 1.0
    trace_id: str | None = None
    span_id: str | None = None
    """The agent's span, since one trace id may hold several agents."""
    answer: str | None = None
    error: str | None = None
    checks: Mapping[str, Result]
    bucket: Bucket
    cause: Cause | None = None
    turn: int | None = None
    step: str | None = None
    """The place of the cause: its turn, from 1, and the id of its span."""
    patterns: tuple[str, ...] = ()
    also: tuple[Layer, ...] = ()
    confirmed: bool | None = None
    """Whether replays bore the cause out. None if it was not, or could not be, tested."""
    also_confirmed: tuple[Layer, ...] = ()
    """Further faults that replays proved. They are in `also` too."""
    proof: Proof | None = None
    reason: str = ""
    outcome_cost: float | None = None
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    judges: tuple[JudgeUsage, ...] = ()
    """What scoring it took. The tokens and cost above are the agent's alone."""
    lookups: int = 0
    """How many searches and tool calls were recorded."""
    consulted: tuple[str, ...] = ()
    """The names of those searches and tools, and of their sources."""
    served: int = 0
    live: int = 0
    """In a replay, how many of them came from the recording, and how many ran."""
    undeclared_tools: tuple[str, ...] = ()
    strays: int = 0
    """Steps seen outside every trial since the last one ended. Kept here to outlive a kill."""
    recorded: RecordedAnswer | None = None
    """The row of an answers file, or an endpoint's reply, which stands in for spans."""
    exchange: Exchange | None = None
    later_turns: tuple[KeptTurn, ...] = ()
    """Those after the first, unless a chat log holds them."""
    turns: int = 1
    cut_short: str | None = None
    """Why the conversation could not go on, through no fault of the agent."""

    @property
    def missing(self) -> bool:
        """Nothing was recorded for this case, so there was nothing to score."""
        return self.trace_id is None and self.recorded is None

    @property
    def graded_by_people(self) -> bool:
        return any(result.decided_by == PEOPLE for result in self.checks.values())

    @property
    def judge_usage(self) -> JudgeUsage:
        """That of all its judges together."""
        parts = (replace(usage, judge="all") for usage in self.judges)
        return by_judge([JudgeUsage(judge="all"), *parts])[0]

    @property
    def passed(self) -> bool | None:
        """None when the trial is ungraded."""
        return passes(self.bucket)

    @property
    def graded(self) -> bool:
        return self.bucket is not Bucket.UNGRADED

    @property
    def errored(self) -> tuple[str, ...]:
        """The names of the checks that errored."""
        return tuple(name for name, each in self.checks.items() if each.status is Status.ERROR)

    @property
    def why_ungraded(self) -> str | None:
        """An ungraded trial may still have a cause, and then its `reason` is about that."""
        if self.bucket is not Bucket.UNGRADED:
            return None
        if self.cause is None:
            return self.reason
        names = (*DECIDING, *DECIDING_IF_FORBIDDEN)
        deciding = (self.checks[name] for name in names if name in self.checks)
        broken = (result for result in deciding if result.status is Status.ERROR)
        return next(broken, self.checks["correctness"]).reason

    def rates(self) -> dict[str, bool | None]:
        """Whether it counts for each rate that is about it. None where that is unknown."""
        return {
            rate.name: None if reading.value is None else bool(reading.value)
            for rate in rates()
            if (reading := rate.of(self))
        }
