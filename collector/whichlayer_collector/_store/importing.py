"""Storing the traces in files: those that a user gives, and the SDK's waiting span files."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from whichlayer._export import spool_files
from whichlayer_collector._otlp import SPANS, OtlpError, read_trace_file, split_with_logs
from whichlayer_collector._store.database import Database
from whichlayer_collector._store.writing import Added, write_splits

_BYTES_A_TRANSACTION = 2 * 2**20
_ERRORS_KEPT = 5

_log = logging.getLogger("whichlayer")


@dataclass(slots=True)
class Imported:
    """What became of one file. Its sound parts are stored, whatever was wrong with the others."""

    added: Added = field(default_factory=Added)
    trace_ids: dict[str, None] = field(default_factory=dict)
    """Of the traces that have spans in the file, new or not, in the file's order."""
    errors: list[str] = field(default_factory=list)
    """Why parts could not be read: the first few reasons."""
    error_count: int = 0


def import_file(database: Database, file: BinaryIO) -> Imported:
    imported = Imported()
    for request in _joined_requests(file, imported):
        splits = split_with_logs(request)
        with database.writing() as connection:
            imported.added += write_splits(connection, splits)
        for split in splits:
            if split.signal is SPANS:
                imported.trace_ids |= dict.fromkeys(split.fragments)
    return imported


def take_in_files(database: Database, home: Path) -> int:
    """A file is deleted only once its spans are on disk. One bad file holds up no other."""
    if database.is_read_only:
        return 0
    stored = 0
    for path in spool_files(home):
        try:
            with path.open("rb") as file:
                imported = import_file(database, file)
            stored += imported.added.stored
            if imported.errors:
                _log.warning("the span file %s is damaged, and is set aside as .damaged", path)
                with suppress(OSError):
                    path.replace(path.with_suffix(".damaged"))
            else:
                path.unlink()
        except FileNotFoundError:
            continue  # Another process took it in.
        except OSError as error:
            _log.warning("the span file %s is left where it is: %s", path, error.strerror)
    return stored


def _joined_requests(file: BinaryIO, imported: Imported) -> Iterator[bytes]:
    """The file's requests, laid end to end up to the size of a transaction. Notes its errors."""
    joined = bytearray()
    for part in read_trace_file(file):
        if isinstance(part, OtlpError):
            imported.error_count += 1
            if len(imported.errors) < _ERRORS_KEPT:
                imported.errors.append(str(part))
            continue
        joined += part.SerializeToString()
        if len(joined) >= _BYTES_A_TRANSACTION:
            request, joined = bytes(joined), bytearray()
            yield request
    if joined:
        yield bytes(joined)
