"""The tables. A change here needs a new file in `migrations/`."""

from datetime import datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    Index,
    LargeBinary,
    MetaData,
    String,
    column,
    text,
    true,
)
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from whichlayer_collector._store.values import AnyText, JsonText, Key, TextList, UtcTime

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)


class _Row(SQLModel, registry=registry(metadata=metadata)):
    """Has its own registry: the agent under test shares our process, and may use SQLModel too."""


def _column(kind: Any, *, nullable: bool = False, **options: bool) -> Any:
    return Field(sa_column=Column(kind, nullable=nullable, **options))  # type: ignore[arg-type]


_WAITING = text("due_ns IS NOT NULL")
_BLAMED = text("layer IS NOT NULL")
_RARE_OUTCOMES = {
    **{name: column(name) == true() for name in ("failed", "crashed", "escalated")},
    "unmeasured": column("failed").is_(None),
}
IN_A_CONVERSATION = text("length(conversation) <= 500")
"""PostgreSQL limits the size of an index's entry."""
_PLACE = "start_ns", "trace_id", "span_id"


class TraceRow(_Row, table=True):
    """Gives each trace a rising key, so that its random id is in this one small index only."""

    __tablename__ = "traces"
    __table_args__ = (
        Index(None, "trace_id", unique=True),
        Index("ix_traces_stale", "key", sqlite_where=text("stale = 1"), postgresql_where="stale"),
        Index(None, "due_ns", sqlite_where=_WAITING, postgresql_where=_WAITING),
        # A pruned trace's key must never come back as another's.
        {"sqlite_autoincrement": True},
    )

    key: int = _column(Key, primary_key=True)
    trace_id: str = _column(String(32))
    span_count: int
    """0 while only log records or feedback have arrived."""
    arrived_ns: int = _column(BigInteger)
    stale: bool
    """Its summary is missing or behind. A flag, as several writers commit keys out of order."""
    due_ns: int | None = _column(BigInteger, nullable=True)
    """When a monitor should next look at it. None once all its spans are scored."""
    claim: int | None = _column(BigInteger, nullable=True)
    attempts: int = Field(sa_column_kwargs={"server_default": "0"})


class SpanRow(_Row, table=True):
    """Says that a span is stored, which makes a resend harmless."""

    __tablename__ = "spans"
    __table_args__ = ({"sqlite_with_rowid": False},)

    trace_key: int = _column(Key, primary_key=True)
    span_id: int = _column(BigInteger, primary_key=True)


class LogRow(_Row, table=True):
    """Says that a log record is stored, which makes a resend harmless."""

    __tablename__ = "logs"
    __table_args__ = ({"sqlite_with_rowid": False},)

    trace_key: int = _column(Key, primary_key=True)
    digest: int = _column(BigInteger, primary_key=True)


class FragmentRow(_Row, table=True):
    """One trace's spans or log records that arrived together, as OTLP compressed with zstd."""

    __tablename__ = "fragments"

    key: int = _column(Key, primary_key=True)
    trace_key: int = _column(Key, index=True)
    data: bytes = _column(LargeBinary)


class SummaryRow(_Row, table=True):
    """What lists and searches need of a trace. It can always be rebuilt from the fragments."""

    __tablename__ = "summaries"
    __table_args__ = tuple(
        Index(None, *filter, "start_ns", "trace_id") for filter in ([], ["name"], ["ending"])
    )

    trace_key: int = _column(Key, primary_key=True, autoincrement=False)
    trace_id: str = _column(String(32))
    name: str = _column(AnyText)
    question: str | None = _column(AnyText, nullable=True)
    answer: str | None = _column(AnyText, nullable=True)
    ending: str = _column(AnyText)
    start_ns: int = _column(BigInteger)
    seconds: float | None = _column(Double, nullable=True)
    tags: dict[str, str] = _column(JSON)
    span_count: int
    arrived_ns: int = _column(BigInteger, index=True)
    folded: str = _column(AnyText)
    """The text that a search looks in."""


class TagRow(_Row, table=True):
    """Finds the traces with a tag, in the order of listing. Written with their summaries."""

    __tablename__ = "tags"
    __table_args__ = (
        Index(None, "digest", "start_ns", "trace_id"),
        {"sqlite_with_rowid": False},
    )

    trace_key: int = _column(Key, primary_key=True)
    digest: str = _column(String(32), primary_key=True)
    start_ns: int = _column(BigInteger)
    trace_id: str = _column(String(32))


class RunRow(_Row, table=True):
    __tablename__ = "runs"
    __table_args__ = (Index(None, "id", unique=True), {"sqlite_autoincrement": True})

    key: int = _column(Key, primary_key=True)
    id: str = _column(AnyText)
    name: str = _column(AnyText)
    created_at: datetime = _column(UtcTime)
    finished_at: datetime | None = _column(UtcTime, nullable=True)
    settings: dict[str, Any] = _column(JSON)
    totals: dict[str, Any] | None = _column(JSON, nullable=True)


class CaseRow(_Row, table=True):
    """A run's own copy of a case, so that it outlives changes to the golden set."""

    __tablename__ = "cases"
    __table_args__ = (Index(None, "run_key", "id_digest", unique=True),)

    run_key: int = _column(Key, primary_key=True)
    position: int = Field(primary_key=True)
    id_digest: str = _column(String(32))
    case_id: str = _column(AnyText)
    data: dict[str, Any] = _column(JSON)


class TrialRow(_Row, table=True):
    __tablename__ = "trials"
    # Each filter's index ends in the order of listing, so a page of results needs no sort.
    __table_args__ = tuple(
        Index(f"ix_trials_{column}", "run_key", column, "position", "trial")
        for column in ("bucket", "cause", "scenario")
    )

    run_key: int = _column(Key, primary_key=True)
    position: int = Field(primary_key=True)
    trial: int = _column(BigInteger, primary_key=True)
    trace_id: str | None = _column(AnyText, nullable=True, index=True)
    bucket: str = _column(AnyText)
    cause: str | None = _column(AnyText, nullable=True)
    scenario: str | None = _column(AnyText, nullable=True)
    data: dict[str, Any] = _column(JSON)


class TurnRow(_Row, table=True):
    """A trace that is a later turn of some trial, which keeps it from being pruned."""

    __tablename__ = "turns"

    trace_id: str = _column(AnyText, primary_key=True)
    run_key: int = _column(Key, primary_key=True)


class ListingRow(_Row, table=True):
    """What a trial is found by. Apart from its data, so that a search reads narrow rows."""

    __tablename__ = "listings"

    run_key: int = _column(Key, primary_key=True)
    position: int = Field(primary_key=True)
    trial: int = _column(BigInteger, primary_key=True)
    marks: str = _column(AnyText)
    folded: str = _column(AnyText)


class ScorecardRow(_Row, table=True):
    """A copy of the scores of all a finished run's trials, compressed with zstd."""

    __tablename__ = "scorecards"

    run_key: int = _column(Key, primary_key=True, autoincrement=False)
    data: bytes = _column(LargeBinary)


class VerdictRow(_Row, table=True):
    """What the gate said of a run."""

    __tablename__ = "verdicts"

    run_key: int = _column(Key, primary_key=True, autoincrement=False)
    data: dict[str, Any] = _column(JSON)


class StartRow(_Row, table=True):
    """The last command that set out to make a run of this name, whether or not it made one."""

    __tablename__ = "starts"

    name_digest: str = _column(String(32), primary_key=True)
    after_key: int = _column(Key)
    """That of the newest run at the time, or 0."""


class DocumentRow(_Row, table=True):
    """The fingerprint of a document that a run saw."""

    __tablename__ = "documents"

    run_key: int = _column(Key, primary_key=True)
    id_digest: str = _column(String(32), primary_key=True)
    document_id: str = _column(AnyText)
    fingerprint: str = _column(AnyText)


class LabelRow(_Row, table=True):
    __tablename__ = "labels"

    identity: str = _column(String(32), primary_key=True)
    """A digest of what was labelled, by whom and for what."""
    trace_id: str | None = _column(AnyText, nullable=True, index=True)
    run_id: str | None = _column(AnyText, nullable=True, index=True)
    case_id: str | None = _column(AnyText, nullable=True)
    trial: int | None = _column(BigInteger, nullable=True)
    document_id: str | None = _column(AnyText, nullable=True)
    reviewer: str = _column(AnyText)
    kind: str = _column(AnyText)
    value: Any = _column(JsonText)
    note: str = _column(AnyText)
    created_at: datetime = _column(UtcTime)


class QueueRow(_Row, table=True):
    """A trace that waits for a person's review."""

    __tablename__ = "review_queue"
    __table_args__ = (Index(None, "why", "created_at", "trace_id"),)

    trace_id: str = _column(String(32), primary_key=True)
    why: str = _column(String(16), primary_key=True)
    conversation: str | None = _column(AnyText, nullable=True)
    created_at: datetime = _column(UtcTime)


class LiveRow(_Row, table=True):
    """The monitor's score of one question to an agent."""

    __tablename__ = "live"
    __table_args__ = (
        Index(None, *_PLACE),
        Index("ix_live_blamed", "layer", *_PLACE, sqlite_where=_BLAMED, postgresql_where=_BLAMED),
        *(
            Index(f"ix_live_{name}", *_PLACE, sqlite_where=where, postgresql_where=where)
            for name, where in _RARE_OUTCOMES.items()
        ),
        Index(
            "ix_live_turns",
            "conversation",
            "start_ns",
            sqlite_where=IN_A_CONVERSATION,
            postgresql_where=IN_A_CONVERSATION,
        ),
    )

    trace_key: int = _column(Key, primary_key=True)
    span_id: str = _column(String(16), primary_key=True)
    trace_id: str = _column(String(32))
    start_ns: int = _column(BigInteger)
    conversation: str | None = _column(AnyText, nullable=True)
    question: str | None = _column(AnyText, nullable=True)
    topic: str | None = _column(AnyText, nullable=True)
    escalated: bool | None
    crashed: bool
    failed: bool | None
    layer: str | None = _column(AnyText, nullable=True)
    reason: str = _column(AnyText)
    judged: bool
    seconds: float | None = _column(Double, nullable=True)
    cost: float | None = _column(Double, nullable=True)
    checks: dict[str, Any] = _column(JSON)
    """By name: status, score and reason."""
    patterns: tuple[str, ...] = _column(TextList, nullable=True)


class LiveCountRow(_Row, table=True):
    """How many live scores of one slot of time ended alike. Slots are counted from 1970."""

    __tablename__ = "live_counts"

    width_ns: int = _column(BigInteger, primary_key=True)
    slot: int = _column(BigInteger, primary_key=True)
    outcome: str = _column(AnyText, primary_key=True)
    """A JSON list: the layer, and whether they failed, escalated and crashed."""
    traces: int = _column(BigInteger)


class FeedbackRow(_Row, table=True):
    """The latest thumb that a trace was given."""

    __tablename__ = "feedback"
    __table_args__ = (
        Index("ix_feedback_given", "has_spans", "given_ns", "trace_id"),
        Index("ix_feedback_thumb", "has_spans", "thumb", "given_ns", "trace_id"),
    )

    trace_key: int = _column(Key, primary_key=True, autoincrement=False)
    trace_id: str = _column(String(32))
    thumb: str = _column(String(4))
    given_ns: int = _column(BigInteger)
    has_spans: bool
    """Until its trace arrives it is kept, but not counted, listed or queued."""
    comment: str | None = _column(AnyText, nullable=True)


class ThumbCountRow(_Row, table=True):
    """As `live_counts`, of thumbs by the time at which they were given."""

    __tablename__ = "thumb_counts"

    width_ns: int = _column(BigInteger, primary_key=True)
    slot: int = _column(BigInteger, primary_key=True)
    outcome: str = _column(AnyText, primary_key=True)
    traces: int = _column(BigInteger)


class JudgedDayRow(_Row, table=True):
    """How many live traces went to the judges on a day, counted from 1970 in UTC."""

    __tablename__ = "judged_days"

    day: int = _column(BigInteger, primary_key=True, autoincrement=False)
    traces: int


class CalibrationRow(_Row, table=True):
    __tablename__ = "calibrations"
    __table_args__ = ({"sqlite_autoincrement": True},)

    key: int = _column(Key, primary_key=True)
    subject: str = _column(String(32), index=True)
    """A digest of the check, the judge and the prompt's version."""
    check_name: str = _column(AnyText)
    judge: str = _column(AnyText)
    prompt_version: str | None = _column(AnyText, nullable=True)
    run_id: str = _column(AnyText)
    data: dict[str, Any] = _column(JSON)
    created_at: datetime = _column(UtcTime)


class AlertRow(_Row, table=True):
    __tablename__ = "alerts"

    id: str = _column(String(32), primary_key=True)
    version: int = _column(BigInteger)
    """Rises with each change, so that of two monitors only one makes it."""
    data: dict[str, Any] = _column(JSON)


class AlertNoticeRow(_Row, table=True):
    __tablename__ = "alert_notices"

    key: int = _column(Key, primary_key=True)
    data: dict[str, Any] = _column(JSON)


class AlertDeliveryRow(_Row, table=True):
    """A notice that a webhook has not yet taken."""

    __tablename__ = "alert_deliveries"

    notice: int = _column(Key, primary_key=True)
    webhook: str = _column(String(32), primary_key=True)
    attempts: int
    due_ns: int = _column(BigInteger)
    error: str | None = _column(AnyText, nullable=True)


traces = metadata.tables["traces"]
spans = metadata.tables["spans"]
logs = metadata.tables["logs"]
fragments = metadata.tables["fragments"]
summaries = metadata.tables["summaries"]
runs = metadata.tables["runs"]
cases = metadata.tables["cases"]
trials = metadata.tables["trials"]
turns = metadata.tables["turns"]
listings = metadata.tables["listings"]
scorecards = metadata.tables["scorecards"]
verdicts = metadata.tables["verdicts"]
starts = metadata.tables["starts"]
documents = metadata.tables["documents"]
tags = metadata.tables["tags"]
labels = metadata.tables["labels"]
review_queue = metadata.tables["review_queue"]
live = metadata.tables["live"]
live_counts = metadata.tables["live_counts"]
feedback = metadata.tables["feedback"]
thumb_counts = metadata.tables["thumb_counts"]
judged_days = metadata.tables["judged_days"]
calibrations = metadata.tables["calibrations"]
alerts = metadata.tables["alerts"]
alert_notices = metadata.tables["alert_notices"]
alert_deliveries = metadata.tables["alert_deliveries"]
