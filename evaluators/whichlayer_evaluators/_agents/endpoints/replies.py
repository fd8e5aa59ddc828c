"""Finding the answer, results and citations in a reply."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Literal

from pydantic import JsonValue

from whichlayer import Document
from whichlayer_collector import Citation
from whichlayer_evaluators._agents.endpoints.answers import joined, only_answer, usual_places
from whichlayer_evaluators._agents.endpoints.errors import Unreadable
from whichlayer_evaluators._agents.endpoints.streams import Stream, events_in
from whichlayer_evaluators._model import shortened
from whichlayer_evaluators._scoring.judges.client import complaint_in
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
_TYPES_OF_TEXT = ("", "text/plain", "text/markdown", "text/event-stream")


class ReplyBody:
    """A reply as JSON, a stream or plain text. All that is taken from it has its secrets hidden."""

    def __init__(
        self, text: str, content_type: str, target: EndpointSettings, hide: Callable[[str], str]
    ) -> None:
        """Raises Unreadable or StreamFailed."""
        self._hide = hide
        self._stream: Stream | None = None
        self.whole: JsonValue = None
        """None for a stream."""
        content_type = content_type.partition(";")[0].strip().lower()
        if (events := events_in(text, content_type)) is not None:
            self._stream = Stream(events)
            self._stream.require_whole(needs_end=target.require_last_event)
            return
        may_be_text = content_type in _TYPES_OF_TEXT and target.answer in (True, "$")
        try:
            self.whole = self._cleaned(json.loads(text))
        except (ValueError, RecursionError):
            if not may_be_text:
                raise Unreadable(f"the reply is not JSON: '{shortened(hide(text))}'") from None
        if may_be_text and not isinstance(self.whole, dict | list | str):
            self.whole = self._cleaned(text)

    def answer(self, path: str | Literal[True], *, is_structured: bool) -> str:
        if path is True:
            return self._usual_answer(is_structured)
        found = self._at("answer", path, Stream.answer_at)
        if is_structured and isinstance(found, dict):
            return json.dumps(found, ensure_ascii=False)
        parts = [_text(part) for part in (found if isinstance(found, list) else [found])]
        if not parts or None in parts:
            raise Unreadable(f"answer = '{path}' leads to {described(found)}, not to text")
        return joined(filter(None, parts))

    def rows(self, setting: str, path: str) -> list[JsonValue]:
        found = self._at(setting, path, Stream.list_at)
        if not isinstance(found, list):
            raise Unreadable(f"{setting} = '{path}' leads to {described(found)}, not to a list")
        return found

    def version(self, path: str) -> str | None:
        return _text(self._at("version", path, Stream.last_at))

    def _usual_answer(self, is_structured: bool) -> str:
        if self._stream is not None:
            return str(self._cleaned(self._stream.usual_answer()))
        if isinstance(self.whole, str):
            return self.whole
        if isinstance(self.whole, dict) and (error := self.whole.get("error")):
            said = complaint_in(json.dumps(self.whole if error is True else error))
            raise Unreadable(f"the reply holds an error: {shortened(said, 300)}")
        if (found := only_answer(usual_places(self.whole))) is not None:
            return found
        if is_structured and isinstance(self.whole, dict):
            return json.dumps(self.whole, ensure_ascii=False)
        raise Unreadable(
            f"the reply has no text in a usual place. It is {described(self.whole)}."
            " Give the path as answer"
        )

    def _at(
        self, setting: str, path: str, in_stream: Callable[[Stream, str], JsonValue]
    ) -> JsonValue:
        if self._stream is None:
            return _at(self.whole, setting, path)
        try:
            # Only now, since a secret may be split between events.
            return self._cleaned(in_stream(self._stream, path))
        except NoMatch as miss:
            raise _unmatched(setting, path, miss) from None
        except RecursionError:
            raise Unreadable(
                f"{setting} = '{path}' leads to JSON that is nested too deeply"
            ) from None

    def _cleaned(self, value: JsonValue) -> JsonValue:
        if isinstance(value, str):
            # JavaScript may split a character between two events, as two halves of a pair.
            paired = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            return self._hide(paired)
        if isinstance(value, dict):
            return {str(self._cleaned(key)): self._cleaned(item) for key, item in value.items()}
        return list(map(self._cleaned, value)) if isinstance(value, list) else value


def documents_in(body: ReplyBody, path: str, fields: Mapping[str, str]) -> tuple[Document, ...]:
    rows = body.rows("documents", path)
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


def citations_in(body: ReplyBody, path: str) -> tuple[Citation, ...]:
    citations = []
    for row in body.rows("citations", path):
        name = _text(row) or _usual(row, "id") or _usual(row, "url")
        if not name:
            raise Unreadable(
                f"citations = '{path}' holds {described(row)}. Lead it to ids or URLs,"
                f" as in {path}[*].source"
            )
        citations.append(Citation(name, _text(row.get("claim")) if isinstance(row, dict) else None))
    return tuple(citations)


def version_among(headers: Mapping[str, str], settings: EndpointSettings) -> str | None:
    names = [settings.version_header.lower()] if settings.version_header else _VERSION_HEADERS
    return next((headers[name] for name in names if name in headers), None)


def _at(reply: JsonValue, setting: str, path: str) -> JsonValue:
    try:
        return at_path(reply, path)
    except NoMatch as miss:
        raise _unmatched(setting, path, miss) from None


def _unmatched(setting: str, path: str, miss: NoMatch) -> Unreadable:
    return Unreadable(f"{setting} = '{path}' matches nothing in the reply: {miss}")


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
