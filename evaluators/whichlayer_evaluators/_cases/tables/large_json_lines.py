"""Reading a large JSON Lines file a line at a time."""

from pathlib import Path

from whichlayer_evaluators._cases.tables.literals import JSON
from whichlayer_evaluators._cases.tables.records import cells_of_record
from whichlayer_evaluators._cases.tables.source import MOST_BYTES, is_url
from whichlayer_evaluators._cases.tables.spool import Spool, SpooledCells
from whichlayer_evaluators._cases.tables.table import Row, Table, Warnings

# Read whole, a file takes about ten times its size in memory.
_LEAST_BYTES = 4_000_000


def read_large_json_lines(source: str | Path) -> Table | None:
    """None unless it is large, in UTF-8, and has one object on each of several lines.

    The reader of whole files takes all others, and says what is wrong with them.
    """
    if is_url(source) or (path := Path(source).expanduser()).suffix not in (".jsonl", ".ndjson"):
        return None
    spool: Spool[dict[str, object]]
    shared: dict[tuple[str, ...], tuple[str, ...]] = {}
    rows = []
    try:
        if not _LEAST_BYTES <= path.stat().st_size <= MOST_BYTES:
            return None
        spool = Spool()
        with path.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if not line.strip():
                    continue
                if "\0" in line or not isinstance(record := JSON.decode(line), dict):
                    return None
                cells = cells_of_record(record, f"{path}, line {number}")
                headers = shared.setdefault(tuple(cells), tuple(cells))
                rows.append(Row(f"line {number}", SpooledCells(headers, spool, len(spool))))
                spool.append(cells)
    except (OSError, ValueError, RecursionError):
        return None
    return Table(str(path), Warnings(str(path)), rows, is_on_disk=True) if rows[1:] else None
