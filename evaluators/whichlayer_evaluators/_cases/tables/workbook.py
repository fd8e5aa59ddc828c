"""Spreadsheets, with each cell read as its author saw it."""

import io
import re
import warnings as python_warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from decimal import Decimal

import openpyxl
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from whichlayer_evaluators._cases.columns import column_for
from whichlayer_evaluators._cases.tables.literals import Bare
from whichlayer_evaluators._cases.tables.source import MOST_BYTES
from whichlayer_evaluators._cases.tables.table import (
    Table,
    Warnings,
    find_header,
    rows_under_header,
)
from whichlayer_evaluators._cases.tables.xlsx_gaps import Closed, check_size, without_gaps
from whichlayer_evaluators._model import InputError, listed

_EXACT_BELOW = 1e15


def read_workbook(data: bytes, name: str, warnings: Warnings, prefer: str) -> Table:
    """Of the visible sheets with the column `prefer`, or else of all, the best match is read."""
    try:
        is_xlsx = _is_xlsx(data, name)
        book = without_gaps(data, name) if is_xlsx else Closed(data)
        title, grid = _best_sheet(book, name, warnings, prefer, is_xlsx=is_xlsx)
    except InputError:
        raise
    except Exception as error:  # The readers of zip, XML and OLE each raise their own.
        raise InputError(
            f"{name}: cannot be opened as a spreadsheet ({error}). "
            "Save it again as xlsx or CSV, with no password."
        ) from None
    placed = [(f"sheet '{title}', row {book.row_number(i)}", row) for i, row in enumerate(grid)]
    return Table(name, warnings, rows_under_header(placed, name, warnings, book.columns))


def _is_xlsx(data: bytes, name: str) -> bool:
    if not data.startswith(b"PK"):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MOST_BYTES:
            raise InputError(f"{name}: unpacks to over {MOST_BYTES // 10**6} MB. Split it.")
        return "xl/workbook.xml" in archive.namelist()


def _best_sheet(
    closed: Closed, name: str, warnings: Warnings, prefer: str, *, is_xlsx: bool
) -> tuple[str, list[list[object]]]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(closed.data))
    # One sheet is in memory at a time.
    merits = {
        sheet.name: _merit(book.get_sheet_by_name(sheet.name), prefer, name)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    }
    best = book.get_sheet_by_name(max(merits, key=lambda title: merits[title]))
    if others := [title for title in merits if title != best.name and merits[title][0]]:
        warnings.add(f"only the sheet '{best.name}' was read, not {listed(others)}.")

    grid: list[list[object]] = [list(row) for row in best.to_python(skip_empty_area=False)]
    if is_xlsx:
        _apply_styles(grid, closed, best.name, warnings)
    elif any(isinstance(cell, float) and cell % 1 for row in grid for cell in row):
        warnings.add("in this format a cell that shows 5% reads as 0.05. Save it as xlsx.")
    # A cell merged down the rows holds for each of them.
    for (top, left), (bottom, _) in best.merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = grid[top][left]
    return best.name, grid


def _merit(sheet: CalamineSheet, prefer: str, name: str) -> tuple[bool, int]:
    if sheet.end:
        check_size(sheet.end[0] + 1, sheet.end[1] + 1, name)
    start: Sequence[Sequence[object]] = sheet.to_python(nrows=100)
    index, known = find_header(start)
    return bool(known) and any(column_for(str(cell)) == prefer for cell in start[index]), known


def _apply_styles(grid: list[list[object]], book: Closed, title: str, warnings: Warnings) -> None:
    """Add what calamine leaves out: number formats, error values and formulas never computed."""
    for row, column, kind, written, style in _styled_cells(book.data, title):
        inside = row < len(grid) and column < len(grid[row])
        value = grid[row][column] if inside else ""
        if kind == "e" and inside:
            grid[row][column] = written
        elif kind == "f" and value == "":
            warnings.add(
                "a formula has no value here, so its cell counts as empty. "
                "If it should have one, open the file in a spreadsheet and save it.",
                f"sheet '{title}', row {book.row_number(row)}",
            )
        elif isinstance(value, int | float) and not isinstance(value, bool):
            grid[row][column] = _as_shown(value, style)


def _styled_cells(data: bytes, title: str) -> Iterator[tuple[int, int, str, object, str]]:
    with (
        python_warnings.catch_warnings(action="ignore"),
        closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True)) as book,
    ):
        sheet = book[title]
        sheet.reset_dimensions()
        for row, cells in enumerate(sheet.iter_rows()):
            for column, cell in enumerate(cells):
                if cell.value is not None and cell.data_type != "s":
                    yield row, column, cell.data_type, cell.value, cell.number_format or ""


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
    return Bare(text + "%" if "%" in pattern else text)
