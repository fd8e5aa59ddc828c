"""xlsx files, with each cell read as its author saw it."""

import io
import re
import warnings as python_warnings
from bisect import bisect_right
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import from_excel
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from whichlayer_evaluators._cases.columns import meaning_of
from whichlayer_evaluators._cases.tables.literals import Unquoted
from whichlayer_evaluators._cases.tables.source import MOST_BYTES
from whichlayer_evaluators._cases.tables.table import (
    HEADER_WITHIN,
    MOST_CELLS,
    Table,
    Warnings,
    find_header,
    rows_under_header,
)
from whichlayer_evaluators._model import InputError, listed

_EXACT_BELOW = 1e15


class _Sheet(WorkSheetParser):
    """The filled cells of a sheet, from one pass of openpyxl's own parser.

    Its worksheets build every cell up to the farthest, which is gigabytes for a stray one at
    Z1048576. In read-only mode they tell neither of merged cells nor of formulas with no value.
    """

    def __init__(self, book: ExcelReader, title: str, part: str) -> None:
        super().__init__(book.archive.open(part), book.shared_strings, True, book.wb.epoch)
        self.title = title
        self.uncomputed_rows: list[int] = []
        self._worksheet: Any = book.wb[title]

    def parse_cell(self, element: Any) -> Any:
        cell: Any = super().parse_cell(element)
        # A formula that gave empty text has the type "str".
        is_empty = cell["value"] is None and cell["data_type"] != "str"
        if is_empty and element.find(FORMULA_TAG) is not None:
            self.uncomputed_rows.append(cell["row"])
        return cell

    def filled_rows(self) -> Iterator[tuple[int, dict[int, object]]]:
        parsed: Any = self.parse()
        for number, cells in parsed:
            filled = (ReadOnlyCell(self._worksheet, **c) for c in cells if c["value"] is not None)
            if row := {cell.column: self._shown(cell) for cell in filled}:
                yield number, row

    def _shown(self, cell: Any) -> object:
        value = cell.value
        if isinstance(value, str):
            # Excel spells a carriage return so.
            return value.replace("_x000D_", "")
        if cell.data_type != "n":
            return value
        if cell.is_date:
            return from_excel(value, self.epoch, is_timedelta_format(cell.number_format))
        return _as_shown(value, cell.number_format)


def read_workbook(data: bytes, name: str, warnings: Warnings, prefer: str) -> Table:
    """Of the visible sheets with the column `prefer`, or else of all, the best match is read."""
    try:
        with python_warnings.catch_warnings(action="ignore"):
            sheet = _best_sheet(data, name, warnings, prefer)
            rows = _rows(sheet, name)
    except InputError:
        raise
    except Exception as error:  # The readers of zip and XML each raise their own.
        raise InputError(
            f"{name}: cannot be opened as a spreadsheet ({error}). "
            "Save it again as xlsx or CSV, with no password."
        ) from None
    for number in sheet.uncomputed_rows:
        warnings.add(
            "a formula has no value here, so its cell counts as empty. "
            "If it should have one, open the file in a spreadsheet and save it.",
            f"sheet '{sheet.title}', row {number}",
        )
    columns = sorted(set().union(*rows.values()))
    if len(rows) * len(columns) > MOST_CELLS:
        raise InputError(
            f"{name}: a sheet spreads over {len(rows):,} rows and {len(columns):,} columns, which "
            f"is over {MOST_CELLS:,} cells. Delete the cells outside the table, or save it as CSV."
        )
    grid = [(f"sheet '{sheet.title}', row {n}", list(map(rows[n].get, columns))) for n in rows]
    return Table(name, warnings, rows_under_header(grid, name, warnings, columns))


def _best_sheet(data: bytes, name: str, warnings: Warnings, prefer: str) -> _Sheet:
    book = ExcelReader(io.BytesIO(data), read_only=True, keep_links=False)
    if sum(part.file_size for part in book.archive.infolist()) > MOST_BYTES:
        raise InputError(f"{name}: unpacks to over {MOST_BYTES // 10**6} MB. Split it.")
    book.read()
    visible = {sheet.title for sheet in book.wb.worksheets if sheet.sheet_state == "visible"}
    parts = {s.name: link.target for s, link in book.parser.find_sheets() if s.name in visible}
    fits = {title: _header_fit(_Sheet(book, title, part), prefer) for title, part in parts.items()}
    best = max(fits, key=lambda title: fits[title])
    if others := [title for title in fits if title != best and fits[title][0]]:
        warnings.add(f"only the sheet '{best}' was read, not {listed(others)}.")
    return _Sheet(book, best, parts[best])


def _header_fit(sheet: _Sheet, prefer: str) -> tuple[bool, int]:
    start = [list(row.values()) for _, row in islice(sheet.filled_rows(), HEADER_WITHIN)]
    index, known = find_header(start)
    return bool(known) and prefer in map(meaning_of, map(str, start[index])), known


def _rows(sheet: _Sheet, name: str) -> dict[int, dict[int, object]]:
    rows, size = {}, 0
    for number, row in sheet.filled_rows():
        rows[number] = row
        # A file holds each text once, however many cells show it.
        size += sum(len(cell) for cell in row.values() if isinstance(cell, str))
        if size > MOST_BYTES:
            limit = f"{MOST_BYTES // 10**6} MB"
            raise InputError(f"{name}: its cells hold over {limit} of text. Split it.")
    # A cell merged down the rows holds for each of them.
    numbers = sorted(rows)
    merges: Any = sheet.merged_cells.mergeCell if sheet.merged_cells else ()
    for left, top, _, bottom in (merge.bounds for merge in merges):
        for number in numbers[bisect_right(numbers, top) : bisect_right(numbers, bottom)]:
            rows[number][left] = rows.get(top, {}).get(left)
    return rows


def _as_shown(value: float, style: str) -> object:
    """2.9%, 0042 or 41.20. Digits that were typed are kept, even where the format hides them."""
    if abs(value) >= _EXACT_BELOW:
        return float(value)
    pattern = re.sub(r'"[^"]*"|\[[^\]]*\]|[\\_*].', "", style).split(";")[0]
    number = Decimal(f"{value:.15g}").scaleb(2 if "%" in pattern else 0).normalize()
    text = f"{number:f}"
    if places := re.search(r"0(?:\.(0+))?(?![0#,.])", "" if "E" in pattern else pattern):
        shown, typed = len(places[1] or ""), len(text.partition(".")[2])
        # A long tail of digits is a formula's, and nobody expects it in an answer.
        if typed < shown or (typed > 8 and round(number, shown)):
            text = f"{number:.{shown}f}"
    if re.fullmatch("0+", pattern):
        text = text.zfill(len(pattern))
    return Unquoted(text + "%" if "%" in pattern else text)
