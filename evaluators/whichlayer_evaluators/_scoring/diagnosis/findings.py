from collections.abc import Mapping
from dataclasses import dataclass

from whichlayer_collector import Step, Trace
from whichlayer_evaluators._model import Case, Cause, Layer, Result, Status


@dataclass(frozen=True, slots=True)
class Lead:
    """The name of a needed document, and the queries that were made in its place."""

    name: str
    instead: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Blame:
    cause: Cause
    reason: str
    step: Step | None = None
    turn: int | None = None
    """Where no step shows it."""
    patterns: tuple[str, ...] = ()
    lead: Lead | None = None


@dataclass(frozen=True, slots=True)
class Findings:
    """A trial with the results of its checks."""

    trace: Trace
    case: Case
    results: Mapping[str, Result]
    layers: Mapping[str, Layer]
    id_key: str | None = None

    def having(self, status: Status, *names: str) -> Result | None:
        """The result of the first of these checks that has the status."""
        results = (self.results[name] for name in names if name in self.results)
        return next((result for result in results if result.status is status), None)

    def failed(self, *names: str) -> Result | None:
        return self.having(Status.FAIL, *names)

    def blame(self, *names: str) -> Blame | None:
        """The layer of the first of these checks that failed."""
        for name in names:
            if result := self.failed(name):
                return Blame(self.layers[name], result.reason or f"{name} failed", turn=result.turn)
        return None
