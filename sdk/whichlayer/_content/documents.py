"""Reading documents out of the types that retrievers return."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import orjson

from whichlayer._content.writer import UnreadableError, ValueWriter, fields_of, items_of
from whichlayer._document import Document

TEXT_KEYS = ("text", "content", "page_content")
DOCUMENT_KEYS = frozenset({"id", "score", "source", "parent_id", "metadata", *TEXT_KEYS})


def document_rows(result: object, writer: ValueWriter) -> list[dict[str, Any]]:
    """JSON rows in rank order. A result that is no collection is one document."""
    if result is None:
        return []
    if type(result) is list:
        return [_row(item, writer) for item in result]
    items = None if hasattr(result, "_asdict") else items_of(result)
    return [_row(item, writer) for item in ([result] if items is None else items)]


def _row(item: Any, writer: ValueWriter) -> dict[str, Any]:
    if type(item) is dict:
        identifier, text, score = item.get("id"), item.get("text"), item.get("score")
        # The usual hit, which takes half as long this way.
        if type(identifier) is str and type(text) is str and writer.shows_content:
            if len(item) == 2:
                return {"id": writer.whole(identifier), "content": writer.text(text)}
            if len(item) == 3 and type(score) is float:
                return {
                    "id": writer.whole(identifier),
                    "score": score,
                    "content": writer.text(text),
                }
        return _from_mapping(item, writer)
    if isinstance(item, Document):
        return _written(
            writer, item.id, item.text, item.score, item.source, item.parent_id, item.metadata
        )
    if isinstance(item, str):
        return _written(writer, None, item)
    if type(item) is tuple and len(item) == 2 and isinstance(item[1], Real):
        return {**_row(item[0], writer), "score": float(item[1])}
    if hasattr(item, "node") and hasattr(item, "score"):
        return _from_node(item.node, item.score, writer)
    if hasattr(item, "node_id") and hasattr(item, "get_content"):
        return _from_node(item, None, writer)
    parts = fields_of(item)
    if parts is None or not isinstance(item, Mapping):
        # A record's id or text may be a property, or a field that is kept out of repr().
        own = {key: getattr(item, key) for key in DOCUMENT_KEYS if hasattr(item, key)}
        parts = {**{key: part for key, part in own.items() if not callable(part)}, **(parts or {})}
    if "page_content" in parts:
        # LangChain's `type` names the class, and says nothing of the document.
        parts = {key: part for key, part in parts.items() if key != "type"}
    if not parts:
        raise UnreadableError(f"a {type(item).__name__} is not a document")
    return _from_mapping(parts, writer)


def _from_node(node: Any, score: object, writer: ValueWriter) -> dict[str, Any]:
    return _written(
        writer, node.node_id, node.get_content(), score, None, node.ref_doc_id, node.metadata
    )


def _from_mapping(item: Mapping[Any, Any], writer: ValueWriter) -> dict[str, Any]:
    get = item.get
    identifier, metadata = get("id"), get("metadata")
    for key in TEXT_KEYS:
        if (text := get(key)) is not None:
            break
    if metadata is not None and not isinstance(metadata, Mapping):
        metadata = {"metadata": metadata}
    if identifier is None and metadata:
        identifier = metadata.get("id")
    if identifier is None and text is None:
        raise UnreadableError("an item has no id, text, content or page_content")
    if not DOCUMENT_KEYS.issuperset(item):
        others = {key: value for key, value in item.items() if key not in DOCUMENT_KEYS}
        metadata = {**others, **(metadata or {})}
        if text is None:
            # A record with no field for text: its fields are what the model gets to read.
            text = others
    return _written(
        writer, identifier, text, get("score"), get("source"), get("parent_id"), metadata
    )


def _written(
    writer: ValueWriter,
    identifier: object,
    text: object,
    score: object = None,
    source: object = None,
    parent_id: object = None,
    metadata: object = None,
) -> dict[str, Any]:
    row: dict[str, Any] = {}
    if identifier is not None:
        row["id"] = (
            writer.whole(identifier) if type(identifier) is str else _name(identifier, writer)
        )
    if type(score) is float:
        row["score"] = score
    elif score is not None and isinstance(score, Real):
        row["score"] = float(score)
    if source is not None:
        row["source"] = _name(source, writer)
    if parent_id is not None:
        row["parent_id"] = _name(parent_id, writer)
    if writer.shows_content:
        if text is not None:
            row["content"] = writer.text(text) if type(text) is str else writer.output(text)
        if metadata:
            row["metadata"] = writer.plain(metadata)
    return row


def _name(value: object, writer: ValueWriter) -> str:
    if type(value) is str:
        return writer.whole(value)
    plain = writer.plain(value)
    if plain == f"<{type(value).__name__}>":
        # An id of a class of its own, such as a database's, prints as the id.
        return writer.whole(str(value))
    return plain if isinstance(plain, str) else orjson.dumps(plain).decode()
