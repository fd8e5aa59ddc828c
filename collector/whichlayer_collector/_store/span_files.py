"""Moving the SDK's span files into the store."""

import logging
from contextlib import suppress
from pathlib import Path

from whichlayer._export import spool_files
from whichlayer_collector._otlp import OtlpError, parse_request, split_by_trace
from whichlayer_collector._store.database import Database
from whichlayer_collector._store.spans import write_spans

_log = logging.getLogger("whichlayer")


def take_in_files(database: Database, home: Path) -> int:
    """A file is deleted only once its spans are on disk. One bad file holds up no other."""
    if database.is_read_only:
        return 0
    stored = 0
    for file in spool_files(home):
        try:
            split = split_by_trace([parse_request(file.read_bytes())])
            with database.writing() as connection:
                stored += write_spans(connection, split).stored
            file.unlink()
        except FileNotFoundError:
            continue  # Another process took it in.
        except OtlpError:
            _log.warning("the span file %s is damaged, and is set aside as .damaged", file)
            with suppress(OSError):
                file.replace(file.with_suffix(".damaged"))
        except OSError as error:
            _log.warning("the span file %s is left where it is: %s", file, error.strerror)
    return stored
