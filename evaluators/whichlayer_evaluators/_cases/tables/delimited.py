"""CSV and its kin.

The csv module is not used: its limit on a cell's size is global to the process, and it either
swallows the rows after an unclosed quote or refuses a harmless space after a closed one.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from whichlayer_evaluators._cases.tables.split_cells import Record, check_split_cells
from whichlayer_evaluators._cases.tables.table import (
    HEADER_WITHIN,
    Table,
    Warnings,
    find_header,
    rows_under_header,
)
from whichlayer_evaluators._model import InputError, shortened

_SEPARATORS = ",;\t|"
_ONE_COLUMN = "\0"
_FORMULA = re.compile(r"'*[=+\-@]")


def read_delimited(text: str, name: str, warnings: Warnings) -> Table:
    declared = re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE)
    separator = declared[1] if declared else _find_separator(text)
    records = [
        Record(f"row {number}" + (f" (line {line})" if line != number else ""), cells, quoted)
        for number, (line, cells, quoted) in enumerate(_records(text, separator, name), 1)
    ][bool(declared) :]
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
    """The one that brings out the most known headers. With one column, commas are text."""

    def merit(separator: str) -> tuple[int, int]:
        start: list[list[str]] = []
        with suppress(InputError):
            for _, cells, _ in islice(_records(text[:200_000], separator, ""), HEADER_WITHIN):
                start.append(cells)
        index, known = find_header(start)
        return known, len(start[index]) if start else 0

    return max(_ONE_COLUMN + _SEPARATORS, key=merit)


def _records(text: str, separator: str, name: str) -> Iterator[tuple[int, list[str], set[int]]]:
    """Each record, with the line it starts on and the indexes of its quoted cells."""
    mark = re.escape(separator)
    cell_pattern = re.compile(
        rf'(?: *+"((?:[^"]++|"")*+)" *+|([^{mark}\n]*+))(?:({mark})|\n|\Z)',
    )
    position, line = 0, 1
    while position < len(text):
        start = position
        cells: list[str] = []
        in_quotes: set[int] = set()
        while found := cell_pattern.match(text, position):
            quoted, plain, more = found.groups()
            if quoted is None and plain.lstrip().startswith('"') and plain.count('"') % 2:
                at = line + text.count("\n", start, position)
                raise InputError(
                    f"{name}, line {at}: the quote that opens {shortened(plain, 40)} is not closed "
                    'at the end of its cell. Close it, and write a quote inside a cell as "".'
                )
            if quoted is not None:
                in_quotes.add(len(cells))
            cells.append(_unguarded(plain if quoted is None else quoted.replace('""', '"')))
            position = found.end()
            if not more:
                break
        yield line, cells, in_quotes
        line += text.count("\n", start, position)
