"""The value inside MCP's text blocks, which usually hold JSON."""

from collections.abc import Mapping
from typing import Any

import orjson

from whichlayer._guard.dispatch import ResultWrapper
from whichlayer._tracing import Wrapped


def value_of(blocks: Any) -> Any:
    """The value of a text block, or a list of those of several. Anything else is its own value."""
    each = blocks if isinstance(blocks, list) else [blocks]
    if not each or not all(map(_is_text, each)):
        return blocks
    values = [_parsed(block["text"]) for block in each]
    return values[0] if len(values) == 1 else values


def block_of(value: object) -> dict[str, str]:
    return {"type": "text", "text": text_of(value)}


def text_of(value: object) -> str:
    return value if isinstance(value, str) else orjson.dumps(value, default=str).decode()


def _is_text(block: object) -> bool:
    is_block = isinstance(block, Mapping) and block.get("type") == "text"
    return is_block and isinstance(block.get("text"), str)  # type: ignore[attr-defined]


def _parsed(text: str) -> Any:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        return text
    return value if isinstance(value, dict | list) else text


def _opened(result: object) -> object:
    value = value_of(result)
    return result if value is result else Wrapped(value, result)


def _closed(wrapped: Wrapped) -> object:
    if wrapped.original is None:
        return wrapped.value
    if value_of(wrapped.original) == wrapped.value:
        return wrapped.original
    block = block_of(wrapped.value)
    return [block] if isinstance(wrapped.original, list) else block


BLOCKS = ResultWrapper(_opened, _closed)
