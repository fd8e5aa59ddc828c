"""Finding the rows in the values of a JSON or YAML file."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeAlias

from whichlayer_evaluators._cases.columns import column_for, fallback_for, meaning_of, names_a_case
from whichlayer_evaluators._cases.tables.table import Row, Table, Warnings
from whichlayer_evaluators._model import InputError, listed, shortened

Unpack: TypeAlias = Callable[[dict[str, object]], list[object] | None]
"""Gives the records of a file that is one object, or None if it does not know its layout."""

_LIST_NAMES = ("cases", "answers", "documents", "goldens", "questions", "records", "rows", "data")


def table_of(
    values: list[tuple[int, object]], name: str, warnings: Warnings, unpack: Unpack | None
) -> Table:
    """The rows in a file's top-level values, each given with its line."""
    rows = []
    for line, value in values:
        alone = len(values) == 1
        items = unpack(value) if unpack and alone and isinstance(value, dict) else None
        if items is None and (alone or isinstance(value, list)):
            items = _items(value, name, warnings)
        if items is None or (len(items) == 1 and items[0] is value):
            rows.append(Row(f"line {line}", cells_of_record(value, f"{name}, line {line}")))
            continue
        for number, item in enumerate(items, len(rows) + 1):
            rows.append(Row(f"item {number}", cells_of_record(item, f"{name}, item {number}")))
    return Table(name, warnings, rows)


def cells_of_record(item: object, where: str) -> dict[str, object]:
    if item is None:
        return {}
    if isinstance(item, str):
        return {"question": item}
    if not isinstance(item, dict):
        raise InputError(
            f"{where}: expected named fields, such as question, but found {shortened(str(item))}."
        )
    # Grist and Airtable put a record's cells under `fields`. Only Grist numbers its records.
    is_wrapped = item.keys() <= {"id", "fields", "createdTime", "errors"}
    if is_wrapped and isinstance(fields := item.get("fields"), dict):
        if not str(item.get("id")).isdigit():
            return fields
        failed = item["errors"] if isinstance(item.get("errors"), dict) else {}
        item = fields | {header: ["E", error] for header, error in failed.items()}
    elif "manualSort" not in item:
        return item
    return {header: _from_grist(cell, header, where) for header, cell in item.items()}


def _from_grist(cell: object, header: str, where: str) -> object:
    """Grist writes what is no text or number as a list that starts with a letter for its type."""
    match cell:
        case ["L", *items]:
            return [_from_grist(item, header, where) for item in items]
        case ["O", dict(fields)]:
            return {key: _from_grist(item, header, where) for key, item in fields.items()}
        case ["d", str(seconds)] if re.fullmatch(r"\d{1,11}(?:\.0)?", seconds):
            return datetime.fromtimestamp(float(seconds), UTC).date()
        case ["E" | "P" | "C" | "U" | "R" | "r" | "D", *_] if meaning_of(header):
            raise InputError(
                f"{where}, column '{shortened(header)}': Grist gave {shortened(str(cell), 60)} "
                "in place of a value. Mend the cell's formula, or export the table as CSV."
            )
    return cell


def _items(value: object, name: str, warnings: Warnings) -> list[object] | None:
    """The records that a value holds, or None where it is one record itself."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        if value is None:
            return []
        raise InputError(f"{name}: expected a list of rows, but found {shortened(str(value), 40)}.")
    if any(column_for(key) == "messages" for key in value) and _is_log(value):
        return None
    if asked := [value[key] for key in value if column_for(key) in ("question", "answer")]:
        return _transposed(value, name) if isinstance(asked[0], list | dict) else None
    columns = {_singular(key): cells for key, cells in value.items() if isinstance(cells, list)}
    questions = next((columns[key] for key in columns if meaning_of(key) == "question"), None)
    if questions and all(isinstance(question, str) for question in questions):
        if unread := [key for key in value if column_for(key) and key not in columns]:
            warnings.add(f"only the lists are read. Give {listed(unread)} as a list too.")
        fitting = (key for key in columns if meaning_of(key) or len(columns[key]) == len(questions))
        return _transposed({key: columns[key] for key in fitting}, name)
    lists = [
        key
        for key, items in value.items()
        if isinstance(items, list) and (key in _LIST_NAMES or any(map(_is_record, items)))
    ]
    asked = [value[key] for key in value if fallback_for(key) == "question"]
    if asked and isinstance(asked[0], str) and all(map(column_for, lists)):
        return None
    if asked and isinstance(asked[0], dict) and not lists:
        return _transposed(value, name)
    if len(lists) > 1:
        raise InputError(f"{name}: {listed(lists)} each hold a list of rows. Keep one.")
    if lists and not ("id" in value and lists == ["documents"]):
        if unread := [key for key in value if key not in lists and column_for(key)]:
            warnings.add(f"only '{lists[0]}' is read. Give {listed(unread)} in each row.")
        return list(value[lists[0]])
    if value and all(map(_is_record, value.values())):
        return [{"id": key} | item for key, item in value.items()]
    if len(value) == 1 and isinstance(inner := next(iter(value.values())), dict):
        return _items(inner, name, warnings)
    return None


def _singular(key: str) -> str:
    """Whole columns are often named in the plural: `questions`, `queries`, `references`."""
    one = re.sub("s$", "", re.sub("ies$", "y", key))
    return one if meaning_of(one) and not meaning_of(key) else key


def _is_log(row: dict[str, object]) -> bool:
    """A chat export has messages too, but there each is a row."""
    lists = (items for key, items in row.items() if column_for(key) == "messages")
    return any(
        isinstance(items, list) and any(isinstance(m, dict) and "role" in m for m in items)
        for items in lists
    )


def _is_record(item: object) -> bool:
    wanted = ("question", "answer", "id", "messages")
    return isinstance(item, dict) and any(
        meaning_of(key) in wanted or names_a_case(key) for key in item
    )


def _transposed(columns: dict[str, object], name: str) -> list[object]:
    """Rows from a mapping of columns, as pandas and Hugging Face datasets write them."""
    rows: dict[object, dict[str, object]] = {}
    if (
        len({len(cells) if isinstance(cells, list | dict) else -1 for cells in columns.values()})
        > 1
    ):
        raise InputError(f"{name}: the columns differ in length. Write a list of rows instead.")
    for header, cells in columns.items():
        assert isinstance(cells, list | dict)
        for index, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            rows.setdefault(index, {})[header] = cell
    return list(rows.values())
