"""JSON, JSON Lines and YAML files as tables."""

import json
import re
from collections.abc import Iterator

from whichlayer_evaluators._cases.columns import column_for, names_a_case
from whichlayer_evaluators._cases.tables.literals import JSON, MOST_DEPTH
from whichlayer_evaluators._cases.tables.table import CellError, Row, Table, Warnings
from whichlayer_evaluators._model import InputError, listed, shortened

_BETWEEN = re.compile(r"(?:[\s,\x1e]++|(?://|#)[^\n]*+|/\*.*?\*/)*+", re.DOTALL)
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*+|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])", re.DOTALL)
_ID = re.compile(r'"id": *"?([^",]+)')
_LIST_NAMES = ("cases", "answers", "documents", "goldens", "questions", "records", "rows", "data")


def read_json(text: str, name: str, warnings: Warnings) -> Table:
    """One JSON value or many, so that a wrong suffix or a record over several lines is harmless."""
    try:
        values = list(_json_values(text, name))
    except InputError:
        if (lines := _with_broken_logs(text)) is not None:
            return table_of(lines, name, warnings)
        for slack in (_COMMENT, _LAST_COMMA):
            text = slack.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
        values = list(_json_values(text, name))
    return table_of(values, name, warnings)


def _with_broken_logs(text: str) -> list[tuple[int, object]] | None:
    """JSON Lines whose only bad lines are chat logs, as a logger that was killed leaves them.

    Each of those is kept as a row with its text for a log, which fails that row alone.
    """
    values: list[tuple[int, object]] = []
    has_sound_log = False
    for number, line in enumerate(text.split("\n"), 1):
        try:
            values += [(number, JSON.decode(line))] if line.strip() else []
            has_sound_log |= '"messages"' in line
        except (ValueError, RecursionError):
            head, is_log, log = line.partition('"messages"')
            if not (is_log and line.startswith("{")):
                return None
            named = _ID.search(head)
            values.append((number, {"id": named and named[1], "messages": log.lstrip(": ") or "["}))
    return values if has_sound_log else None


def _json_values(text: str, name: str) -> Iterator[tuple[int, object]]:
    position, line = 0, 1
    while (gap := _BETWEEN.match(text, position)) and gap.end() < len(text):
        line += gap[0].count("\n")
        try:
            value, position = JSON.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            start = f", in the value that starts on line {line}" if line != error.lineno else ""
            raise InputError(
                f"{name}, line {error.lineno}, column {error.colno}: not valid JSON{start}: "
                f"{error.msg.removesuffix(' at')}. Check the quotes, commas and brackets there."
            ) from None
        except CellError as error:
            raise InputError(f"{name}, from line {line}: {error}") from None
        except RecursionError:
            raise InputError(
                f"{name}, line {line}: nested more than {MOST_DEPTH} levels deep. Flatten it."
            ) from None
        yield line, value
        line += text.count("\n", gap.end(), position)


def table_of(values: list[tuple[int, object]], name: str, warnings: Warnings) -> Table:
    """The rows in a file's top-level values, each given with its line."""
    rows = []
    for line, value in values:
        alone = len(values) == 1
        items = _items(value, name, warnings) if alone or isinstance(value, list) else None
        if items is None:
            rows.append(Row(f"line {line}", _cells(value, f"{name}, line {line}")))
            continue
        for number, item in enumerate(items, len(rows) + 1):
            rows.append(Row(f"item {number}", _cells(item, f"{name}, item {number}")))
    return Table(name, warnings, rows)


def _cells(item: object, where: str) -> dict[str, object]:
    if item is None:
        return {}
    if isinstance(item, str):
        return {"question": item}
    if not isinstance(item, dict):
        raise InputError(
            f"{where}: expected named fields, such as question, but found {shortened(str(item))}."
        )
    # Grist and Airtable put a record's cells under `fields`.
    if isinstance(item.get("fields"), dict) and item.keys() <= {"id", "fields", "createdTime"}:
        return dict(item["fields"])
    return item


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
    lists = [
        key
        for key, items in value.items()
        if isinstance(items, list) and (key in _LIST_NAMES or any(map(_is_record, items)))
    ]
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
        column_for(key) in wanted or names_a_case(key) for key in item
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
