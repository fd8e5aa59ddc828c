"""Reading a golden set or an answers file, whichever tool wrote it."""

from pathlib import Path

from whichlayer_evaluators._cases.columns import meaning_of
from whichlayer_evaluators._cases.other_tools.beir import find_qrels, with_qrels
from whichlayer_evaluators._cases.other_tools.formats import BEIR, FORMATS
from whichlayer_evaluators._cases.other_tools.mapping import Record, Records, translated
from whichlayer_evaluators._cases.other_tools.values import inside
from whichlayer_evaluators._cases.tables import Table, read_table


def read_case_table(source: str | Path, *, prefer: str = "question") -> Table:
    file, qrels = find_qrels(source)
    table = read_table(file, prefer=prefer, unpack=_records)
    if file != source or Records(row.cells for row in table.rows).fit(BEIR):
        table = with_qrels(table, qrels)
    return in_our_columns(table)


def in_our_columns(table: Table) -> Table:
    """A table that already has our columns comes back as it is."""
    records = Records(row.cells for row in table.rows)
    for format in FORMATS:
        if records.fit(format):
            table = translated(table, format)
            records = Records(row.cells for row in table.rows)
    return table


def _records(file: Record) -> list[object] | None:
    """The records of a file that is one object, if that is a tool's data set or one record."""
    for format in FORMATS:
        if format.unpack and (records := format.unpack(file)) is not None:
            return records
        listed = inside(file, format.rows) if format.rows else None
        if isinstance(listed, list) and Records(listed).fit(format):
            return listed
    return [file] if any(map(Records([file]).fit, FORMATS)) and not _is_columns(file) else None


def _is_columns(file: Record) -> bool:
    """A mapping of whole columns has the same keys as one record, but several questions."""
    match next((file[key] for key in file if meaning_of(key) == "question"), None):
        case dict(by_index):
            return all(isinstance(question, str) for question in by_index.values())
        case list(questions):
            return all(isinstance(question, str) for question in questions)
    return False
