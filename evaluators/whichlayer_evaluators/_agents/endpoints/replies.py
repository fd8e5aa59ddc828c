"""Finding the answer, results and citations in a reply."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from pydantic import JsonValue

from whichlayer import Document
from whichlayer_collector import Citation
from whichlayer_evaluators._model import shortened
from whichlayer_evaluators._settings import EndpointSettings, NoMatch, at_path, described

_USUAL_KEYS = {
    "id": ("id", "doc_id", "document_id", "_id"),
    "text": ("text", "content", "page_content", "snippet", "description", "body"),
    "title": ("title", "name"),
    "url": ("url", "link", "uri", "href"),
    "date": ("date", "published_date", "publishedDate", "published_at", "published", "page_age"),
    "score": ("score", "_score"),
}
_VERSION_HEADERS = ("api-version", "x-api-version")


class Unreadable(Exception):
    """The reply does not have the shape that the settings describe."""


def parsed(text: str, hide: Callable[[str], str]) -> JsonValue:
    def cleaned(value: JsonValue) -> JsonValue:
        if isinstance(value, str):
            return hide(value).encode(errors="replace").decode()
        if isinstance(value, dict):
            return {str(cleaned(key)): cleaned(item) for key, item in value.items()}
        return list(map(cleaned, value)) if isinstance(value, list) else value

    try:
        return cleaned(json.loads(text))
    except (ValueError, RecursionError):
        raise Unreadable(f"the reply is not JSON: '{shortened(hide(text))}'") from None


def answer_in(reply: JsonValue, path: str, *, is_structured: bool = False) -> str:
    found = _at(reply, "answer", path)
    if is_structured and isinstance(found, dict):
        return json.dumps(found, ensure_ascii=False)
    parts = [_text(part) for part in (found if isinstance(found, list) else [found])]
    if not parts or None in parts:
        raise Unreadable(f"answer = '{path}' leads to {described(found)}, not to text")
    return "\n".join(filter(None, parts))


def documents_in(reply: JsonValue, path: str, fields: Mapping[str, str]) -> tuple[Document, ...]:
    rows = _list_at(reply, "documents", path)
    columns = {name: _column(rows, name, fields.get(name)) for name in _USUAL_KEYS}
    documents = []
    for rank, row in enumerate(rows):
        own = {name: column[rank] for name, column in columns.items()}
        if isinstance(row, str) and not any(own.values()):
            is_link = row.startswith(("http://", "https://")) and " " not in row
            own["url" if is_link else "text"] = row
        if not (own["id"] or own["url"] or own["text"]):
            raise Unreadable(
                f"result {rank + 1} has no id, url or text: it is {described(row)}."
                " Give their paths under fields"
            )
        metadata = {name: own[name] for name in ("title", "url", "date") if own[name]}
        documents.append(
            Document(
                own["id"] or own["url"], own["text"], score=_number(own["score"]), metadata=metadata
            )
        )
    return tuple(documents)


def citations_in(reply: JsonValue, path: str) -> tuple[Citation, ...]:
    citations = []
    for row in _list_at(reply, "citations", path):
        name = _text(row) or _usual(row, "id") or _usual(row, "url")
        if not name:
            raise Unreadable(
                f"citations = '{path}' holds {described(row)}. Lead it to ids or URLs,"
                f" as in {path}[*].source"
            )
        citations.append(Citation(name, _text(row.get("claim")) if isinstance(row, dict) else None))
    return tuple(citations)


def version_in(reply: JsonValue, path: str) -> str | None:
    return _text(_at(reply, "version", path))


def version_among(headers: Mapping[str, str], settings: EndpointSettings) -> str | None:
    names = [settings.version_header.lower()] if settings.version_header else _VERSION_HEADERS
    return next((headers[name] for name in names if name in headers), None)


def _at(reply: JsonValue, setting: str, path: str) -> JsonValue:
    try:
        return at_path(reply, path)
    except NoMatch as miss:
        raise Unreadable(f"{setting} = '{path}' matches nothing in the reply: {miss}") from None


def _list_at(reply: JsonValue, setting: str, path: str) -> list[JsonValue]:
    found = _at(reply, setting, path)
    if not isinstance(found, list):
        raise Unreadable(f"{setting} = '{path}' leads to {described(found)}, not to a list")
    return found


def _column(rows: Sequence[JsonValue], name: str, path: str | None) -> list[str | None]:
    """Some results may lack a field. A path that fits none of them is wrong."""
    if path is None:
        return [_usual(row, name) for row in rows]
    column: list[str | None] = []
    misses = []
    for row in rows:
        try:
            found = _at(row, f"fields.{name}", path)
        except Unreadable as miss:
            misses.append(miss)
            found = None
        if isinstance(found, dict):
            raise Unreadable(f"fields.{name} = '{path}' leads to {described(found)}, not to text")
        parts = found if isinstance(found, list) else [found]
        column.append("\n".join(filter(None, map(_text, parts))) or None)
    if rows and len(misses) == len(rows):
        raise misses[0]
    return column


def _usual(row: JsonValue, name: str) -> str | None:
    if not isinstance(row, dict):
        return None
    return next(filter(None, (_text(row.get(key)) for key in _USUAL_KEYS[name])), None)


def _text(value: JsonValue) -> str | None:
    return str(value) if isinstance(value, str | int | float) else None


def _number(text: str | None) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(text or "")):
            return number
    return None
