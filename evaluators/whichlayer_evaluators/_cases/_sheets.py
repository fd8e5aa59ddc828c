"""Saving rows of any columns, for people to fill in or read through."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import JsonValue

from whichlayer_evaluators._cases._columns import column_for
from whichlayer_evaluators._cases._delimited import guarded
from whichlayer_evaluators._cases._literals import Bare, json_value, plain_text
from whichlayer_evaluators._cases._writing import as_yaml, save
from whichlayer_evaluators._cases._xlsx import as_xlsx, require_fit
from whichlayer_evaluators._errors import InputError

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".yaml", ".yml")
_TYPED = ("inputs", "expected_tools", "forbidden_tools", "metadata")

_Rows = Sequence[Mapping[str, object]]


def require_new_sheet(path: Path) -> None:
    """Refuse a path that cannot be written, or that may hold somebody's work."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: end the name in .csv, .tsv, .xlsx, .json, .jsonl or .yaml.")
    try:
        if path.exists():
            raise InputError(f"{path}: this file exists. Remove it, or give another --output.")
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


def require_room(rows: _Rows, path: Path) -> None:
    """Refuse a format that would cut a cell short."""
    if path.suffix.lower() == ".xlsx":
        require_fit(_grid(rows), path)


def write_sheet(rows: _Rows, path: Path, *, semicolons: bool = False) -> None:
    """Write a new file, in the format of its suffix."""
    require_new_sheet(path)
    require_room(rows, path)
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        save(as_xlsx(_grid(rows)), path)
        return
    if suffix in (".csv", ".tsv"):
        buffer = io.StringIO()
        separator = "\t" if suffix == ".tsv" else ";" if semicolons else ","
        csv.writer(buffer, delimiter=separator).writerows(map(guarded, row) for row in _grid(rows))
        text = "\ufeff" + buffer.getvalue()
    else:
        records = [{key: _value(key, cell) for key, cell in row.items()} for row in rows]
        if suffix == ".jsonl":
            text = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        elif suffix == ".json":
            text = json.dumps(records, ensure_ascii=False, indent=2) + "\n"
        else:
            text = as_yaml(records)
    save(text.encode(errors="replace"), path)


def _value(header: str, cell: object) -> JsonValue:
    return json_value(cell) if column_for(header) in _TYPED else _as_spelled(cell)


def _as_spelled(cell: object) -> JsonValue:
    """A bare `1.10` may be an id, so it stays text where JSON would respell it."""
    if isinstance(cell, list):
        return [_as_spelled(item) for item in cell]
    if isinstance(cell, dict):
        return {plain_text(key): _as_spelled(item) for key, item in cell.items()}
    value = json_value(cell)
    return plain_text(cell) if isinstance(cell, Bare) and json.dumps(value) != cell else value


def _grid(rows: _Rows) -> list[list[str]]:
    def text(header: str, cell: object) -> str:
        if isinstance(cell, list | dict):
            return json.dumps(_value(header, cell), ensure_ascii=False)
        return "" if cell is None else plain_text(cell)

    headers = list(dict.fromkeys(header for row in rows for header in row))
    return [headers, *([text(header, row.get(header)) for header in headers] for row in rows)]
