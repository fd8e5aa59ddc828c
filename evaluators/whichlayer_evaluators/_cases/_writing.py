"""Saving cases so that they read back unchanged."""

import csv
import io
import json
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from whichlayer_evaluators._cases._case import Case, RelevantDoc
from whichlayer_evaluators._cases._cells import Cell
from whichlayer_evaluators._cases._columns import CASE_COLUMNS
from whichlayer_evaluators._cases._delimited import guarded
from whichlayer_evaluators._cases._golden import LABELS
from whichlayer_evaluators._cases._table import CellError
from whichlayer_evaluators._cases._xlsx import as_xlsx, require_fit
from whichlayer_evaluators._errors import InputError

_Row = dict[str, Any]


def write_cases(cases: Iterable[Case], path: str | Path) -> None:
    """Write CSV, TSV, xlsx, JSON, JSON Lines or YAML, by the suffix, and in one step."""
    path = Path(path)
    cases = list(cases)
    rows = [_row(case) for case in cases]
    match path.suffix.lower():
        case ".xlsx":
            grid = _grid(cases, rows)
            require_fit(grid, path)
            save(as_xlsx(grid), path)
            return
        case ".csv":
            text = _delimited(_grid(cases, rows), ",")
        case ".tsv":
            text = _delimited(_grid(cases, rows), "\t")
        case ".jsonl":
            text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        case ".json":
            text = json.dumps(rows, ensure_ascii=False, indent=2) + "\n"
        case ".yaml" | ".yml":
            text = as_yaml(rows)
        case _:
            raise InputError(f"{path}: end the name in .csv, .tsv, .xlsx, .json, .jsonl or .yaml.")
    save(text.encode(), path)


def save(data: bytes, path: Path) -> None:
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(data)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


def cells_of(case: Case) -> dict[str, str]:
    """The filled columns, as a sheet spells them."""
    return {column: _cell(case, column, value) for column, value in _row(case).items()}


def _row(case: Case) -> _Row:
    row = case.model_dump(mode="json", exclude_defaults=True)
    if case.relevant_docs:
        row["relevant_docs"] = [_needed(document) for document in case.relevant_docs]
    for column in row.keys() & {"expected_tools", "forbidden_tools"}:
        row[column] = [
            tool if "arguments" in tool or "(" in tool["name"] else tool["name"]
            for tool in row[column]
        ]
    if case.should_escalate is None and row.keys() & LABELS.keys():
        row["should_escalate"] = "unknown"
    return row


def _needed(document: RelevantDoc) -> object:
    if document.grade != 1:
        return {"ids": list(document.ids), "grade": document.grade}
    if any(" " in name for name in document.ids):
        return list(document.ids)
    return " or ".join(document.ids)


def as_yaml(rows: list[_Row]) -> str:
    import yaml

    # All text is quoted: YAML 1.1, which PyYAML writes, leaves bare some that we read as numbers.
    class Dumper(yaml.SafeDumper):
        def represent_text(self, text: str) -> yaml.ScalarNode:
            bare = text in CASE_COLUMNS
            return self.represent_scalar("tag:yaml.org,2002:str", text, None if bare else '"')

    Dumper.add_representer(str, Dumper.represent_text)
    return yaml.dump(rows, Dumper=Dumper, allow_unicode=True, sort_keys=False)


def _grid(cases: Sequence[Case], rows: Sequence[_Row]) -> list[list[str]]:
    columns = [column for column in CASE_COLUMNS if any(column in row for row in rows)]
    pairs = zip(cases, rows, strict=True)
    return [
        columns,
        *([_cell(case, name, row.get(name)) for name in columns] for case, row in pairs),
    ]


def _delimited(grid: list[list[str]], separator: str) -> str:
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    text = io.StringIO()
    text.write("\ufeff")
    csv.writer(text, delimiter=separator).writerows(map(guarded, row) for row in grid)
    return text.getvalue()


def _cell(case: Case, column: str, value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case str():
            return value
        case list() if column in LABELS and all(isinstance(item, str) for item in value):
            return spelled_list(value, column, getattr(case, column))
    return json.dumps(value, ensure_ascii=False)


def spelled_list(items: Sequence[str], column: str, meaning: object) -> str:
    """The items as one cell: split by semicolons where that reads as `meaning`, else as JSON."""
    plain = "; ".join(items)
    return plain if _reads_as(plain, column, meaning) else json.dumps(items, ensure_ascii=False)


def _reads_as(plain: str, column: str, expected: object) -> bool:
    """Whether the friendlier spelling of a list reads back the same, and without a warning."""
    doubts: list[str] = []
    try:
        same = LABELS[column](Cell(plain, doubts.append)) == expected
    except CellError:
        return False
    return same and not doubts and plain.isprintable() and not plain.startswith("#")
