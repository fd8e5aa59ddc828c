"""A document, in the type and shape of a hit that the agent's own code returned."""

from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Any

import orjson

from whichlayer import Document
from whichlayer_evaluators._agents.replay.places import parts_of, with_parts
from whichlayer_evaluators._agents.replay.scores import is_score

_TEXT_KEYS = ("text", "content", "page_content")
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}


def like(example: Any, read_as: Document, document: Document, made_up: set[str]) -> Any:
    """`read_as` is what the checks read in `example`, which shows where its id and text are.

    The example lends its score. What the document lacks is left blank, and named in `made_up`.
    """
    if isinstance(example, str):
        return document.text or ""
    if isinstance(example, Document):
        metadata = _metadata(dict(example.metadata), read_as, document, made_up)
        source = example.source and (document.source or example.source)
        if example.parent_id and not document.parent_id:
            made_up.add("parent_id")
        return replace(document, score=example.score, source=source, metadata=metadata)
    if hasattr(example, "node") and hasattr(example, "score"):
        return with_parts(example, {"node": like(example.node, read_as, document, made_up)})
    if hasattr(example, "node_id") and hasattr(example, "get_content"):
        named = {"id_": document.id} if document.id else {}
        metadata = _metadata(example.metadata, read_as, document, made_up)
        return type(example)(text=document.text or "", metadata=metadata, **named)
    facts = _facts(document)
    changes = {
        name: part
        if name == "type" and part == type(example).__name__
        else _part(name, part, read_as, document, facts, made_up)
        for name, part in parts_of(example).items()
    }
    is_row = type(example) is dict and "id" in example and example.keys().isdisjoint(_TEXT_KEYS)
    if is_row and document.text is not None:
        changes |= _row(document) or {"text": document.text}
    return with_parts(example, changes)


def _metadata(
    old: dict[str, Any], read_as: Document, document: Document, made_up: set[str]
) -> dict[str, Any]:
    return {**document.metadata, **like(old, read_as, replace(document, text=None), made_up)}


def _part(
    name: Any,
    old: Any,
    read_as: Document,
    document: Document,
    facts: dict[str, Any],
    made_up: set[str],
) -> Any:
    if type(old) in (str, int) and str(old) == read_as.id and document.id is not None:
        return int(document.id) if type(old) is int and document.id.isdecimal() else document.id
    if is_score(name, old):
        if type(name) is type(old) is int:
            made_up.add(str(name))
        return old
    if name in facts:
        with suppress(ValueError, LookupError, ArithmeticError):
            return _typed_as(old, facts[name])
    if isinstance(old, str) and (name in _TEXT_KEYS or old == read_as.text):
        return document.text or ""
    if name == "source" and old == read_as.source and document.source:
        return document.source
    if name == "metadata" and type(old) is dict:
        return _metadata(old, read_as, document, made_up)
    if type(old) is not list and parts_of(old):
        return like(old, read_as, document, made_up)
    # A field that a real hit leaves empty may be empty.
    if not (old is None or (type(old) in (str, list, dict) and not old)):
        made_up.add(str(name))
    if name in ("type", "source") or isinstance(old, Enum):
        return old
    return type(old)() if type(old) in (str, int, float, bool, list, dict) else None


def _typed_as(old: Any, fact: Any) -> Any:
    """A corpus may hold as text what the agent has as a number. ValueError if it cannot be."""
    kind = type(old)
    if old is None or fact is None or type(fact) is kind or {kind, type(fact)} == {int, float}:
        return fact
    if kind is bool:
        return _TRUTHS[str(fact).lower()]
    if kind in (date, datetime):
        return kind.fromisoformat(str(fact))
    if isinstance(old, Enum) or (kind is tuple and type(fact) is list):
        return kind(fact)
    if kind in (str, int, float, Decimal):
        return kind(str(fact))
    raise ValueError


def _facts(document: Document) -> dict[str, Any]:
    parent = {"parent_id": document.parent_id} if document.parent_id else {}
    return {**document.metadata, **parent, **_row(document)}


def _row(document: Document) -> dict[str, Any]:
    """The text of a tool's row is the row, as JSON."""
    with suppress(orjson.JSONDecodeError):
        row = orjson.loads(document.text or "")
        if isinstance(row, dict) and str(row.get("id")) == document.id:
            return row
    return {}
