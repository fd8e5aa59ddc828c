"""Choosing the reader for a file, a URL or rows given in Python."""

import dataclasses
import math
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import BaseModel

from whichlayer_evaluators._cases.tables.decoding import decode, unfenced
from whichlayer_evaluators._cases.tables.delimited import read_delimited
from whichlayer_evaluators._cases.tables.json import json_values
from whichlayer_evaluators._cases.tables.large_json_lines import read_large_json_lines
from whichlayer_evaluators._cases.tables.literals import MOST_DEPTH
from whichlayer_evaluators._cases.tables.records import Unpack, table_of
from whichlayer_evaluators._cases.tables.source import fetch
from whichlayer_evaluators._cases.tables.table import Row, Table, Warnings
from whichlayer_evaluators._model import InputError

_OTHER_FORMATS = {
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF file",
    b"\xd0\xcf\x11\xe0": "an xls file, or a workbook with a password",
}
_LIKE_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{"\]])')
_LIKE_YAML = re.compile(r"(?:\s*#.*\n)*+\s*(?:---|%YAML|- |\w+: *\n)")
_LIKE_HTML = re.compile(r"\s*<(?:!doctype html|html|head|\?xml)", re.IGNORECASE)


def read_table(
    source: str | Path, *, prefer: str = "question", unpack: Unpack | None = None
) -> Table:
    """What a file holds counts for more than its suffix, which a URL may lack."""
    if (large := read_large_json_lines(source)) is not None:
        return large
    file = fetch(source)
    name, warnings = file.name, Warnings(file.name)
    if file.data.startswith(b"PK\x03\x04"):
        from whichlayer_evaluators._cases.tables.workbook import read_workbook

        return read_workbook(file.data, name, warnings, prefer)
    for mark, kind in _OTHER_FORMATS.items():
        if file.data.startswith(mark):
            raise InputError(f"{name}: this is {kind}. Give CSV, xlsx, JSON or YAML.")
    text = unfenced(decode(file.data, name, warnings))
    if _LIKE_HTML.match(text):
        raise InputError(
            f"{name}: this is a web page, perhaps one for signing in. Use the sheet's export "
            "link (for Google Sheets, .../export?format=csv), and check who may read it."
        )
    is_yaml = file.suffix in (".yaml", ".yml")
    if file.suffix in (".json", ".jsonl", ".ndjson") or (_LIKE_JSON.match(text) and not is_yaml):
        return table_of(json_values(text, name), name, warnings, unpack)
    if is_yaml or (file.suffix not in (".csv", ".tsv") and _LIKE_YAML.match(text)):
        from whichlayer_evaluators._cases.tables.yaml import yaml_values

        return table_of(yaml_values(text, name, warnings), name, warnings, unpack)
    return read_delimited(text, name, warnings)


def table_from_python(items: Iterable[object], name: str = "cases") -> Table:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(items, pandas.DataFrame):
        if not items.columns.is_unique:
            raise InputError(f"{name}: two columns of the data frame have one name. Rename one.")
        named_index = items.index.name is not None and items.index.name not in items.columns
        items = (items.reset_index() if named_index else items).to_dict("records")
    if isinstance(items, Mapping | BaseModel) or not isinstance(items, Iterable):
        raise InputError(f"{name}: give a path, a URL, a data frame or a list of {name}.")
    rows = []
    for number, item in enumerate(items, 1):
        cells = _plain({"question": item} if isinstance(item, str) else item, 0)
        if not isinstance(cells, dict):
            raise InputError(
                f"{name}, item {number}: expected a Case or a mapping, not {type(item).__name__}."
            )
        rows.append(Row(f"item {number}", cells))
    return Table(name, Warnings(name), rows)


def _plain(value: object, depth: int) -> object:
    """Lists and dicts in place of arrays and records, and None in place of NaN."""
    if depth > MOST_DEPTH:
        raise InputError(f"a row is nested more than {MOST_DEPTH} levels deep. Flatten it.")
    if isinstance(value, BaseModel):
        value = dict(value)
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case Mapping():
            return {str(key): _plain(item, depth + 1) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item, depth + 1) for item in value]
        case set() | frozenset():
            return [_plain(item, depth + 1) for item in sorted(value, key=str)]
        case float() if math.isnan(value):
            return None
    return None if type(value).__name__ in ("NAType", "NaTType") else value
