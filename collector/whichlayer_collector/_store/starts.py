"""Runs that were asked for, and may never have begun. They hold a name, and outdate older runs."""

import itertools

from sqlalchemy import Connection, func, select

from whichlayer_collector._store.database import Database, upsert
from whichlayer_collector._store.tables import runs, starts
from whichlayer_collector._store.values import digest

_NAMING_LOCK = int.from_bytes(b"wl-names")


class StartStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def mark(self, name: str | None) -> None:
        """Say that a run is about to be made. None is one that will be named later."""
        with self._database.writing() as connection:
            _mark(connection, name or "")

    def reserve(self, stem: str) -> str:
        """Mark a numbered name that no other process can get."""
        with self._database.writing() as connection:
            name = free_name(connection, stem)
            _mark(connection, name)
        return name

    def any_since(self, run_id: str, name: str | None = None) -> bool:
        """Whether a run, or one of this name, was asked for after this one began."""
        key = select(runs.c.key).where(runs.c.id == run_id).scalar_subquery()
        query = select(starts.c.after_key).where(starts.c.after_key >= key).limit(1)
        if name is not None:
            query = query.where(starts.c.name_digest == digest(name))
        with self._database.reading() as connection:
            return connection.execute(query).first() is not None


def free_name(connection: Connection, stem: str) -> str:
    """The stem with the first number not yet taken. It stays free until this transaction ends."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_NAMING_LOCK)))
    taken = set(connection.scalars(select(runs.c.name)))
    held = set(connection.scalars(select(starts.c.name_digest)))
    names = (f"{stem}-{number}" for number in itertools.count(1))
    return next(name for name in names if name not in taken and digest(name) not in held)


def _mark(connection: Connection, name: str) -> None:
    newest = connection.scalar(select(func.max(runs.c.key))) or 0
    insert = upsert(connection, starts).values(name_digest=digest(name), after_key=newest)
    connection.execute(
        insert.on_conflict_do_update(index_elements=["name_digest"], set_={"after_key": newest})
    )
