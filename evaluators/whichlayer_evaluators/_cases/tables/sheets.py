"""Saving rows of any columns, in the format of a file's suffix."""

import csv
import io
import json
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import JsonValue

from whichlayer._export import write_private
from whichlayer_evaluators._cases.columns import column_for
from whichlayer_evaluators._cases.tables.delimited import guarded
from whichlayer_evaluators._cases.tables.literals import Unquoted, json_value, plain_text
from whichlayer_evaluators._cases.tables.xlsx import as_xlsx, require_fit
from whichlayer_evaluators._model import InputError

_GRIDS = (".csv", ".tsv", ".xlsx")
_SUFFIXES = (*_GRIDS, ".json", ".jsonl", ".yaml", ".yml")
_TYPED = ("inputs", "expected_tools", "forbidden_tools", "metadata")
# YAML's other line breaks, and text that PyYAML leaves unquoted but we would read as a value.
_NEEDS_QUOTES = re.compile(r"[\x85\u2028\u2029]|\A(?:-?\d[\d.e+-]*|true|false)\Z", re.IGNORECASE)

_Rows = Sequence[Mapping[str, object]]


def is_grid(path: Path) -> bool:
    """Whether the format holds only text, so that a list has to be spelled out in its cell."""
    return path.suffix.lower() in _GRIDS


def require_new_sheet(path: Path) -> None:
    """Refuse a path that cannot be written, or that may hold somebody's work."""
    _require_format(path)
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
    """Write a new file, from cells as they were read."""
    require_new_sheet(path)
    if not is_grid(path):
        rows = [{header: _value(header, cell) for header, cell in row.items()} for row in rows]
    save_rows(rows, path, semicolons=semicolons)


def save_rows(rows: _Rows, path: Path, *, semicolons: bool = False) -> None:
    """Write or replace the file in one step. Unless it is a grid, the rows hold JSON's types."""
    _require_format(path)
    require_room(rows, path)
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        data = as_xlsx(_grid(rows))
    else:
        data = _as_text(rows, suffix, semicolons).encode(errors="replace")
    _replace(path, data)


def replace_sheet(rows: _Rows, path: Path, preface: str) -> None:
    """Write or replace a file that people edit, from cells as they were read.

    YAML gets the preface as a comment, and a document for each row so that errors name its line.
    """
    if not is_grid(path):
        rows = [{header: _value(header, cell) for header, cell in row.items()} for row in rows]
    if path.suffix.lower() not in (".yaml", ".yml"):
        save_rows(rows, path)
        return
    comment = "".join(f"# {line}\n" for line in preface.splitlines())
    _replace(path, (comment + _as_yaml(rows)).encode(errors="replace"))


def _replace(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
            draft = Path(folder, path.name)
            write_private(draft, data)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


def _require_format(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: end the name in .csv, .tsv, .xlsx, .json, .jsonl or .yaml.")


def _as_text(rows: _Rows, suffix: str, semicolons: bool) -> str:
    if suffix == ".jsonl":
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    if suffix == ".json":
        return json.dumps(rows, ensure_ascii=False, indent=2) + "\n"
    if suffix in (".yaml", ".yml"):
        return _as_yaml([rows])
    text = io.StringIO()
    separator = "\t" if suffix == ".tsv" else ";" if semicolons else ","
    csv.writer(text, delimiter=separator).writerows(map(guarded, row) for row in _grid(rows))
    # Excel takes a file for UTF-8 only if it has a byte-order mark. With a NUL it is not text.
    return "\ufeff" + text.getvalue().replace("\0", "\ufffd")


def _as_yaml(documents: Sequence[object]) -> str:
    """Text keeps its lines, and an empty cell is left open to be typed in."""
    import yaml

    class Dumper(yaml.SafeDumper):
        def represent_text(self, text: str) -> yaml.ScalarNode:
            style = '"' if _NEEDS_QUOTES.search(text) else "|" if "\n" in text else None
            return self.represent_scalar("tag:yaml.org,2002:str", text, style)

        def represent_nothing(self, _: None) -> yaml.ScalarNode:
            return self.represent_scalar("tag:yaml.org,2002:null", "")

    Dumper.add_representer(str, Dumper.represent_text)
    Dumper.add_representer(type(None), Dumper.represent_nothing)
    return yaml.dump_all(
        documents, None, Dumper, allow_unicode=True, sort_keys=False, explicit_start=True, width=100
    )


def _value(header: str, cell: object) -> JsonValue:
    return json_value(cell) if column_for(header) in _TYPED else _as_spelled(cell)


def _as_spelled(cell: object) -> JsonValue:
    """An unquoted `1.10` may be an id, so it stays text where JSON would respell it."""
    if isinstance(cell, list):
        return [_as_spelled(item) for item in cell]
    if isinstance(cell, dict):
        return {plain_text(key): _as_spelled(item) for key, item in cell.items()}
    value = json_value(cell)
    return plain_text(cell) if isinstance(cell, Unquoted) and json.dumps(value) != cell else value


def _grid(rows: _Rows) -> list[list[str]]:
    def text(header: str, cell: object) -> str:
        if isinstance(cell, list | dict):
            return json.dumps(_value(header, cell), ensure_ascii=False)
        return "" if cell is None else plain_text(cell)

    headers = list(dict.fromkeys(header for row in rows for header in row))
    return [headers, *([text(header, row.get(header)) for header in headers] for row in rows)]
