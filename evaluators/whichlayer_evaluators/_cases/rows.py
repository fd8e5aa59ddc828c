"""A table's rows by column, with every fault tied to its file, row and column."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from whichlayer_evaluators._cases.cells import Cell, decimal_mark_of, quoted
from whichlayer_evaluators._cases.columns import (
    choose_header,
    column_for,
    fallback_for,
    meaning_of,
    near_miss,
)
from whichlayer_evaluators._cases.tables import CellError, Row, Table, is_blank
from whichlayer_evaluators._model import InputError, listed, shortened

T = TypeVar("T")
_FORBIDDING = ("forbidden_tools", "forbidden_sources", "must_not_include")
"""Left unread, one of these would let every trial pass."""
_NUMBERS = ("weight", "max_cost", "max_seconds", "seconds", "cost")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NV|(?:REF|VALUE|DIV/0|NUM|NULL|BEZUG|WERT)!|NAME\?)")


@dataclass(frozen=True, slots=True)
class Entry:
    """One row, with the header that stands for each known column."""

    table: Table
    row: Row
    headers: Mapping[str, str]
    decimal_mark: str | None

    def has(self, column: str) -> bool:
        return column in self.headers and not is_blank(self.row.cells[self.headers[column]])

    def read(self, column: str, parse: Callable[[Cell], T]) -> T | None:
        """None for a blank cell."""
        if not self.has(column):
            return None
        value = self.row.cells[self.headers[column]]
        if isinstance(value, str) and _SPREADSHEET_ERROR.fullmatch(value):
            raise self.refuse(f"{value} is a spreadsheet's error. Mend or empty the cell.", column)
        return self.read_header(self.headers[column], parse)

    def read_header(self, header: str, parse: Callable[[Cell], T]) -> T:
        value = self.row.cells[header]
        place = f"{self.row.place}, column '{shortened(header)}'"

        def warn(doubt: str) -> None:
            kind = header, doubt.rpartition(". ")[2]
            self.table.warnings.add(f"{quoted(value)} {doubt}", place, kind=kind)

        try:
            return parse(Cell(value, warn, self.decimal_mark))
        except CellError as error:
            raise InputError(f"{self.table.name}, {place}: {error}") from None

    def refuse(self, message: str, column: str | None = None) -> InputError:
        place = f", column '{self.headers[column]}'" if column in self.headers and column else ""
        return InputError(f"{self.table.name}, {self.row.place}{place}: {message}")

    def warn(self, message: str, *, kind: str) -> None:
        self.table.warnings.add(message, self.row.place, kind=kind)


def entries_of(table: Table, wanted: Collection[str]) -> list[Entry]:
    """The rows that hold anything. A header that nearly names a `wanted` column is warned of."""

    @cache
    def headers_for(keys: tuple[str, ...]) -> dict[str, str]:
        rivals: dict[str, list[str]] = {}
        for key in keys:
            if column := column_for(key):
                rivals.setdefault(column, []).append(key)
        chosen = {column: choose_header(column, names) for column, names in rivals.items()}
        for key in keys:
            if column := fallback_for(key):
                chosen.setdefault(column, key)
        for key in keys:
            column = meaning_of(key)
            # Beside a question, a query or a prompt is another thing.
            if column and chosen[column] != key and fallback_for(key) != "question":
                table.warnings.add(f"'{key}' is not read, because '{chosen[column]}' is there.")
            elif not column and (meant := near_miss(key)) in wanted and meant not in chosen:
                unread = f"no check reads the column '{shortened(key)}'. Did you mean '{meant}'?"
                if meant in _FORBIDDING:
                    raise InputError(f"{table.name}: {unread} If not, give it a name less like it.")
                table.warnings.add(unread)
        return chosen

    named = []
    for row in table.rows:
        try:
            if not all(map(is_blank, row.cells.values())):
                named.append((row, headers_for(tuple(row.cells))))
        except ValueError as error:
            raise InputError(f"{table.name}, {row.place}: {error}") from None
    if not named:
        raise InputError(f"{table.name}: there are no rows. Add one for each question.")
    marks = {
        decimal_mark_of(row.cells[headers[column]])
        for row, headers in named
        for column in _NUMBERS
        if column in headers
    } - {None}
    if not marks and table.semicolons:
        marks = {";"}
    mark = marks.pop() if len(marks) == 1 else None
    return [Entry(table, row, headers, mark) for row, headers in named]


def require(entries: list[Entry], *columns: str) -> None:
    """Refuse a table that has none of these columns."""
    if any(column in entry.headers for entry in entries for column in columns):
        return
    found = list(entries[0].row.cells)
    close = [header for header in found if near_miss(header) in columns]
    remedy = f"Rename '{close[0]}' to" if close else "Name one of them"
    raise InputError(
        f"{entries[0].table.name}: no column is named '{columns[0]}'. "
        f"The columns are {listed(found, most=12)}. {remedy} '{columns[0]}'."
    )
