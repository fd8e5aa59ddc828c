"""The content that the GenAI conventions put in a span's events, or in its log records."""

from collections.abc import Mapping
from typing import Any

from whichlayer import _attributes as names
from whichlayer_collector._dialects.reading.parts import read_part
from whichlayer_collector._dialects.reading.values import first_value, mapping, objects
from whichlayer_collector._span import Event, Span

_DETAILS = "gen_ai.client.inference.operation.details"
_CHOICE = "gen_ai.choice"
_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_BODY = "body"
_WITHHELD = ("<elided>", "[REDACTED]")
"""What Google ADK and Strands write in place of text."""


def genai_values(span: Span) -> dict[str, Any]:
    """The span's attributes, with what its events hold under the same names."""
    values: dict[str, Any] = {}
    for event in span.events:
        if event.name == _DETAILS:
            values |= event_fields(event)
    asked = [_message(e, _ROLES[e.name]) for e in span.events if e.name in _ROLES]
    said = [_message(event, "assistant") for event in span.events if event.name == _CHOICE]
    for key, messages in ((names.INPUT_MESSAGES, asked), (names.OUTPUT_MESSAGES, said)):
        if messages:
            values.setdefault(key, messages)
    return _recorded({**values, **span.attributes})


def event_fields(event: Event) -> dict[str, Any]:
    """Its attributes, and the fields of a log record's body."""
    return _recorded({**event.attributes, **mapping(event.attributes.get(_BODY))})


def _recorded(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value not in _WITHHELD}


def _message(event: Event, role: str) -> Mapping[str, Any]:
    fields = event_fields(event)
    inner = fields.get("message")
    if isinstance(inner, Mapping):
        fields = dict(inner)
    content = first_value(fields, "content", "message")
    if isinstance(content, Mapping) and "parts" in content:
        # Google ADK logs every message as the user's, around one that has the true role.
        own = None if role == "system" else content.get("role")
        return {"role": own or role, "parts": content["parts"]}
    # An event's attribute cannot hold a list of parts, so there it is JSON.
    if _BODY not in event.attributes and any(map(read_part, parts := objects(content))):
        content = parts
    called = fields.get("id") if role == "tool" else None
    calls = fields.get("tool_calls")
    return {"role": role, "content": content, "tool_calls": calls, "tool_call_id": called}
