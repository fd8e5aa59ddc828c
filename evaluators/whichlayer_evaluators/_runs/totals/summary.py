"""A run's totals. A mean is None when nothing went into it.

`low` and `high` are a mean's 95% interval, clustered by case.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from whichlayer_evaluators._model import Bucket, Cause, Gap, JudgeUsage, Layer, Worth
from whichlayer_evaluators._runs.totals.reliability import Reliability


@dataclass(frozen=True, slots=True)
class Example:
    """The trial to look at."""

    case: str
    trial: int
    question: str
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckTotal:
    """The mean is over the trials that passed or failed."""

    layer: Layer
    mean: float | None
    low: float | None = None
    high: float | None = None
    passed: int
    failed: int
    skipped: int
    errors: int
    needs: str | None
    """What would turn the check on, in the words of most of its skips."""
    first_error: Example | None
    decided_by: tuple[str, ...]
    prompt_versions: tuple[str, ...] = ()
    disagreements: int = 0
    """The trials on which a panel's judges gave different grades."""
    first_disagreement: Example | None = None
    warnings: tuple[str, ...] = ()

    @property
    def scored(self) -> int:
        return self.passed + self.failed


def many_ungraded(ungraded: int, trials: int) -> bool:
    """Whether over 5% are ungraded, so that a figure of the graded alone may mislead."""
    return 20 * ungraded > trials


@dataclass(frozen=True, slots=True, kw_only=True)
class Rate:
    """The mean and its interval are over the graded trials, and the range over all."""

    mean: float | None
    low: float | None = None
    high: float | None = None
    passed: int
    graded: int
    ungraded: int
    at_least: float | None = field(init=False)
    """The rate if every ungraded trial failed."""
    at_most: float | None = field(init=False)
    """The rate if every ungraded trial passed."""

    def __post_init__(self) -> None:
        for name, passes in ("at_least", self.passed), ("at_most", self.passed + self.ungraded):
            object.__setattr__(self, name, passes / self.trials if self.trials else None)

    @property
    def trials(self) -> int:
        return self.graded + self.ungraded

    @property
    def is_wide(self) -> bool:
        """Whether the range is to be shown in place of the mean."""
        return many_ungraded(self.ungraded, self.trials)


@dataclass(frozen=True, slots=True, kw_only=True)
class Amount:
    """A quantity, over the `count` trials that have it."""

    count: int
    total: float | None
    mean: float | None
    median: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class OutcomeCost(Amount):
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class BucketTotal:
    trials: int
    share: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Pattern:
    """Failures of one cause that went the same way, such as "never found 'fees'"."""

    pattern: str
    trials: int
    example: Example


@dataclass(frozen=True, slots=True, kw_only=True)
class CauseTotal:
    cause: Cause
    trials: int
    outcome_cost: float
    share_of_cost: float | None
    example: Example
    """The first of its costliest trials."""
    worth: Worth | None = None
    patterns: tuple[Pattern, ...] = ()
    """The commonest first."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ScenarioTotal:
    name: str | None
    trials: int
    pass_rate: Rate
    outcome_cost: float | None
    outcome_cost_low: float | None = None
    outcome_cost_high: float | None = None
    cause: Cause | None
    """The layer that cost it most."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Ungraded:
    """Trials that went ungraded for one reason: the example's."""

    trials: int
    example: Example


@dataclass(frozen=True, slots=True, kw_only=True)
class UnknownId:
    """A relevant id that is in no corpus and no trace, with the first case that names it."""

    id: str
    case: str
    near: str | None
    """The id of a document that differs from it only in case or punctuation."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Untested:
    """Trials whose cause replays could not test, for one kind of reason."""

    gap: Gap
    trials: int
    example: Example


@dataclass(frozen=True, slots=True, kw_only=True)
class Confirmation:
    confirmed: int
    uncured: int
    replaced: int
    untested: tuple[Untested, ...]
    replays: int
    cost: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """A run's totals, as `Run.summary` gives them. A mean is None when nothing went into it.

    Attributes:
        trials: How many there are.
        rates: By name, such as "pass_rate". Each has a `mean` over the graded trials, its 95%
            interval from `low` to `high`, and the range from `at_least` to `at_most` that the
            ungraded trials leave.
        checks: By name, each check's `mean` and interval, and its counts of results.
        causes: What to fix, the costliest first.

    Example:
        >>> rate = run.summary.rates["pass_rate"]
        >>> rate.passed, rate.graded, rate.ungraded
        (37, 50, 0)
    """

    trials: int
    rates: Mapping[str, Rate]
    outcome_cost: OutcomeCost
    reliability: Reliability = field(default_factory=Reliability)
    checks: Mapping[str, CheckTotal]
    buckets: Mapping[Bucket, BucketTotal]
    """Those that hold a trial."""
    causes: tuple[CauseTotal, ...]
    """The costliest first."""
    scenarios: tuple[ScenarioTotal, ...]
    """The costliest first. Empty when no case names one."""
    ungraded: tuple[Ungraded, ...]
    """The commonest reasons."""
    seconds: Amount
    input_tokens: Amount
    output_tokens: Amount
    cost: Amount
    judges: tuple[JudgeUsage, ...] = ()
    """The tokens and cost above are the agent's alone."""
    missing: int
    """Trials for which nothing was recorded. Each is ungraded, and an error in every check."""
    lookups: int
    strays: int
    undeclared_tools: tuple[str, ...]
    served: int = 0
    live: int = 0
    graded_by_people: int = 0
    """The trials whose correctness a person's grade settled."""
    unknown_ids: tuple[UnknownId, ...] = ()
    misspelt_names: Mapping[str, str] = field(default_factory=dict)
    """Each forbidden or limited name that nothing has, with the one that was probably meant."""
    confirmation: Confirmation | None = None

    @property
    def fix_first_is_unsure(self) -> bool:
        """Whether many trials are ungraded, and no fewer than the first cause rests on."""
        rate = self.rates["pass_rate"]
        if not self.causes or not rate.is_wide:
            return False
        return rate.ungraded >= min(self.causes[0].trials, rate.graded - rate.passed)
