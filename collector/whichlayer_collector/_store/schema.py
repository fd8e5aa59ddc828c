"""Bringing a store's tables up to this version's."""

import threading
from pathlib import Path

from sqlalchemy import Connection, column, func, inspect, select, table

from whichlayer_collector._store.database import Database, StoreError

REVISION = "0006"
"""The last file in `migrations/`. Stated here so that a current store opens without alembic."""

VERSION_TABLE = "whichlayer_version"
_ADVISORY_LOCK = int.from_bytes(b"whichlay")
# alembic.op is one object for the whole process.
_migrating = threading.Lock()


def bring_up_to_date(database: Database) -> None:
    with database.reading() as connection:
        if _revision(connection, database.name) == REVISION:
            return
    with _migrating, database.migrating() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        # Another process may have migrated while this one waited for the lock.
        if (found := _revision(connection, database.name)) != REVISION:
            _migrate(connection, found)


def _revision(connection: Connection, name: str) -> str | None:
    if VERSION_TABLE not in inspect(connection).get_table_names():
        return None
    found: str | None = connection.scalar(select(table(VERSION_TABLE, column("version_num"))))
    if found is not None and found > REVISION:
        raise StoreError(
            f"the store {name} was written by a newer whichlayer (its format is {found}, and this "
            f"version reads up to {REVISION}). Upgrade whichlayer, or set WHICHLAYER_DB to "
            "another store."
        )
    return found


def _migrate(connection: Connection, found: str | None) -> None:
    from alembic.migration import MigrationContext
    from alembic.operations import Operations
    from alembic.script import ScriptDirectory

    folder = Path(__file__).with_name("migrations")
    history = ScriptDirectory(folder, version_locations=[str(folder)])
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    with Operations.context(context):
        for step in reversed(list(history.iterate_revisions(REVISION, found or "base"))):
            step.module.upgrade()
    context.stamp(history, REVISION)
