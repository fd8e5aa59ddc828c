"""What reviewers said of a trace, a trial or a document in it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime

from pydantic import JsonValue
from sqlalchemy import ColumnElement, Connection, false, or_, select

from whichlayer_collector._store.database import Database, upsert
from whichlayer_collector._store.tables import labels
from whichlayer_collector._store.values import digest, to_json


@dataclass(frozen=True, slots=True, kw_only=True)
class Label:
    trace_id: str | None
    """None for a trial that has no trace, such as one from an answers file."""
    run_id: str | None = None
    case_id: str | None = None
    trial: int | None = None
    document_id: str | None = None
    """Which of several things in it: a search result, or a golden case made of it."""
    reviewer: str
    kind: str
    """What was judged, such as "correctness" or "relevance"."""
    value: JsonValue
    note: str = ""
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))


class LabelStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, new: Iterable[Label]) -> None:
        """Save all or none. Each replaces its reviewer's last of that kind on the same thing."""
        if new := [*new]:
            with self._database.writing() as connection:
                _write(connection, new)

    def update(self, kind: str, decide: Callable[[Sequence[Label]], Iterable[Label]]) -> None:
        """Put what `decide` makes of all the labels of a kind, which nobody changes meanwhile."""
        with self._database.writing() as connection:
            if connection.dialect.name == "postgresql":
                connection.exec_driver_sql("LOCK TABLE labels IN SHARE ROW EXCLUSIVE MODE")
            if new := [*decide(_read(connection, labels.c.kind == kind))]:
                _write(connection, new)

    def about(
        self, kind: str, *, trace_ids: Collection[str] = (), run_ids: Collection[str] = ()
    ) -> Sequence[Label]:
        """Those of one kind on any of a few thousand traces or runs, oldest first."""
        given = (labels.c.trace_id, trace_ids), (labels.c.run_id, run_ids)
        on_any = or_(false(), *(column.in_([*ids]) for column, ids in given if ids))
        with self._database.reading() as connection:
            return _read(connection, labels.c.kind == kind, on_any)

    def list(
        self, *, trace_id: str | None = None, run_id: str | None = None, kind: str | None = None
    ) -> list[Label]:
        """The labels that match every filter given, oldest first."""
        wanted = {"trace_id": trace_id, "run_id": run_id, "kind": kind}
        filters = (labels.c[name] == text for name, text in wanted.items() if text is not None)
        with self._database.reading() as connection:
            return _read(connection, *filters)


def _read(connection: Connection, *filters: ColumnElement[bool]) -> list[Label]:
    query = select(*(labels.c[each.name] for each in fields(Label))).where(*filters)
    rows = connection.execute(query.order_by(labels.c.created_at, labels.c.identity))
    return [Label(**row._asdict()) for row in rows]


def _write(connection: Connection, new: Iterable[Label]) -> None:
    rows = {_identity(label): asdict(label) for label in new}
    insert = upsert(connection, labels)
    connection.execute(
        insert.on_conflict_do_update(
            index_elements=["identity"],
            set_={name: insert.excluded[name] for name in ("value", "note", "created_at")},
        ),
        [dict(rows[identity], identity=identity) for identity in sorted(rows)],
    )


def _identity(label: Label) -> str:
    subject = label.trace_id, label.run_id, label.case_id, label.trial, label.document_id
    return digest(to_json([*subject, label.reviewer, label.kind]))
