"""Cells of a golden set that hold records: needed documents and tool calls."""

import re
from collections.abc import Mapping

from whichlayer_evaluators._cases.cells import NOTHING, Cell, identifier, keywords, number, text
from whichlayer_evaluators._cases.lists import Quoted, filled, literal, split_names
from whichlayer_evaluators._cases.tables import is_blank
from whichlayer_evaluators._model import RelevantDoc, ToolCall, listed

_OR = re.compile(r" (?:or|OR) ")
_ARGUMENTS = ("arguments", "args", "input_parameters", "parameters", "input")


def field_of(record: Mapping[str, object], *keys: str) -> object:
    """The first of these keys that has a value."""
    return next((record[key] for key in keys if not is_blank(record.get(key))), None)


def relevant_docs(cell: Cell) -> tuple[RelevantDoc, ...]:
    value = literal(cell)
    if value is None:
        value = split_names(cell)
    items = filled(cell, value if isinstance(value, list) else [value])
    needed: dict[frozenset[str], RelevantDoc] = {}
    for document in (document for item in items for document in _needed(item)):
        if needed.setdefault(frozenset(document.ids), document).grade != document.grade:
            raise cell.refuse(f"gives {listed(document.ids)} two grades. Keep one.")
    return tuple(needed.values())


def _needed(cell: Cell) -> list[RelevantDoc]:
    record = cell.value
    if not isinstance(record, dict):
        return [RelevantDoc(ids=_either(cell))]
    if (ids := field_of(record, "ids", "id", "doc_id")) is not None:
        exact = _either(cell.holding(ids if isinstance(ids, list) else [ids]))
        grade = field_of(record, "grade", "relevance", "score")
        return [RelevantDoc(ids=exact, grade=1 if grade is None else _grade(cell.holding(grade)))]
    return [
        RelevantDoc(ids=_either(cell.holding(name)), grade=_grade(cell.holding(grade)))
        for name, grade in record.items()
    ]


def _grade(cell: Cell) -> float:
    grade = number(cell)
    if grade is None:
        raise cell.refuse('is not a grade. Write grades as {"doc-1": 2, "doc-2": 1}.')
    return grade


def _either(cell: Cell) -> tuple[str, ...]:
    """The ids of which any one will do. Those in an inner list are taken as they are."""
    if isinstance(cell.value, list):
        ids = [identifier(item) for item in filled(cell, cell.value)]
    elif isinstance(cell.value, Quoted):
        ids = [text(cell)]
    else:
        ids = [part.strip() for part in _OR.split(identifier(cell))]
        if len(ids) > 1 and any(
            " " in part or (part.isalpha() and part[1:] and part.istitle()) for part in ids
        ):
            cell.warn(f'is read as either of {listed(ids)}. If it is one id, write [["the id"]].')
    if not ids or not all(ids):
        raise cell.refuse("lacks an id. Give one, or remove the item.")
    return tuple(dict.fromkeys(ids))


def tools(cell: Cell) -> tuple[ToolCall, ...]:
    value = literal(cell)
    if value is None:
        if re.search(r"[({].*[=:]|\(.*\)", text(cell)[:1000]):
            raise _not_a_tool(cell)
        value = split_names(cell)
    return tuple(map(_tool, filled(cell, value if isinstance(value, list) else [value])))


def actions(cell: Cell) -> tuple[ToolCall, ...] | None:
    """As tools, but "none" is a label, as `[]` is. A dash is a blank."""
    word = text(cell).casefold() if isinstance(cell.value, str) else None
    if word in NOTHING:
        return () if word == "none" else None
    return tools(cell)


def _tool(cell: Cell) -> ToolCall:
    record = cell.value
    if not isinstance(record, dict):
        if "(" in text(cell):
            raise _not_a_tool(cell)
        return ToolCall(name=text(cell))
    if isinstance(record.get("function"), dict):
        record = record["function"]
    name = field_of(record, "name", "tool")
    # An argument beside the name would be dropped, and any call of the tool would then pass.
    harmless = {"name", "tool", "id", "type", "description", "reasoning", "output", *_ARGUMENTS}
    if name is None or record.keys() - harmless:
        raise _not_a_tool(cell)
    arguments = field_of(record, *_ARGUMENTS)
    return ToolCall(
        name=text(cell.holding(name)),
        arguments={} if arguments is None else keywords(cell.holding(arguments)),
    )


def _not_a_tool(cell: Cell) -> ValueError:
    return cell.refuse(
        'is not a tool. Give its name, or {"name": "payouts", "arguments": {"id": "M-1"}}.'
    )
