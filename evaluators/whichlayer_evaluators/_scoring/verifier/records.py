"""A tool's JSON, Markdown tables and CSV, as rows that can be matched like prose."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

import orjson

_DEEPEST = 30
_LONGEST_CELL = 120
_LONGEST_HEADER = 40
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_MINOR_UNITS = re.compile(r"\b(?:cents|minor|pence)\b", re.IGNORECASE)
_SHARE = re.compile(r"\b(?:rate|ratio|share|fraction)\b", re.IGNORECASE)
_AMOUNT = re.compile(r"[$€£]?(-?\d{1,15}(?:,\d{3}){0,4}(?:\.\d{1,9})?)")
_NAMES_A_ROW = re.compile(r"\b(?:id|number|no|code|zip|year|phone)$", re.IGNORECASE)
_UNIT = re.compile(r"[ (](kg|lbs?|km|cm|mm|mg|ml|ha|kw|[mg]b|°[cf]|pct|%)\)?$", re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"-?\d{1,15}(?:\.\d{1,9})?")
_RULE = re.compile(r"(?m)^(?=[^\n]*\|)[ |:]*+-[ |:-]*+\r?$")
TRUTH = {
    **dict.fromkeys(("yes", "true", "✓", "✔", "✅"), True),
    **dict.fromkeys(("no", "false", "✗", "✘", "❌"), False),
}


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    """One object's or row's own fields. Rows of one table have the same `fields`."""

    text: str
    parent: "Record | None" = None
    fields: tuple[str, ...] = ()
    cells: tuple[tuple[str, str], ...] = ()
    """Labels with their values, less the `flags`."""
    flags: tuple[tuple[str, bool | None], ...] = ()
    """Labels that hold yes, no or nothing."""
    count: int | None = None
    """For a record that stands for a list, its length."""

    @property
    def numbers(self) -> list[tuple[str, Decimal]]:
        """The cells that can be added up."""
        return [
            (label, Decimal(amount[1].replace(",", "")))
            for label, cell in self.cells
            if (
                amount := _AMOUNT.fullmatch(
                    cell.partition(" ")[0] if _UNIT.search(label) else cell.partition(" (")[0]
                )
            )
            and not _NAMES_A_ROW.search(label)
        ]

    def lineage(self) -> Iterator["Record"]:
        """This record, and then each that holds it."""
        record: Record | None = self
        while record is not None:
            yield record
            record = record.parent


def blocks(text: str) -> list[Record | str]:
    """The text's records, and the prose between and within them."""
    if text.lstrip()[:1] in ("{", "["):
        try:
            return list(_walk(orjson.loads(text), "", None, 0))
        except orjson.JSONDecodeError:
            pass
    if "|" in text and _RULE.search(text):
        return list(_with_tables(text.splitlines()))
    rows = _csv_rows(text)
    return list(_table(rows)) if rows else [text]


def _walk(value: object, name: str, parent: Record | None, depth: int) -> Iterator[Record | str]:
    if depth >= _DEEPEST and isinstance(value, dict | list):
        return
    if isinstance(value, list):
        yield Record(f"{len(value)} {name}", parent, count=len(value))
        for item in value:
            yield from _walk(item, name, parent, depth + 1)
    elif isinstance(value, dict):
        own: dict[str, object] = {}
        inner: list[tuple[str, object]] = []
        for key, item in value.items():
            label = key if any(map(str.isdigit, key)) else _WORD_BREAK.sub(" ", key)
            if _is_prose(item) or (item and isinstance(item, dict | list)):
                inner.append((label, item))
            else:
                own[label] = item
        record = _record(name, own, parent)
        yield record
        for label, item in inner:
            yield from _walk(item, label, record, depth + 1)
    elif _is_prose(value):
        yield f"{name}\n\n{value}"
    else:
        cell = _cell(name, value)
        yield Record(f"{name}: {cell}", parent, cells=((name, cell),))


def _is_prose(value: object) -> bool:
    return isinstance(value, str) and len(value) > _LONGEST_CELL


def _record(name: str, own: Mapping[str, object], parent: Record | None) -> Record:
    parts, cells = [name] if name else [], []
    flags: list[tuple[str, bool | None]] = []
    for label, value in own.items():
        truth = TRUTH.get(value.lower(), value) if isinstance(value, str) else value
        if truth is None:
            flags.append((label, None))
            parts.append(f"{label}: none")
        elif isinstance(truth, bool | list | dict):
            flags.append((label, bool(truth)))
            parts.append(label if truth else f"no {label}")
        else:
            cells.append((label, _cell(label, value)))
            parts.append(f"{label}: {cells[-1][1]}")
    return Record("; ".join(parts), parent, tuple(own), tuple(cells), tuple(flags))


def _cell(label: str, value: object) -> str:
    """A figure takes the unit that its label ends with, as "weight_kg" or "Power (kW)" does."""
    unit = _UNIT.search(label)
    if unit and not isinstance(value, bool) and _PLAIN_NUMBER.fullmatch(str(value)):
        return f"{value} {unit[1].replace('pct', '%')}"
    if isinstance(value, str):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).lower()
    number = Decimal(str(value))
    if _MINOR_UNITS.search(label):
        return f"{number.scaleb(-2):f} ({number:f} cents)"
    if 0 < number < 1 and _SHARE.search(label):
        return f"{number:f} ({number.scaleb(2):f}%)"
    return f"{number:f}"


def _with_tables(lines: Sequence[str]) -> Iterator[Record | str]:
    start = at = 0
    while at + 1 < len(lines):
        if "|" not in lines[at] or not _RULE.match(lines[at + 1]):
            at += 1
            continue
        yield "\n".join(lines[start:at])
        start = at + 2
        while start < len(lines) and "|" in lines[start]:
            start += 1
        rows = [lines[at], *lines[at + 2 : start]]
        yield from _table(
            [row.strip().removeprefix("|").removesuffix("|").split("|") for row in rows]
        )
        at = start
    yield "\n".join(lines[start:])


def _csv_rows(text: str) -> list[list[str]] | None:
    """The rows, if every line has as many cells as a first line of short labels."""
    header, _, body = text.strip().partition("\n")
    if not body:
        return None
    delimiter = max(",;\t", key=header.count)
    labels = header.rstrip("\r").split(delimiter)
    is_header = all(len(label) <= _LONGEST_HEADER and label[:1] != " " for label in labels)
    if len(labels) < 2 or not is_header or not labels[-1].strip(" .:"):
        return None
    try:
        rows = [row for row in csv.reader(text.strip().splitlines(), delimiter=delimiter) if row]
    except csv.Error:
        return None
    return rows if all(len(row) == len(labels) for row in rows) else None


def _table(rows: Sequence[Sequence[str]]) -> Iterator[Record | str]:
    header, *body = ([cell.strip(" *`") for cell in row] for row in rows)
    labels = [label.replace("_", " ") for label in header]
    # Two columns may have one label, and a row may have more cells than the header.
    labels = [label + " " * labels[:at].count(label) for at, label in enumerate(labels)]
    yield Record(f"{len(body)} rows; {'; '.join(labels)}", count=len(body))
    for row in body:
        cells = dict(zip(labels, row, strict=False))
        yield _record("", {k: v for k, v in cells.items() if not _is_prose(v)}, None)
        yield from (cell for at, cell in enumerate(row) if _is_prose(cell) or at >= len(labels))
