"""A tool's own result, out of the content blocks that MCP and model APIs wrap it in."""

import ast
import warnings
from collections.abc import Mapping
from typing import Any

from whichlayer_collector._dialects.reading.values import as_text, first_value, parsed

_TEXT_TYPES = ("text", "input_text")
_BLOCK_FIELDS = frozenset({"annotations", "meta", "_meta", "cache_control"})
_MEDIA_TYPES = ("image", "input_image", "audio")
_LONGEST_REPR = 100_000


def unwrapped(result: str, *, untyped: bool = False) -> str:
    """Any other result comes back as it is. Several blocks of JSON become one list.

    With `untyped`, blocks may be Bedrock's, which have no `type`. That is not the default, since
    a tool's own rows can look the same.
    """
    if result.startswith(("{'", "[{'")):
        result = _from_repr(result)
    if not (untyped or '"type"' in result or '"content"' in result):
        return result
    value = parsed(result)
    if isinstance(value, Mapping) and _is_call_result(value):
        structured = first_value(value, "structuredContent", "structured_content")
        inner = (
            text_of_blocks(value["content"], untyped)
            if value["content"]
            else as_text(structured or [])
        )
        if first_value(value, "isError", "is_error") is True:
            inner = inner and as_text({"error": parsed(inner) or "failed"})
    else:
        inner = text_of_blocks(value if isinstance(value, list) else [value], untyped)
    return result if inner is None else inner


def _from_repr(result: str) -> str:
    """Many tool loops give the model `str(result)`."""
    if len(result) > _LONGEST_REPR:
        return result
    try:
        with warnings.catch_warnings(action="ignore"):
            return as_text(ast.literal_eval(result)) or result
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return result


def _is_call_result(fields: Mapping[str, Any]) -> bool:
    names = {key.replace("_", "").lower() for key in fields}
    known = {"content", "structuredcontent", "iserror", "meta", "resulttype"}
    return isinstance(fields.get("content"), list) and names <= known


def text_of_blocks(blocks: list[Any], untyped: bool = False) -> str | None:
    """None unless each item is a block, and one has text."""
    others = (b for b in blocks if not (isinstance(b, Mapping) and b.get("type") in _MEDIA_TYPES))
    found = [_inside(block, untyped) for block in others]
    texts = [text for text in found if text is not None]
    if not texts or len(texts) < len(found):
        return None
    values = list(map(parsed, texts))
    if len(texts) == 1 or all(isinstance(value, str) for value in values):
        return "\n".join(texts)
    return as_text([row for each in values for row in (each if isinstance(each, list) else [each])])


def _inside(block: object, untyped: bool) -> str | None:
    match block:
        case {"type": kind, "text": str(text), **more} if kind in _TEXT_TYPES and _adds_no_facts(
            more
        ):
            return text
        case {"type": "resource", "resource": {"uri": str(uri), "text": str(text)}}:
            return as_text({"id": uri, "text": text})
        case {"text": inner, **rest} | {"json": inner, **rest} if untyped and not rest:
            return as_text(inner)
    return None


def _adds_no_facts(fields: Mapping[Any, Any]) -> bool:
    # LangChain gives each block an id, which is no document's.
    more = fields.keys() - _BLOCK_FIELDS
    return not more or (more == {"id"} and str(fields["id"]).startswith("lc_"))
