"""What is stored of alerts, and sent."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

from whichlayer_collector._store import Store
from whichlayer_evaluators._live.alerts.decision import AlertStatus, Episode


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class SampleTrace(_Record):
    trace_id: str
    question: str
    reason: str
    comment: str = ""
    """The user's, in an alert on thumbs."""


class Notice(_Record):
    """That an alert began, moved to another layer, or ended. A plain webhook gets it as it is."""

    id: str
    """The same in all the notices from its beginning to its end, and in a repeated delivery."""
    status: Literal["firing", "resolved", "removed"]
    name: str
    rule: str
    topic: str | None
    window_seconds: float
    started_at: datetime
    at: datetime
    summary: str
    value: float | None = None
    previous: float | None = None
    traces: int = 0
    layer: str | None = None
    samples: tuple[SampleTrace, ...] = ()
    moves: int = 0
    """How often the fault has moved to another layer since the alert began."""
    previous_layer: str | None = None
    """The layer from which it last moved."""

    @property
    def event(self) -> str:
        return "moved" if self.status == "firing" and self.moves else self.status


class AlertState(_Record):
    """An alert at its last look."""

    id: str
    name: str
    rule: str
    topic: str | None
    window_ns: int
    checked_ns: int
    status: AlertStatus
    summary: str
    value: float | None = None
    standing: Episode = Episode()
    notice: Notice | None = None
    """Its latest, while it fires."""
    metric: str = ""
    usual: dict[str, float] = {}
    """While it fires: by layer, the harm for each trace before it began."""


def alert_states(store: Store) -> list[AlertState]:
    """Those that fire come first."""
    found = [AlertState.model_validate(record.data) for record in store.alerts.all()]
    return sorted(found, key=lambda each: (each.status != "firing", each.name, each.topic or ""))


def recent_notices(store: Store, limit: int) -> list[Notice]:
    return [Notice.model_validate(data) for data in store.alerts.notices(limit)]


def time_of(ns: int) -> datetime:
    return datetime.fromtimestamp(ns // 10**9, UTC)


def length_of(ns: int) -> str:
    """In the largest unit that divides it."""
    units = ("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1)
    seconds = round(ns / 1e9)
    unit, size = next(pair for pair in units if seconds % pair[1] == 0)
    return unit if seconds == size else f"{seconds // size} {unit}s"
