"""Reading a SQLite store whose file or folder cannot be written."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, Engine, NullPool, create_engine


def read_only_file(url: URL) -> Path | None:
    """The file that the URL names, if it exists and SQLite could not write to it."""
    if url.get_backend_name() != "sqlite" or not url.database or "uri" in url.query:
        return None
    file = Path(os.path.realpath(Path(url.database).expanduser()))
    # SQLite makes its log beside the file.
    has_log = os.access(file.parent, os.W_OK) or os.access(f"{file}-wal", os.W_OK)
    is_writable = os.access(file, os.W_OK) and has_log
    return file if not is_writable and os.access(file, os.R_OK) and file.is_file() else None


def read_only_engine(file: Path) -> Engine:
    """No connection is kept, so that each reading sees what the store's owner has written."""
    return create_engine(
        "sqlite://", creator=lambda: _connect(file), poolclass=NullPool, hide_parameters=True
    )


def copy_store(file: Path, to: Path) -> None:
    with closing(_connect(file)) as source, closing(sqlite3.connect(to)) as copy:
        source.backup(copy)


def _connect(file: Path) -> sqlite3.Connection:
    # With no log, all is in the file, and only as immutable does SQLite read it without making one.
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    return sqlite3.connect(
        f"{file.as_uri()}?{mode}", uri=True, isolation_level=None, check_same_thread=False
    )
