"""Cells that hold messages: a case's history, and the chat log of an answers file."""

import json
import re
from collections.abc import Mapping
from typing import Any

from whichlayer_collector import Turn
from whichlayer_evaluators._cases.cells import NOTHING, Cell, text
from whichlayer_evaluators._cases.labels import field_of
from whichlayer_evaluators._cases.lists import filled, literal
from whichlayer_evaluators._cases.tables import CellError, json_value, plain_text

_ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "agent", "bot", "model"), "assistant"),
    "system": "system",
}
_LOG_ROLES = {"developer": "system", "function": "tool", "tool": "tool", **_ROLES}
_SPEAKER = re.compile(rf"(?im)(?:^|[;|]) *({'|'.join(_ROLES)}) *: *")
_WORDLESS_PARTS = ("image_url", "image", "input_audio", "audio", "file", "thinking", "reasoning")


def history(cell: Cell) -> tuple[Turn, ...]:
    value = literal(cell)
    if value is not None:
        return tuple(map(_turn, filled(cell, value if isinstance(value, list) else [value])))
    if text(cell).casefold() in NOTHING:
        return ()
    before, *parts = _SPEAKER.split(text(cell))
    if before:
        raise cell.refuse(
            "does not say who spoke. Start each line with 'user:' or 'assistant:', "
            'or write [{"role": "user", "content": "..."}].'
        )
    return tuple(
        Turn(_ROLES[role.lower()], content.strip())
        for role, content in zip(parts[::2], parts[1::2], strict=True)
    )


def chat_log(cell: Cell) -> tuple[Turn, ...]:
    """Messages in OpenAI's form. An error names the message by its number."""
    value = literal(cell)
    if not isinstance(value, list):
        raise cell.refuse('is no list of messages. Write [{"role": "user", "content": "..."}].')
    messages = []
    for number, item in enumerate(value, 1):
        try:
            turn = _turn(cell.holding(_words_alone(item) if isinstance(item, dict) else item))
        except CellError as error:
            raise CellError(f"message {number}: {error}") from None
        if (role := _LOG_ROLES.get(turn.role.lower())) is None:
            raise CellError(
                f"message {number} has the role '{turn.role[:40]}'."
                " Use system, user, assistant or tool."
            )
        messages.append(Turn(role, turn.content, turn.tool_calls, turn.tool_call_id, turn.name))
    return tuple(messages)


def first_question(cell: Cell) -> str | None:
    """What the user first says in a log, even one that is malformed further on."""
    try:
        value = literal(cell)
    except CellError:
        return None
    for item in value if isinstance(value, list) else ():
        try:
            [turn] = chat_log(cell.holding([item]))
        except CellError:
            continue
        if turn.role == "user" and turn.content.strip():
            return turn.content.strip()
    return None


def _words_alone(message: dict[str, Any]) -> dict[str, Any]:
    """Nothing grades a picture, and a refusal is what the assistant said."""
    content = message.get("content")
    if isinstance(content, list) and all(isinstance(part, dict) for part in content):
        if any(part.get("type") in ("tool_use", "tool_result") for part in content):
            raise CellError(
                "it has Anthropic's tool_use or tool_result blocks. Write them in OpenAI's form,"
                " as tool_calls and as messages with the role tool."
            )
        parts = (part for part in content if part.get("type") not in _WORDLESS_PARTS)
        if message.get("role") != "tool":
            content = [{"text": part["refusal"]} if "refusal" in part else part for part in parts]
    older = message.get("function_call")
    calls = message.get("tool_calls") or ([{"function": older}] if older else None)
    return {**message, "content": content or message.get("refusal"), "tool_calls": calls}


def _turn(cell: Cell) -> Turn:
    role = content = None
    record: Mapping[str, object] = {}
    match cell.value:
        case dict(single) if len(single) == 1 and next(iter(single)).lower() in _ROLES:
            [(role, content)] = single.items()
        case dict(fields) if fields.keys() & {"content", "text", "tool_calls"}:
            record = fields
            role = field_of(record, "role", "speaker", "type")
            content = record.get("content", record.get("text")) or ""
        case [str(first), str(second)] if first.lower() in _ROLES:
            role, content = first, second
        case str(line) if speaker := _SPEAKER.match(line):
            role, content = speaker[1], line[speaker.end() :]
    if isinstance(content, list) and all(map(_is_text_part, content)):
        content = "\n".join(plain_text(part["text"]) for part in content)
    elif role in ("tool", "function") and isinstance(content, list | dict):
        content = json.dumps(json_value(content), ensure_ascii=False)
    if not isinstance(role, str) or content is None or isinstance(content, list | dict):
        raise cell.refuse('is not a turn. Write it as {"role": "user", "content": "..."}.')
    id, name = record.get("tool_call_id"), record.get("name")
    return Turn(
        _ROLES.get(role.lower(), plain_text(role)),
        plain_text(content),
        _calls(cell.holding(record.get("tool_calls") or [])),
        None if id is None else plain_text(id),
        None if name is None else plain_text(name),
    )


def _is_text_part(part: object) -> bool:
    """A tool's row may have a text too, beside its id."""
    return isinstance(part, dict) and "text" in part and ("type" in part or len(part) == 1)


def _calls(cell: Cell) -> tuple[dict[str, Any], ...]:
    calls = json_value(cell.value)
    found = [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
    if found != calls:
        raise cell.refuse(
            'is no list of tool calls. Write [{"id": "c1", "function": {"name": "...",'
            ' "arguments": "{}"}}].'
        )
    return tuple(found)
