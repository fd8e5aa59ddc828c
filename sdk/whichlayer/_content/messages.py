"""Questions, earlier turns and answers, in the standard's form for messages."""

from collections.abc import Iterable, Mapping
from typing import Any

import orjson

from whichlayer._content.writer import UnreadableError, ValueWriter, fields_of, items_of

_ANSWER_KEYS = ("answer", "text", "content", "output", "response")
_RESULT_ATTRIBUTES = ("final_output", "output_text", "raw")
"""Of the results of the OpenAI Agents SDK, of OpenAI's Responses API and of CrewAI."""
_ROLES = {"human": "user", "ai": "assistant"}


def input_messages(question: object, history: object, writer: ValueWriter) -> str | None:
    """The earlier turns, then the question. A question may itself be a list of messages."""
    turns = _turns(history)
    if conversation := _turns(question):
        users = [place for place, (role, _) in enumerate(conversation) if role == "user"]
        turns += conversation[: users[-1] + 1] if users else []
    elif question is not None:
        turns.append(("user", question))
    if question is None or not turns:
        return None
    # The question is written first, so that it is a long history that gets cut.
    messages = [_message(role, content, writer) for role, content in reversed(turns)]
    return orjson.dumps(messages[::-1]).decode()


def output_messages(answer: str, writer: ValueWriter) -> str:
    # The standard's schema for output messages requires the reason.
    message = {**_message("assistant", answer, writer), "finish_reason": "stop"}
    return orjson.dumps([message]).decode()


def answer_text(result: object, writer: ValueWriter, *, streamed: bool = False) -> str | None:
    """The words of an agent's result. A stream's items are joined."""
    if result is None:
        return None
    if streamed and isinstance(result, list):
        pieces = [piece for item in result if (piece := text_of(item)) is not None]
        if result and not pieces:
            raise UnreadableError(f"a stream of {type(result[0]).__name__} holds no text")
        return "".join(pieces)
    if (text := words_of(result)) is not None:
        return text
    text = writer.output(result)
    if text == f"<{type(result).__name__}>":
        raise UnreadableError(f"a {type(result).__name__} holds no text")
    return text


def words_of(result: object) -> str | None:
    """As `text_of`, or the last reply in what a framework or a model client returned."""
    if (text := text_of(result)) is not None:
        return text
    for key in () if isinstance(result, Mapping) else _RESULT_ATTRIBUTES:
        if isinstance(text := getattr(result, key, None), str):
            return text
    for last in _ends(_part(result, "messages"), -1):
        # An earlier turn's reply must not pass for this one's.
        if _role_of(last) in ("user", "assistant", "tool"):
            return "" if _role_of(last) == "user" else _content_of(last) or ""
    holders = [result, *_ends(_part(result, "choices"), 0)]
    found = [result, _part(result, "response"), *(_part(each, "message") for each in holders)]
    replies = (_content_of(each) for each in found if _role_of(each) == "assistant")
    return next(filter(None, replies), None)


def _ends(items: object, at: int) -> list[object]:
    return [items[at]] if isinstance(items, list | tuple) and items else []


def _role_of(message: object) -> str | None:
    role = _part(message, "role") or _part(message, "type")
    return _ROLES.get(role, role) if isinstance(role, str) else None


def _content_of(message: object) -> str | None:
    if isinstance(content := _part(message, "content"), list):
        blocks = (each if isinstance(each, str) else _part(each, "text") for each in content)
        return "".join(block for block in blocks if isinstance(block, str))
    return content if isinstance(content, str) else None


def text_of(value: object) -> str | None:
    """The words of a string, or of a record that holds them under a usual name."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    for key in _ANSWER_KEYS:
        if isinstance(text := _part(value, key), str):
            return text
    return None


def _part(value: object, key: str) -> Any:
    return value.get(key) if isinstance(value, Mapping) else getattr(value, key, None)


def _turns(messages: object) -> list[tuple[str, object]]:
    items: Iterable[Any] = () if isinstance(messages, str) else items_of(messages) or ()
    turns: list[tuple[str, object]] = []
    for item in items:
        if type(item) is tuple and len(item) == 2:
            role, content = item
        else:
            role, content = _part(item, "role") or _part(item, "type"), _part(item, "content")
        if isinstance(role, str) and content is not None:
            turns.append((_ROLES.get(role, role), content))
    return turns


def _message(role: str, content: object, writer: ValueWriter) -> dict[str, Any]:
    if isinstance(content, list):
        texts = [text for part in content if (text := text_of(part)) is not None]
        content = "\n".join(texts) if texts else content
    elif (parts := fields_of(content)) is not None:
        asked = (parts.get(key) for key in ("question", "query", "message", "input", "text"))
        content = next((text for text in asked if isinstance(text, str)), content)
    text = writer.output(content)
    return {"role": writer.text(role), "parts": [{"type": "text", "content": text}]}
