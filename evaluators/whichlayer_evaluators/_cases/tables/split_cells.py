"""Finding a CSV cell that an unquoted comma cut in two, in a row that still fits its header."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from unicodedata import category

from whichlayer_evaluators._cases.columns import column_for
from whichlayer_evaluators._cases.tables.table import Warnings, find_header, is_blank
from whichlayer_evaluators._model import InputError, shortened

# The two sides of a number's first comma. Each is matched on a few characters only.
_BEFORE = re.compile(r"(?<![\w.,/:#-])[1-9][0-9]{0,2}\Z")
_AFTER = re.compile(r"[0-9]{3}(?![\w/:-])")
_NEAR = 12
_NUMBERS = {
    "trial",
    "weight",
    "seconds",
    "cost",
    "max_steps",
    "max_cost",
    "max_seconds",
    "max_turns",
}
_REMEDY = "If they are one cell, put double quotes around it; if two, around either."


class CsvRecord(NamedTuple):
    place: str
    cells: list[str]
    written: str
    """As it stands in the file, quotes and all."""


def check_split_cells(records: Sequence[CsvRecord], name: str, warnings: Warnings) -> None:
    """Refuses a number that looks cut, and warns where the signs are weaker."""
    records = [record for record in records if not all(map(is_blank, record.cells))]
    if not records:
        return
    start, _ = find_header(record.cells for record in records)
    header, body = records[start].cells, records[start + 1 :]
    columns = [column_for(title.strip()) for title in header]
    cuts = [
        (record, index)
        for record in body
        for index in _unquoted_commas(record, len(header), ",")
        if columns[index] and _cuts_a_number(record, index)
    ]
    suspects = {(record.place, index + 1) for record, index in cuts}
    others = [
        (index, cell)
        for record in (body if cuts else ())
        for index, cell in enumerate(record.cells)
        if cell[:1].isdigit() and (record.place, index) not in suspects
    ]
    numeric = {index for index, _ in others}
    bare = {index for index, cell in others if not any(map(str.isalpha, cell))}
    for record, index in cuts:
        left, right = columns[index : index + 2]
        too_long = len(record.cells) > len(header)
        # Some rows' ids or facts may well be numbers, but seldom bare ones after an amount.
        is_money = _is_money(record.cells[index]) and right not in _NUMBERS
        is_usual = index + 1 in (bare if is_money else numeric)
        if not too_long and (is_usual or left == "id" or right in _NUMBERS):
            continue
        if too_long or is_money or right == "scenario":
            raise InputError(f"{name}, {record.place}: {_described(record, index, header)}")
        if left not in _NUMBERS:
            warnings.add(_described(record, index, header), record.place, kind="cut number")
    # In a file that puts no space after its separators, a comma with one is a sentence's.
    if ", " not in records[start].written:
        _warn_of_cut_sentences(header, body, warnings)


def _warn_of_cut_sentences(
    header: list[str], body: Sequence[CsvRecord], warnings: Warnings
) -> None:
    for record in body:
        spaced = list(_unquoted_commas(record, len(header), ", "))
        if spaced and len(spaced) < len(record.cells) - 1:
            warnings.add(_described(record, spaced[0], header), record.place, kind="cut sentence")


def _unquoted_commas(record: CsvRecord, width: int, comma: str) -> Iterator[int]:
    """The index of each cell that only this comma, and no quote, parts from the next."""
    for index, (left, right) in enumerate(pairwise(record.cells[:width])):
        if left.strip() and right.strip() and left + comma + right in record.written:
            yield index


def _cuts_a_number(record: CsvRecord, index: int) -> bool:
    left, right = record.cells[index : index + 2]
    return bool(_AFTER.match(right) and _BEFORE.search(left[-_NEAR:]))


def _is_money(cell: str) -> bool:
    before = cell[-_NEAR:].rstrip("0123456789").rstrip()
    return bool(before) and category(before[-1]) == "Sc"


def _described(record: CsvRecord, index: int, header: Sequence[str]) -> str:
    left, right = record.cells[index : index + 2]
    comma = "," if f"{left},{right}" in record.written else ", "
    return (
        f"the comma in '{left[-30:]}{comma}{right[:30]}' splits it between the columns "
        f"'{shortened(header[index])}' and '{shortened(header[index + 1])}'. {_REMEDY}"
    )
