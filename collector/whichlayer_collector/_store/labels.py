"""What reviewers said of a trace, a trial or a document in it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime

from pydantic import JsonValue
from sqlalchemy import select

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
        rows = {_identity(label): asdict(label) for label in new}
        if not rows:
            return
        with self._database.writing() as connection:
            insert = upsert(connection, labels)
            connection.execute(
                insert.on_conflict_do_update(
                    index_elements=["identity"],
                    set_={name: insert.excluded[name] for name in ("value", "note", "created_at")},
                ),
                [dict(rows[identity], identity=identity) for identity in sorted(rows)],
            )

    def list(
        self, *, trace_id: str | None = None, run_id: str | None = None, kind: str | None = None
    ) -> list[Label]:
        """The labels that match every filter given, oldest first."""
        wanted = {"trace_id": trace_id, "run_id": run_id, "kind": kind}
        query = (
            select(*(labels.c[each.name] for each in fields(Label)))
            .where(*(labels.c[name] == text for name, text in wanted.items() if text is not None))
            .order_by(labels.c.created_at, labels.c.identity)
        )
        with self._database.reading() as connection:
            return [Label(**row._asdict()) for row in connection.execute(query)]


def _identity(label: Label) -> str:
    subject = label.trace_id, label.run_id, label.case_id, label.trial, label.document_id
    return digest(to_json([*subject, label.reviewer, label.kind]))
