"""Splitting a body into events: server-sent events, lines of JSON, or Vercel AI SDK 4's lines."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from pydantic import JsonValue

from whichlayer_evaluators._agents.endpoints.errors import StreamFailed, Unreadable

T = TypeVar("T")

_MOST_EVENTS = 250_000
_EVENT_STREAM = "text/event-stream"
_FIRST_FIELD = re.compile(r"\s*(?::|data:|event:|id:|retry:)")
_DATA_FIELD = re.compile(r"^data:", re.MULTILINE)
_LINE = re.compile(r"[^\r\n]+")
_JSON_LINES = re.compile(r"\s*\{[^\n]*\}\s*\n\s*\{")
_VERCEL_LINE = re.compile(r'([0-9a-k]):(["\[{].*)')
_VERCEL_KINDS = {
    "0": "text-delta",
    "2": "data-part",
    "3": "error",
    "8": "annotations",
    "a": "tool-result",
    "d": "finish",
    "f": "start-step",
    "h": "source",
}
_MARKERS = {"[DONE]": "done", "[END]": "done", "[ERROR]": "error"}


@dataclass(frozen=True, slots=True)
class StreamEvent:
    name: str | None
    data: JsonValue

    @property
    def kinds(self) -> tuple[str, ...]:
        """What the stream calls it, and what it calls itself."""
        names = (self.name, self.get("type"), self.get("event"))
        return tuple(dict.fromkeys(name for name in names if name and isinstance(name, str)))

    def get(self, key: str) -> JsonValue:
        return self.data.get(key) if isinstance(self.data, dict) else None


def events_in(text: str, content_type: str) -> list[StreamEvent] | None:
    """None if it is no stream. The body decides, since many back ends give the wrong type."""
    if content_type == _EVENT_STREAM and not text.strip():
        return []
    if _FIRST_FIELD.match(text) and (content_type == _EVENT_STREAM or _DATA_FIELD.search(text)):
        return _server_sent(text)
    if content_type.endswith(("ndjson", "jsonl", "jsonlines")) or _JSON_LINES.match(text):
        lines = _lines(text)
        return [
            StreamEvent(None, _json(line, at == len(lines))) for at, line in enumerate(lines, 1)
        ]
    if _VERCEL_LINE.match(text):
        lines = _lines(text)
        return [_vercel(line, at == len(lines)) for at, line in enumerate(lines, 1)]
    return None


def _server_sent(text: str) -> list[StreamEvent]:
    import httpx
    from httpx_sse import EventSource

    # Many servers leave out the blank line after the last event.
    response = httpx.Response(200, headers={"content-type": _EVENT_STREAM}, text=f"{text}\n\n")
    sent = [
        (None if each.event == "message" else each.event, each.data, _parsed(each.data))
        for each in _limited(EventSource(response).iter_sse())
    ]
    # A token of plain text may happen to be in quotes, so events of one name are read alike.
    plain = {name for name, data, value in sent if value is None and _is_prose(data)}
    with_objects = {name for name, _, value in sent if isinstance(value, dict)}
    events = []
    for at, (name, data, value) in enumerate(sent, 1):
        if marker := _marker(data):
            events.append(StreamEvent(marker, data if marker == "error" else None))
        elif value is not None and (name not in plain or (value and isinstance(value, dict))):
            events.append(StreamEvent(name, value))
        elif data.startswith("{") and value is None and (name in with_objects or name not in plain):
            raise _broken(is_last=at == len(sent))
        elif name in with_objects and at == len(sent) and data.lower().startswith("error"):
            events.append(StreamEvent("error", data))
        else:
            events.append(StreamEvent(name, data))
    return events


def _parsed(data: str) -> JsonValue:
    """A bare number stays text, or 1.50 would become 1.5."""
    try:
        value: JsonValue = json.loads(data) if data.lstrip()[:1] in ("{", "[", '"') else None
    except (ValueError, RecursionError):
        return None
    return value


def _is_prose(data: str) -> bool:
    return bool(data.strip()) and not data.startswith("{") and not _marker(data)


def _marker(data: str) -> str | None:
    return next((kind for word, kind in _MARKERS.items() if data.lstrip().startswith(word)), None)


def _vercel(line: str, is_last: bool) -> StreamEvent:
    code, _, rest = line.partition(":")
    kind, data = _VERCEL_KINDS.get(code, f"part-{code}"), _json(rest, is_last)
    return StreamEvent(kind, {"delta": data} if kind == "text-delta" else data)


def _lines(text: str) -> list[str]:
    """`splitlines` would also split at characters that JSON allows within a string."""
    return _limited(line for found in _LINE.finditer(text) if (line := found[0].strip()))


def _limited(events: Iterable[T]) -> list[T]:
    taken = list(islice(events, _MOST_EVENTS + 1))
    if len(taken) > _MOST_EVENTS:
        raise Unreadable(f"the stream has over {_MOST_EVENTS:,} events")
    return taken


def _json(text: str, is_last: bool) -> JsonValue:
    try:
        value: JsonValue = json.loads(text)
    except (ValueError, RecursionError):
        raise _broken(is_last=is_last) from None
    return value


def _broken(*, is_last: bool) -> Exception:
    if is_last:
        return StreamFailed("the stream was cut off in the middle of an event")
    return Unreadable("an event of the stream is not JSON, as the others are")
