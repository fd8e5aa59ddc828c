"""What a comparison finds. Every change is the new run's figure less the base's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from whichlayer_evaluators._model import Bucket, Cause, Layer
from whichlayer_evaluators._runs.totals import many_ungraded
from whichlayer_evaluators._statistics import Icc

Direction = Literal["better", "worse", "noise", "cannot tell"]


@dataclass(frozen=True, slots=True)
class Difference:
    """Something other than the agent that is not the same in all the runs."""

    topic: Literal[
        "unfinished",
        "ungraded",
        "golden set",
        "checks",
        "judge",
        "verifier",
        "documents",
        "costs",
        "causes",
        "trials",
        "grades",
    ]
    detail: str
    commands: tuple[str, ...] = ()
    """The commands that remove the difference."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RateRange:
    """A rate with every ungraded trial failed, and with every one passed.

    It is over the cases that every run asked, each counted once.
    """

    at_least: float
    at_most: float
    trials: int
    ungraded: int

    @property
    def is_wide(self) -> bool:
        """Whether the range is to be shown in place of the mean."""
        return many_ungraded(self.ungraded, self.trials)


@dataclass(frozen=True, slots=True, kw_only=True)
class MetricChange:
    """Over the cases that both runs scored, each counted once."""

    metric: str
    layer: Layer | None
    cases: int
    base: float
    new: float
    change: float
    low: float
    high: float
    p: float
    """Two-sided, and corrected for the other tests of its family."""
    verdict: Direction
    base_range: RateRange | None = None
    new_range: RateRange | None = None
    """Only a rate has them."""

    @property
    def is_wide(self) -> bool:
        """Whether either run left so many trials ungraded that the change may mislead."""
        return any(each and each.is_wide for each in (self.base_range, self.new_range))


@dataclass(frozen=True, slots=True, kw_only=True)
class CausePart:
    """What one cause adds to the change. The parts sum to the whole."""

    cause: Cause | None
    """None holds the cost of trials that did nothing wrong, such as a priced hand-off."""
    pass_rate: float
    outcome_cost: float


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseChange:
    case: str
    question: str
    base_passed: int
    base_graded: int
    new_passed: int
    new_graded: int
    outcome_cost: float
    """The change in its mean."""
    trial: int
    """This, and what follows, is of a failing trial of the run that did worse."""
    bucket: Bucket
    cause: Cause
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ScenarioChange:
    name: str | None
    pass_rate: MetricChange
    cause: Cause | None
    """The one that moved its pass rate furthest the way it went."""


@dataclass(frozen=True, slots=True, kw_only=True)
class BreakEven:
    """Money is in the user's unit, and time in the period that a point's worth was given for."""

    point_worth: float
    switch_cost: float
    points_needed: float
    """The gain that repays the switch in one period."""
    worth: float
    """That of the measured change, in each period."""
    worth_low: float
    worth_high: float
    periods: float | None
    """Until the switch is repaid. None is never."""
    periods_soonest: float | None
    periods_latest: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Pair:
    base: str
    new: str
    verdict: Direction
    """That of the pass rate. It cannot tell on an unfinished run, or if ungraded trials decide."""
    metrics: Mapping[str, MetricChange]
    causes: tuple[CausePart, ...]
    """The largest first."""
    regressed: tuple[CaseChange, ...]
    improved: tuple[CaseChange, ...]
    scenarios: tuple[ScenarioChange, ...]
    """The furthest fallen first. Empty when no case names one."""
    break_even: BreakEven | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Standing:
    """One run, on the cases that every run scored."""

    name: str
    reference: str | None
    cases: int
    mean: float | None
    """Of the metric that the runs are ranked by."""
    low: float | None
    high: float | None
    range: RateRange | None
    """None unless that metric is a rate."""
    outcome_cost: float | None
    icc: Icc | None
    """Of passing. None without repeated trials."""
    trials: int
    ungraded: int
    """This and `trials` count all the cases that every run asked."""


@dataclass(frozen=True, slots=True)
class RunGap:
    ahead: str
    behind: str
    lead: MetricChange
    """The run ahead, less the one behind."""
