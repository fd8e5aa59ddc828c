"""How well each judge agreed with people, each time that it was measured."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import insert, select

from whichlayer_collector._store.database import Database
from whichlayer_collector._store.tables import calibrations
from whichlayer_collector._store.values import digest, to_json


@dataclass(frozen=True, slots=True, kw_only=True)
class CalibrationRecord:
    check_name: str
    judge: str
    prompt_version: str | None
    run_id: str
    data: dict[str, Any]
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))


class CalibrationStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, records: Iterable[CalibrationRecord]) -> None:
        """Save all or none. Earlier records stay."""
        rows = [
            dict(asdict(each), subject=_subject(each.check_name, each.judge, each.prompt_version))
            for each in records
        ]
        if rows:
            with self._database.writing() as connection:
                connection.execute(insert(calibrations), rows)

    def latest(
        self, check: str, judge: str, prompt_version: str | None
    ) -> CalibrationRecord | None:
        query = (
            select(*(calibrations.c[each.name] for each in fields(CalibrationRecord)))
            .where(calibrations.c.subject == _subject(check, judge, prompt_version))
            .order_by(calibrations.c.key.desc())
            .limit(1)
        )
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        return None if row is None else CalibrationRecord(**row._asdict())


def _subject(check: str, judge: str, prompt_version: str | None) -> str:
    return digest(to_json([check, judge, prompt_version]))
