"""Where each alert stands, what it has announced, and what is still to be delivered."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, insert, select, update

from whichlayer_collector._store.database import Database, changes_a_row, inserted_key, upsert
from whichlayer_collector._store.tables import alert_deliveries, alert_notices, alerts


@dataclass(frozen=True, slots=True)
class AlertRecord:
    id: str
    version: int
    data: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Delivery:
    notice: int
    webhook: str
    """A digest. The address is a secret, and is not stored."""
    attempts: int
    due_ns: int
    error: str | None
    data: dict[str, Any]


class AlertStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[AlertRecord]:
        with self._database.reading() as connection:
            return [AlertRecord(**row._asdict()) for row in connection.execute(select(alerts))]

    def put(
        self,
        id: str,
        version: int,
        data: dict[str, Any] | None,
        notice: dict[str, Any] | None = None,
        webhooks: Collection[str] = (),
    ) -> bool:
        """Replace the version that was read (0 for none), or with no data, delete it.

        False, and nothing is written, if another monitor was first. So a notice is made once.
        """
        seen = (alerts.c.id == id) & (alerts.c.version == version)
        with self._database.writing() as connection:
            change: Any
            if data is None:
                change = delete(alerts).where(seen)
            elif version:
                change = update(alerts).where(seen).values(version=version + 1, data=data)
            else:
                new = upsert(connection, alerts).values(id=id, version=1, data=data)
                change = new.on_conflict_do_nothing()
            if not changes_a_row(connection, change):
                return False
            if notice is not None:
                key = inserted_key(connection, insert(alert_notices).values(data=notice))
                for webhook in webhooks:
                    row = {"notice": key, "webhook": webhook, "attempts": 0, "due_ns": 0}
                    connection.execute(insert(alert_deliveries), row)
            return True

    def notices(self, limit: int) -> list[dict[str, Any]]:
        """Newest first."""
        query = select(alert_notices.c.data).order_by(alert_notices.c.key.desc()).limit(limit)
        with self._database.reading() as connection:
            return list(connection.execute(query).scalars())

    def undelivered(self) -> list[Delivery]:
        """Oldest first."""
        query = (
            select(alert_deliveries, alert_notices.c.data)
            .join(alert_notices, alert_notices.c.key == alert_deliveries.c.notice)
            .order_by(alert_deliveries.c.notice)
        )
        with self._database.reading() as connection:
            return [Delivery(**row._asdict()) for row in connection.execute(query)]

    def claim(self, delivery: Delivery, until_ns: int) -> bool:
        """Take the next attempt, unless another monitor has. It is free again at `until_ns`."""
        return self._change(delivery, delivery.attempts, due_ns=until_ns)

    def postpone(self, claimed: Delivery, until_ns: int, error: str) -> None:
        self._change(claimed, claimed.attempts + 1, due_ns=until_ns, error=error)

    def forget(self, delivery: Delivery) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(alert_deliveries).where(*_same(delivery)))

    def _change(self, delivery: Delivery, attempts: int, **values: object) -> bool:
        change = (
            update(alert_deliveries)
            .where(*_same(delivery), alert_deliveries.c.attempts == attempts)
            .values(attempts=delivery.attempts + 1, **values)
        )
        with self._database.writing() as connection:
            return connection.execute(change).rowcount == 1


def _same(delivery: Delivery) -> tuple[Any, ...]:
    columns = alert_deliveries.c
    return columns.notice == delivery.notice, columns.webhook == delivery.webhook
