"""Saving cases so that they read back unchanged."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from whichlayer_evaluators._cases.cells import Cell
from whichlayer_evaluators._cases.columns import CASE_COLUMNS
from whichlayer_evaluators._cases.golden import LABELS
from whichlayer_evaluators._cases.tables import CellError, is_grid, save_rows
from whichlayer_evaluators._model import Case, RelevantDoc, has_labels

_Row = dict[str, Any]


def write_cases(
    cases: Iterable[Case],
    path: str | Path,
    *,
    blank: Collection[str] = (),
    beside: Iterable[Mapping[str, object]] = (),
) -> None:
    """Write CSV, TSV, xlsx, JSON, JSON Lines or YAML, by the suffix, and in one step.

    The columns in `blank` are there even if empty, for people to fill in. `beside` has further
    cells for each case in turn, which outrank its own.
    """
    path = Path(path)
    own: Iterable[_Row] = map(cells_of if is_grid(path) else _row, cases)
    more = chain(beside, repeat({}))
    rows = [{**dict.fromkeys(blank), **row, **next(more)} for row in own]
    used = dict.fromkeys(column for row in rows for column in row)
    columns = [*(c for c in CASE_COLUMNS if c in used), *(c for c in used if c not in CASE_COLUMNS)]
    save_rows([{c: row.get(c) for c in columns if is_grid(path) or c in row} for row in rows], path)


def cells_of(case: Case) -> dict[str, str]:
    """The filled columns, as a sheet spells them."""
    return {column: _cell(case, column, value) for column, value in _row(case).items()}


def _row(case: Case) -> _Row:
    row = case.model_dump(mode="json", exclude_defaults=True)
    if case.relevant_docs:
        row["relevant_docs"] = [_needed(document) for document in case.relevant_docs]
    for column in row.keys() & {"expected_tools", "forbidden_tools", "expected_actions"}:
        row[column] = [
            tool if "arguments" in tool or "(" in tool["name"] else tool["name"]
            for tool in row[column]
        ]
    if case.follow_ups:
        row["follow_ups"] = [_row(c) if has_labels(c) else c.question for c in case.follow_ups]
    if case.history:
        row["history"] = [turn._message() for turn in case.history]
    is_labelled = row.keys() & LABELS.keys() and case.expected_actions is None
    if case.should_escalate is None and is_labelled:
        row["should_escalate"] = "unknown"
    return row


def _needed(document: RelevantDoc) -> object:
    if document.grade != 1:
        return {"ids": list(document.ids), "grade": document.grade}
    if any(" " in name for name in document.ids):
        return list(document.ids)
    return " or ".join(document.ids)


def _cell(case: Case, column: str, value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case str():
            return value
        case list() if value and column in LABELS and all(isinstance(item, str) for item in value):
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
