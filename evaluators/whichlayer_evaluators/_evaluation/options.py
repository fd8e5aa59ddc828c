"""How a run is made, wherever its trials come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from whichlayer_evaluators._evaluation.workers import Cluster
from whichlayer_evaluators._model import Trial
from whichlayer_evaluators._runs import Run
from whichlayer_evaluators._scoring.checks import Check
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Store


class Progress(NamedTuple):
    """How many trials are saved, and how many of those failed or are ungraded."""

    saved: int = 0
    failed: int = 0
    ungraded: int = 0

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Progress":
        passes = [trial.passed for trial in trials]
        return cls(len(passes), passes.count(False), passes.count(None))

    def plus(self, more: "Progress") -> "Progress":
        return Progress(*map(sum, zip(self, more, strict=True)))


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    settings: Settings
    store: "Store"
    name: str | None = None
    id: str | None = None
    """The new run's, for a caller that must know it before there is a run."""
    checks: Sequence[Check] = ()
    """Added to the built-in ones and those of the settings."""
    processes: int | None = None
    """How many score recorded trials on this machine. With None, as many as gain."""
    cluster: Cluster | None = None
    """Scores recorded trials in place of this machine."""
    on_start: Callable[[Run], object] = _ignore
    on_progress: Callable[[Progress], object] = _ignore
    """Called at the start, and whenever trials are saved. What it raises stops the run."""
    interrupt: Callable[[], object] | None = None
    """Called in another thread when a page or a command asks the run to stop, to act as Ctrl-C.

    Without it, the run stops with an InputError when it next saves a trial.
    """
