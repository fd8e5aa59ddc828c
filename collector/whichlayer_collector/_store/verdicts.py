"""What the gate said of each run. The store does not look inside it."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import select

from whichlayer_collector._store.database import Database, upsert
from whichlayer_collector._store.tables import runs, verdicts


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
        query = select(verdicts.c.data).join(runs, runs.c.key == verdicts.c.run_key)
        with self._database.reading() as connection:
            found: Mapping[str, Any] | None = connection.scalar(query.where(runs.c.id == run_id))
        return found
