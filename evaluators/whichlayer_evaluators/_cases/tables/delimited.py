"""CSV and TSV, with any of the usual separators."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from whichlayer_evaluators._cases.tables.source import MOST_BYTES
from whichlayer_evaluators._cases.tables.split_cells import CsvRecord, check_split_cells
from whichlayer_evaluators._cases.tables.table import (
    HEADER_WITHIN,
    Table,
    Warnings,
    find_header,
    rows_under_header,
)
from whichlayer_evaluators._model import InputError, shortened

_SEPARATORS = ",;\t|"
_ONE_COLUMN = "\x1f"
_FORMULA = re.compile(r"'*[=+\-@]")


def read_delimited(text: str, name: str, warnings: Warnings) -> Table:
    # The module's limit is 128 KB a cell, which retrieved documents exceed. It is only raised.
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    declared = re.match(r'"?sep=([^"\n ])"?[,;\t]*\n', text, re.IGNORECASE)
    separator = declared[1] if declared else _find_separator(text)
    try:
        records = list(_records(text, separator, name))
    except InputError:
        # Files typed by hand have spaces after closing quotes, which the module refuses.
        tidied = re.sub(rf'" +(?=[{re.escape(separator)}\n]|\Z)', '"', text)
        records = list(_records(tidied, separator, name))
    records = records[bool(declared) :]
    rows = rows_under_header([(record.place, record.cells) for record in records], name, warnings)
    if separator == ",":
        check_split_cells(records, name, warnings)
    return Table(name, warnings, rows, semicolons=separator == ";")


def guarded(cell: str) -> str:
    """The cell with an apostrophe in front, if a spreadsheet would run it as a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    if cell.startswith("'") and _FORMULA.match(cell):
        return cell[1:]
    as_text = re.fullmatch(r'="([^"]*)"', cell)
    return as_text[1] if as_text else cell


def _find_separator(text: str) -> str:
    """The one that brings out the most known headers. With one column, commas are text.

    csv.Sniffer counts characters, so titles above the header and lists in cells mislead it.
    """

    def header_fit(separator: str) -> tuple[int, int]:
        start: list[list[str]] = []
        with suppress(csv.Error):
            rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            start.extend(islice(rows, HEADER_WITHIN))
        index, known = find_header(start)
        return known, len(start[index]) if start else 0

    lines = io.StringIO(text[:200_000].lstrip()).readlines()
    return max(_ONE_COLUMN + _SEPARATORS, key=header_fit)


def _records(text: str, separator: str, name: str) -> Iterator[CsvRecord]:
    lines = io.StringIO(text).readlines()
    # Unless it is strict, the reader takes the rows after an unclosed quote for one cell.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = 0
    try:
        for number, cells in enumerate(reader, 1):
            place = f"row {number}" + (f" (line {start + 1})" if start + 1 != number else "")
            written = "".join(lines[start : reader.line_num])
            yield CsvRecord(place, list(map(_unguarded, cells)), written)
            start = reader.line_num
    except csv.Error:
        raise InputError(
            f"{name}, line {start + 1}: the quote that opens a cell of "
            f"{shortened(lines[start].strip(), 60)} is not closed at the end of that cell. "
            'Put quotes around the whole cell, and write a quote inside it as "".'
        ) from None
