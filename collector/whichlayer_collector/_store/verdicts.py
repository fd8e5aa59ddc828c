"""What the gate said of each run. The store does not look inside it."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select

from whichlayer_collector._store.database import Database, upsert
from whichlayer_collector._store.tables import runs, verdicts

_AT_ONCE = 500


class VerdictStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, run_id: str, data: Mapping[str, Any]) -> None:
        key = select(runs.c.key).where(runs.c.id == run_id).scalar_subquery()
        with self._database.writing() as connection:
            insert = upsert(connection, verdicts).values(run_key=key, data=data)
            replacing = {"data": insert.excluded.data}
            connection.execute(
                insert.on_conflict_do_update(index_elements=["run_key"], set_=replacing)
            )

    def get(self, run_id: str) -> Mapping[str, Any] | None:
        return self.get_many([run_id]).get(run_id)

    def get_many(self, run_ids: Sequence[str]) -> dict[str, Mapping[str, Any]]:
        """By run id, of those that have one."""
        query = select(runs.c.id, verdicts.c.data).where(runs.c.key == verdicts.c.run_key)
        found: dict[str, Mapping[str, Any]] = {}
        with self._database.reading() as connection:
            for start in range(0, len(run_ids), _AT_ONCE):
                page = query.where(runs.c.id.in_(run_ids[start : start + _AT_ONCE]))
                found |= {row.id: row.data for row in connection.execute(page)}
        return found
