"""Connections and transactions, and all that differs between SQLite and PostgreSQL in them."""

import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar, cast

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Executable,
    Insert,
    QueuePool,
    Table,
    create_engine,
    event,
    make_url,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from whichlayer._export import close_to_others, owner_only
from whichlayer_collector._store.read_only import copy_store, read_only_engine, read_only_file
from whichlayer_collector._store.values import to_json

_T = TypeVar("_T")

_VALUES_A_STATEMENT = 5000
_LOCK_WAIT_SECONDS = 30
_URL_FORMS = (
    "Set WHICHLAYER_DB to a URL such as sqlite:///runs.db or postgresql://user@host/database."
)
# Older ones take only 999 values in a statement. RETURNING would need 3.35, so we do without it:
# Red Hat Enterprise Linux 9 and Debian 11 have 3.34.
_OLDEST_SQLITE = (3, 32)
# For each transaction, since a pooler such as PgBouncer runs each on any of its sessions. A commit
# is our promise that spans are on disk, whatever the server's default.
_POSTGRES_SETTINGS = (
    f"SELECT set_config('lock_timeout', '{_LOCK_WAIT_SECONDS}s', true), "
    "CASE WHEN current_setting('synchronous_commit') = 'off' "
    "THEN set_config('synchronous_commit', 'on', true) END"
)
_PSYCOPG = "postgresql+psycopg"
# The URL may give others. Without these, a server that vanishes holds a writer for many minutes.
_LIBPQ_DEFAULTS = {
    "application_name": "whichlayer",
    "client_encoding": "utf8",
    "connect_timeout": "10",
    "keepalives_idle": "30",
    "tcp_user_timeout": "60000",
}


class StoreError(Exception):
    """The store cannot be opened, read or written. The message says which store, and why."""


class Database:
    """Safe to share between threads: each transaction has a connection to itself."""

    def __init__(self, address: str | URL) -> None:
        try:
            url = make_url(address)
        except (ArgumentError, ValueError):
            # The text is not repeated, as it may hold a password.
            raise StoreError(f"the store's address is not a database URL. {_URL_FORMS}") from None
        if url.drivername in ("postgres", "postgresql"):
            url = url.set(drivername=_PSYCOPG)
        backend = url.get_backend_name()
        public = url.set(drivername=backend, query={}).render_as_string(hide_password=True)
        self.name = url.database if backend == "sqlite" and url.database else public
        self.server_url = None if backend == "sqlite" else url.render_as_string(hide_password=False)
        if backend not in ("sqlite", "postgresql"):
            raise StoreError(f"the store {self.name} is not SQLite or PostgreSQL. {_URL_FORMS}")
        if backend == "sqlite" and sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise StoreError(
                f"cannot open the store {self.name}: it needs SQLite "
                f"{'.'.join(map(str, _OLDEST_SQLITE))} or later, and this Python has "
                f"{sqlite3.sqlite_version}. Use a Python with a newer one, such as uv's or "
                "conda's, or set WHICHLAYER_DB to a PostgreSQL database."
            )
        self._read_only = read_only_file(url)
        self._copy: TemporaryDirectory[str] | None = None
        try:
            if self._read_only:
                self._engine = read_only_engine(self._read_only)
            else:
                self._engine = _sqlite_engine(url) if backend == "sqlite" else _server_engine(url)
        except ImportError as error:
            raise StoreError(
                f"cannot open the store {self.name}: {error}. For PostgreSQL, install "
                "whichlayer with its extra [postgres], and start the URL with postgresql://."
            ) from error
        except (ArgumentError, OSError) as error:
            raise StoreError(f"cannot open the store {self.name}: {error}") from error
        if self._engine.dialect.is_async:
            raise StoreError(f"the store {self.name} names an async driver. {_URL_FORMS}")

    @property
    def is_read_only(self) -> bool:
        return self._read_only is not None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Each statement sees what was committed before it began, and blocks no writer."""
        with self._explaining("read"), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, on disk when the block ends."""
        if self._read_only:
            raise StoreError(
                f"cannot write to the store {self.name}: its file or folder is read-only. "
                "Mend that, or set WHICHLAYER_DB to another store."
            )
        with self._transaction() as connection:
            yield connection

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        """As `writing`, but a read-only store is from now on read from a temporary copy."""
        if self._read_only:
            try:
                self._copy = TemporaryDirectory(prefix="whichlayer-")
                copy = Path(self._copy.name, "store.db")
                copy_store(self._read_only, copy)
            except (OSError, sqlite3.Error) as error:
                raise StoreError(
                    f"the store {self.name} is read-only and in an older format, and cannot be "
                    f"copied to be read: {error}. Set TMPDIR to a folder with room for it."
                ) from error
            self._engine = _sqlite_engine(URL.create("sqlite", database=str(copy)))
        with self._transaction() as connection:
            yield connection

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._explaining("write to"), self._engine.begin() as connection:
            if connection.dialect.name == "sqlite":
                # A transaction that begins by reading cannot wait for the write lock: it fails.
                sqlite_cursor(connection).execute("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(_POSTGRES_SETTINGS)
            yield connection

    def checkpoint(self) -> None:
        """Move SQLite's log into its file, holding up no writer. For a moment with little to do.

        The next commits then write over the log, which syncs a third sooner than adding to it.
        """
        if self.server_url is None and not self._read_only:
            with self.reading() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").close()

    def close(self) -> None:
        self._engine.dispose()
        if self._copy:
            self._copy.cleanup()

    @contextmanager
    def _explaining(self, action: str) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            reason = str(cause).strip().partition("\n")[0]
            raise StoreError(
                f"cannot {action} the store {self.name}: {reason}. "
                "Mend that, or set WHICHLAYER_DB to another store."
            ) from error


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes ON CONFLICT, which both databases spell alike."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)  # type: ignore[no-any-return]


def in_batches(items: list[_T]) -> list[list[_T]]:
    """Both databases limit the number of values in one statement."""
    size = _VALUES_A_STATEMENT
    return [items[start : start + size] for start in range(0, len(items), size)]


def sqlite_cursor(connection: Connection) -> sqlite3.Cursor:
    """For writing spans, where SQLAlchemy's work on a statement costs more than SQLite's."""
    return cast(sqlite3.Cursor, connection.connection.cursor())


def changes_a_row(
    connection: Connection, statement: Executable, row: Mapping[str, Any] | None = None
) -> bool:
    """Run an INSERT, UPDATE or DELETE, and say whether it wrote anything."""
    # Without the option, PostgreSQL's driver loses the count of an INSERT.
    result = connection.execute(statement, row, execution_options={"preserve_rowcount": True})
    return result.rowcount > 0


def inserted_key(connection: Connection, insert: Insert) -> int:
    """Run an INSERT of one row, and return the key that the database gave it."""
    key: Any = connection.execute(insert).inserted_primary_key
    return int(key[0])


def _make_private(file: Path) -> None:
    """SQLite gives a database's journal files the mode of the database."""
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    # Only a new file is opened: closing one that is in use would drop this process's locks on it.
    with suppress(OSError):
        open(file, "xb", opener=owner_only).close()
    for ending in "", "-wal", "-shm":
        if (part := file.with_name(file.name + ending)).is_file():
            close_to_others(part)


def _server_engine(url: URL) -> Engine:
    return create_engine(
        url.set(query={**_LIBPQ_DEFAULTS, **url.query}),
        json_serializer=to_json,
        hide_parameters=True,
        pool_pre_ping=True,
        max_overflow=-1,
        # Writers read again after taking a row's lock, and must see what its last holder wrote.
        isolation_level="READ COMMITTED",
        # A plan kept from when the tables were small would scan them once they are large.
        connect_args={"prepare_threshold": None} if url.drivername == _PSYCOPG else {},
    )


def _sqlite_engine(url: URL) -> Engine:
    in_memory = url.database in (None, "", ":memory:")
    if url.database and not in_memory and "uri" not in url.query:
        # Absolute, because connections are made later too, and an agent may change directory.
        file = Path(url.database).expanduser().absolute()
        _make_private(file)
        url = url.set(database=str(file))
    engine = create_engine(
        url,
        json_serializer=to_json,
        hide_parameters=True,
        poolclass=QueuePool,
        # A database in memory lives in its one connection.
        pool_size=1 if in_memory else 5,
        max_overflow=0 if in_memory else -1,
        pool_use_lifo=True,
        connect_args={
            "timeout": _LOCK_WAIT_SECONDS,
            "isolation_level": None,
            "check_same_thread": False,
        },
    )
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            break
        except sqlite3.OperationalError as error:
            # SQLite does not wait for the lock that this change needs in a new file.
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    connection.execute("PRAGMA synchronous=FULL")
    # Trace ids are random, so every batch touches pages all over their index. A cache that holds
    # it, and fewer checkpoints that each write a page once, keep a large store as fast as a small.
    connection.execute("PRAGMA cache_size=-16384")
    connection.execute("PRAGMA wal_autocheckpoint=16384")
