"""Moving the SDK's span files into the store."""

import logging
from pathlib import Path

from whichlayer._runtime import read_spool_file, spool_files

from whichlayer_collector._otlp import parse_request, split_by_trace
from whichlayer_collector._store._database import Database
from whichlayer_collector._store._spans import write_spans

_log = logging.getLogger("whichlayer")


def take_in_files(database: Database, home: Path) -> int:
    stored = 0
    for file in spool_files(home):
        for request in read_spool_file(file):
            with database.writing() as connection:
                stored += write_spans(connection, split_by_trace([parse_request(request)])).stored
        file.unlink(missing_ok=True)
    return stored
