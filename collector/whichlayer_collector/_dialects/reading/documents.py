"""Documents as other libraries record them: GenAI, LangChain and LlamaIndex shapes."""

from collections.abc import Mapping
from typing import Any

from whichlayer import Document
from whichlayer_collector._dialects.reading.values import (
    as_text,
    identifier_of,
    number,
    parsed,
    string,
)

_LIST_KEYS = ("documents", "docs", "nodes", "results", "hits", "matches", "output", "outputs")
_ID_KEYS = ("id", "id_", "doc_id", "document_id", "node_id")
_TEXT_KEYS = ("content", "page_content", "pageContent", "text", "document")


def read_documents(value: object) -> tuple[Document, ...] | None:
    """The documents in a list, an envelope or its JSON. None where it holds something else."""
    value = parsed(value)
    for _ in range(3):
        if isinstance(value, Mapping):
            value = next((parsed(value[key]) for key in _LIST_KEYS if key in value), None)
    if not isinstance(value, list):
        return None
    documents = [document for item in value if (document := read_document(item))]
    return tuple(documents) if len(documents) == len(value) else None


def read_document(item: Any) -> Document | None:
    item = parsed(item)
    if isinstance(item, list) and len(item) == 2 and isinstance(item[0], Mapping):
        item = {**item[0], "score": item[1]}
    if isinstance(item, str):
        return Document(None, item)
    if not isinstance(item, Mapping):
        return None
    # LangChain wraps a document's fields in "kwargs", and LlamaIndex in "node".
    wrapped = (item.get(key) for key in ("kwargs", "node"))
    fields = next((inner for inner in wrapped if isinstance(inner, Mapping)), item)
    identifier = next(filter(None, (identifier_of(fields.get(key)) for key in _ID_KEYS)), None)
    text = next((fields[key] for key in _TEXT_KEYS if isinstance(fields.get(key), str)), None)
    metadata = parsed(fields.get("metadata"))
    if identifier is None and text is None and not metadata:
        text = as_text(fields)
    return Document(
        identifier,
        text,
        score=number(item.get("score")),
        source=string(fields.get("source")),
        parent_id=identifier_of(fields.get("parent_id")),
        metadata=metadata if isinstance(metadata, dict) else {},
    )
