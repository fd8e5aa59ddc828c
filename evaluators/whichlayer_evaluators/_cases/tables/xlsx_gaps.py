"""Closing the empty rows and columns of an xlsx file.

Its readers build every cell of a sheet's rectangle, so one stray cell far away costs gigabytes.
"""

import io
import zipfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from openpyxl.utils.cell import column_index_from_string, get_column_letter

from whichlayer_evaluators._cases.tables.source import MOST_BYTES
from whichlayer_evaluators._cases.tables.table import MOST_CELLS
from whichlayer_evaluators._model import InputError

# A rectangle up to this size is read as it is.
_SMALL_CELLS = 200_000
_PIECE = 2**14


@dataclass(frozen=True, slots=True)
class Closed:
    """A workbook, with the numbers that its rows and columns had. None if they have not moved."""

    data: bytes
    rows: Sequence[int] | None = None
    columns: Sequence[int] | None = None

    def row_number(self, index: int) -> int:
        return self.rows[index] if self.rows else index + 1


def without_gaps(data: bytes, name: str) -> Closed:
    """Rows and columns that are empty on every sheet are dropped, where that saves much."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        scans = {part: _Scan(archive, part) for part in archive.namelist() if _holds(archive, part)}
        _check_text(list(scans.values()), name)
        sheets = {part: scan for part, scan in scans.items() if scan.extent}
        if all(scan.extent <= max(_SMALL_CELLS, 4 * scan.filled) for scan in sheets.values()):
            for scan in sheets.values():
                check_size(max(scan.rows, default=0), max(scan.columns, default=0), name)
            return Closed(data)
        rows = sorted(set().union(*(scan.rows for scan in sheets.values())))
        columns = sorted(set().union(*(scan.columns for scan in sheets.values())))
        for scan in sheets.values():
            if scan.filled:
                height = bisect_right(rows, max(scan.rows))
                check_size(height, bisect_right(columns, max(scan.columns)), name)
        closed = io.BytesIO()
        with zipfile.ZipFile(closed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
            for part in dict.fromkeys(archive.namelist()):
                if part not in sheets:
                    copy.writestr(part, archive.read(part))
                    continue
                with io.TextIOWrapper(copy.open(part, "w"), "utf-8", newline="") as output:
                    _Renumbering(output, sheets[part], rows, columns).read(archive, part)
    return Closed(closed.getvalue(), rows, columns)


def check_size(rows: int, columns: int, name: str) -> None:
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"{name}: a sheet spreads over {rows:,} rows and {columns:,} columns, which is over "
            f"{MOST_CELLS:,} cells. Delete the cells outside the table, or save it as CSV."
        )


def _check_text(scans: Sequence["_Scan"], name: str) -> None:
    """A file holds each text once, and a reader copies it into every cell that shows it."""
    lengths = max((scan.lengths for scan in scans), key=len, default=[])
    uses = ((index, count) for scan in scans for index, count in scan.uses.items())
    if sum(lengths[index] * count for index, count in uses if index < len(lengths)) > MOST_BYTES:
        raise InputError(f"{name}: its cells hold over {MOST_BYTES // 10**6} MB of text. Split it.")


def _holds(archive: zipfile.ZipFile, part: str) -> bool:
    """Whether this is a sheet or the texts of cells, which a workbook may give any name."""
    roots: list[str] = []
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda tag, _: roots.append(tag.rpartition(":")[2])
    with archive.open(part) as file, suppress(expat.ExpatError):
        while not roots and (piece := file.read(_PIECE)):
            parser.Parse(piece)
    return roots[:1] in (["worksheet"], ["sst"])


def _position(reference: str) -> tuple[int, int]:
    letters = reference.rstrip("0123456789")
    return int(reference[len(letters) :]), column_index_from_string(letters)


class _Reader:
    """Follows a part's XML, and knows the place of each cell, which need not state it."""

    row = column = 0

    def read(self, archive: zipfile.ZipFile, part: str) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self.end
        parser.CharacterDataHandler = self.text
        with archive.open(part) as file:
            parser.ParseFile(file)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        kind = tag.rpartition(":")[2]
        if kind == "c":
            given = attributes.get("r")
            self.row, self.column = _position(given) if given else (self.row, self.column + 1)
        elif kind == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        self.start(tag, kind, attributes)

    def start(self, tag: str, kind: str, attributes: dict[str, str]) -> None:
        raise NotImplementedError

    def end(self, tag: str) -> None:
        raise NotImplementedError

    def text(self, text: str) -> None:
        raise NotImplementedError


class _Scan(_Reader):
    """Where a sheet's cells are, and which shared texts they show. Or how long those are."""

    def __init__(self, archive: zipfile.ZipFile, part: str) -> None:
        self.rows: set[int] = set()
        self.columns: set[int] = set()
        self.filled = self._bottom = self._right = 0
        self.uses: Counter[int] = Counter()
        self.lengths: list[int] = []
        self._shared = False
        self.read(archive, part)
        self.extent = self._bottom * max(self._right, 1)
        """The rectangle's cells, with those that have only a format."""

    def start(self, tag: str, kind: str, attributes: dict[str, str]) -> None:
        if kind in ("c", "row"):
            self._bottom, self._right = max(self._bottom, self.row), max(self._right, self.column)
            self._shared = attributes.get("t") == "s"
        elif kind in ("v", "is", "f") and self.column:
            self.filled += 1
            self.rows.add(self.row)
            self.columns.add(self.column)
        elif kind == "si":
            self.lengths.append(0)

    def end(self, tag: str) -> None:
        pass

    def text(self, text: str) -> None:
        if self.lengths:
            self.lengths[-1] += len(text)
        elif self._shared and text.strip().isdecimal():
            self.uses[int(text)] += 1


class _Renumbering(_Reader):
    """Writes a sheet again with its cells at their new places, and without those that have none."""

    def __init__(self, output: IO[str], scan: _Scan, rows: list[int], columns: list[int]) -> None:
        self._write = output.write
        self._rows = {old: bisect_right(rows, old) for old in scan.rows}
        self._columns = {old: bisect_right(columns, old) for old in scan.columns}
        self._old_rows = rows
        self._dropping = 0

    def start(self, tag: str, kind: str, attributes: dict[str, str]) -> None:
        changes = None if self._dropping else self._changes(kind, attributes)
        if changes is None:
            self._dropping += 1
            return
        pairs = (f" {key}={quoteattr(value)}" for key, value in (attributes | changes).items())
        self._write(f"<{tag}{''.join(pairs)}>")

    def end(self, tag: str) -> None:
        if self._dropping:
            self._dropping -= 1
        else:
            self._write(f"</{tag}>")

    def text(self, text: str) -> None:
        if not self._dropping:
            self._write(escape(text, {"\r": "&#13;"}))

    def _changes(self, kind: str, attributes: Mapping[str, str]) -> dict[str, str] | None:
        """The attributes that differ in the new sheet. None for an element that it lacks."""
        match kind:
            case "row":
                return {"r": str(self._rows[self.row])} if self.row in self._rows else None
            case "c":
                cell = self._cell(self.row, self.column)
                return {"r": cell} if cell else None
            case "mergeCell":
                # Only a merge's first column is read.
                corners = attributes["ref"].split(":")
                (top, left), (bottom, _) = _position(corners[0]), _position(corners[-1])
                if not (cell := self._cell(top, left)):
                    return None
                new_bottom = bisect_right(self._old_rows, bottom)
                return {"ref": f"{cell}:{cell.rstrip('0123456789')}{new_bottom}"}
            case "dimension":
                return None
        return {}

    def _cell(self, row: int, column: int) -> str | None:
        if row in self._rows and column in self._columns:
            return f"{get_column_letter(self._columns[column])}{self._rows[row]}"
        return None
