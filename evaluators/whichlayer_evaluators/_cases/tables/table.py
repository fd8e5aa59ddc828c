"""Rows of named cells, whatever format they came in, and where each stood."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from whichlayer_evaluators._cases.columns import column_for, known_headers
from whichlayer_evaluators._cases.export_headers import export_headers
from whichlayer_evaluators._cases.tables.spool import Spool
from whichlayer_evaluators._model import InputError, listed

T = TypeVar("T")

HEADER_WITHIN = 100
MOST_CELLS = 10_000_000


class CellError(ValueError):
    """A cell cannot be read. Whoever catches it knows the file, row and column."""


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    cells: Mapping[str, object]


class Warnings:
    """Doubts about one file. Each kind is told once, at its first place, with a count."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._kinds: dict[object, tuple[str, int]] = {}

    def add(self, message: str, place: str | None = None, *, kind: object = None) -> None:
        where = f"{self._name}, {place}" if place else self._name
        first, count = self._kinds.get(kind or message, (f"{where}: {message}", 0))
        self._kinds[kind or message] = first, count + bool(place)

    def all(self) -> tuple[str, ...]:
        return tuple(
            f"{first} ({count - 1:,} more like it)" if count > 1 else first
            for first, count in self._kinds.values()
        )


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    warnings: Warnings
    rows: list[Row] = field(default_factory=list)
    semicolons: bool = False
    """Spreadsheets separate cells by semicolons where the comma is the decimal mark."""
    is_on_disk: bool = False

    def kept(self, values: Iterable[T]) -> Sequence[T]:
        """For what is made of each row: a list, which is on disk if the rows are."""
        return Spool(values) if self.is_on_disk else list(values)


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def find_header(grid: Iterable[Sequence[object]]) -> tuple[int, int]:
    """The index of the first row that names the most known columns, and how many it names."""
    best = 0, 0
    for index, cells in zip(range(HEADER_WITHIN), grid, strict=False):
        # An export's names are everyday words, which a row below a header may hold too.
        if (known := max(known_headers(cells), 0 if best[1] else export_headers(cells))) > best[1]:
            best = index, known
    return best


def rows_under_header(
    grid: Sequence[tuple[str, Sequence[object]]],
    name: str,
    warnings: Warnings,
    column_numbers: Sequence[int] | None = None,
) -> list[Row]:
    """Name the cells of each (place, cells) below the header. Titles and empty rows are left.

    `column_numbers` are those that the columns have in the file, if empty ones were dropped.
    """
    grid = [(place, cells) for place, cells in grid if not all(map(is_blank, cells))]
    if not grid:
        return []
    start, _ = find_header(cells for _, cells in grid)
    header = ["" if cell is None else str(cell).strip() for cell in grid[start][1]]
    body = [
        (place, cells)
        for place, cells in grid[start + 1 :]
        if len(header) != len(cells)
        or header != [str(cell or "").strip().lstrip("\ufeff") for cell in cells]
    ]
    if sum(max(0, len(header) - len(cells)) for _, cells in body) > MOST_CELLS:
        raise InputError(
            f"{name}: under a header of {len(header):,} columns, the rows lack over "
            f"{MOST_CELLS:,} cells. Remove the columns that are not used."
        )
    numbers = column_numbers or range(1, len(header) + 1)
    first = next(index for index, title in enumerate(header) if title)
    even = len({len(cells) for _, cells in body}) == 1 and len(body) > 1
    rows = []
    for place, cells in body:
        if extra := [str(cell) for cell in cells[len(header) :] if not is_blank(cell)]:
            raise InputError(
                f"{name}, {place}: {len(cells)} cells under a header of {len(header)}, which "
                f"leaves {listed(extra, most=2)} over. Put double quotes around any cell that "
                "holds the separator, and double the quotes inside it."
            )
        if len(cells) != len(header) and not even:
            warnings.add(
                f"{len(cells)} cells under a header of {len(header)}. "
                "Check that each is in its column.",
                place,
                kind="ragged",
            )
        named: dict[str, object] = dict.fromkeys(filter(None, header))
        # Unnamed columns on the left are a margin, or a data frame's index.
        for index, (title, cell) in enumerate(zip(header, cells, strict=False)):
            if is_blank(cell) or index < first:
                continue
            if not title:
                title = f"column {numbers[index]}"
                warnings.add(f"{title} has no header, so it is no label. Name it.")
            elif named[title] not in (None, cell):
                if column_for(title):
                    raise InputError(
                        f"{name}, {place}: two columns are named '{title}', and they differ. "
                        "Rename or remove one; a list goes in one cell."
                    )
                title = f"{title} (column {numbers[index]})"
            named[title] = cell
        rows.append(Row(place, named))
    return rows
