"""What a source hands to the pipeline."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from whichlayer_collector import Trace
from whichlayer_collector._dialects import Hints
from whichlayer_evaluators._evaluation.workers import LARGEST_SHARE, in_shares
from whichlayer_evaluators._model import (
    Case,
    Exchange,
    InputError,
    JudgeUsage,
    KeptTurn,
    RecordedAnswer,
    Result,
    Trial,
)
from whichlayer_evaluators._runs import Details, Run
from whichlayer_evaluators._scoring import Scorer

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

T = TypeVar("T")


@dataclass(frozen=True, slots=True, kw_only=True)
class PendingTrial:
    """A trial that waits to be scored."""

    case: Case
    number: int
    trace: Trace | None = None
    why_missing: str = ""
    """With no trace, the trial is ungraded, and this is the error of every check."""
    unchanged: Trial | None = None
    """An earlier run's trial, to be saved as it is."""
    kept: Mapping[str, Result] | None = None
    """An earlier run's results, whose checks are not run again."""
    spans: bytes | None = None
    """A serialised OTLP request, to be stored with a live trial."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    documents: Mapping[str, str] = field(default_factory=dict)
    """Fingerprints that the run keeps, besides those of the trace's documents."""
    # The rest go into the trial.
    recorded: RecordedAnswer | None = None
    exchange: Exchange | None = None
    strays: int = 0
    later_turns: Sequence[KeptTurn] = ()
    cut_short: str | None = None
    simulator: Sequence[JudgeUsage] = ()


Read = Callable[["Store", Hints, Sequence[T]], Iterable[PendingTrial]]


@dataclass(frozen=True)
class Recorded(Generic[T]):
    """Trials that exist already, so any process may read and score them."""

    items: Iterable[T]
    """One for each trial. They are pickled, so the less they hold the better."""
    read: Read[T]
    """Turns a share of the items into trials. It is pickled too, and it saves nothing."""

    def read_here(self, store: "Store", hints: Hints) -> Generator[PendingTrial, None, None]:
        for share in in_shares(self.items, LARGEST_SHARE):
            yield from self.read(store, hints, share)


MakeTrials = Callable[[Iterator[tuple[Case, int]]], Generator[PendingTrial, None, None]]
"""Makes the trials with these cases and numbers, and yields each as it ends."""


@dataclass(frozen=True)
class Live:
    """Trials that are yet to be made, in this process."""

    open: Callable[[Scorer], AbstractContextManager[MakeTrials]]
    """Entered before there is a run, so it can refuse what is sure to fail."""


@dataclass
class OutsideTrials:
    """What belongs in the totals, and in no trial. A live source fills it in as it goes."""

    strays: int = 0
    undeclared_tools: Iterable[str] = ()


@dataclass(frozen=True, kw_only=True)
class Plan:
    stem: str
    """The run's name, before its number, where the user gives none."""
    details: Details
    """Its settings are those that the trials are scored with."""
    trials: Recorded[Any] | Live
    outside: OutsideTrials = field(default_factory=OutsideTrials)
    continues: Run | None = None
    """The run to add to, in place of a new one."""
    require_same_grading: Callable[[Scorer], None] | None = None
    """Where earlier results are kept: only the checks of `details` run, if this does not raise."""


class SourceStopped(InputError):
    """The source cannot go on for now. The trials that it gave are still scored and saved."""
