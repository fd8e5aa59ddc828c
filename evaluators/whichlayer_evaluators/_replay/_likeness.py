"""A document, in the type and shape of a hit that the agent's own code returned."""

from contextlib import suppress
from dataclasses import replace
from enum import Enum
from numbers import Real
from typing import Any

import orjson

from whichlayer import Document
from whichlayer_evaluators._replay._places import parts_of, with_parts

_TEXT_KEYS = ("text", "content", "page_content")
# These say nothing of the document that the example was.
_KEPT = ("score", "distance", "similarity", "rank", "type")


def like(example: Any, read_as: Document, document: Document) -> Any:
    """`read_as` is what the checks read in `example`, which shows where its id and text are.

    No other fact of the example carries over: what the document lacks is left blank.
    """
    if isinstance(example, str):
        return document.text or ""
    if isinstance(example, Document):
        return replace(document, score=example.score, source=example.source and document.source)
    if hasattr(example, "node") and hasattr(example, "score"):
        return with_parts(example, {"node": like(example.node, read_as, document)})
    if hasattr(example, "node_id") and hasattr(example, "get_content"):
        named = {"id_": document.id} if document.id else {}
        return type(example)(text=document.text or "", metadata=dict(document.metadata), **named)
    facts = _facts(document)
    changes = {
        name: _part(name, part, read_as, document, facts)
        for name, part in parts_of(example).items()
    }
    is_row = type(example) is dict and "id" in example and example.keys().isdisjoint(_TEXT_KEYS)
    if is_row and document.text is not None:
        changes |= _row(document) or {"text": document.text}
    return with_parts(example, changes)


def _part(name: Any, old: Any, read_as: Document, document: Document, facts: dict[str, Any]) -> Any:
    if type(old) in (str, int) and str(old) == read_as.id and document.id is not None:
        return int(document.id) if type(old) is int and document.id.isdecimal() else document.id
    if name in _KEPT or isinstance(old, Enum) or (isinstance(name, int) and isinstance(old, Real)):
        return old
    if name in facts:
        return facts[name]
    if isinstance(old, str) and (name in _TEXT_KEYS or old == read_as.text):
        return document.text or ""
    if name == "source" and old == read_as.source:
        return document.source or old
    if name == "metadata" and type(old) is dict:
        return {**like(old, read_as, replace(document, text=None)), **document.metadata}
    if type(old) is not list and parts_of(old):
        return like(old, read_as, document)
    return type(old)() if type(old) in (str, int, float, bool, list, dict) else None


def _facts(document: Document) -> dict[str, Any]:
    return {**document.metadata, "parent_id": document.parent_id, **_row(document)}


def _row(document: Document) -> dict[str, Any]:
    """The text of a tool's row is the row, as JSON."""
    with suppress(orjson.JSONDecodeError):
        row = orjson.loads(document.text or "")
        if isinstance(row, dict) and str(row.get("id")) == document.id:
            return row
    return {}
