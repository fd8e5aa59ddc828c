"""Copies of other libraries' spans, whose originals are the application's and stay untouched."""

from collections.abc import Mapping, Sequence
from typing import Any

from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.trace import Link, SpanContext, Status

from whichlayer import _attributes as names
from whichlayer._content import Privacy, Writer

# With content off, text is kept only under keys that are known to describe the call.
_NOT_CONTENT = frozenset(
    {
        names.OPERATION,
        names.AGENT_NAME,
        names.TOOL_NAME,
        names.SOURCE,
        names.MODEL,
        names.CONVERSATION,
        names.ERROR_TYPE,
        "gen_ai.response.model",
        "gen_ai.provider.name",
        "exception.type",
    }
)


class _Copy(ReadableSpan):
    original: ReadableSpan

    @property
    def dropped_attributes(self) -> int:
        return self.original.dropped_attributes

    @property
    def dropped_events(self) -> int:
        return self.original.dropped_events


def copied(
    span: ReadableSpan,
    privacy: Privacy,
    *,
    below: SpanContext | None = None,
    cut_off_at: int | None = None,
) -> ReadableSpan:
    """A redacted copy, moved into the trace of `below` and, if still open, ended as cancelled."""
    writer = Writer(privacy)
    attributes = _attributes(span.attributes, writer)
    events = [
        Event(writer.whole(event.name), _attributes(event.attributes, writer), event.timestamp)
        for event in span.events
    ]
    links = [Link(link.context, _attributes(link.attributes, writer)) for link in span.links]
    description = span.status.description if writer.shows_content else None
    status = Status(span.status.status_code, writer.whole(description) if description else None)
    name = writer.whole(span.name)
    if writer.hidden:
        attributes[names.CONTENT_HIDDEN] = True
    if span.end_time is None:
        attributes[names.ENDING] = names.CANCELLED
    context, parent = span.context, span.parent
    if below is not None and context.trace_id != below.trace_id:
        context = SpanContext(below.trace_id, context.span_id, False, below.trace_flags)
        parent = parent or below
    copy = _Copy(
        name=name,
        context=context,
        parent=parent,
        resource=span.resource,
        attributes=attributes,
        events=events,
        links=links,
        kind=span.kind,
        status=status,
        start_time=span.start_time,
        end_time=span.end_time or cut_off_at,
        instrumentation_scope=span.instrumentation_scope,
    )
    copy.original = span
    return copy


def _attributes(attributes: Mapping[str, Any] | None, writer: Writer) -> dict[str, Any]:
    return {
        key: _value(value, writer)
        for key, value in dict(attributes or {}).items()
        if writer.shows_content or key in _NOT_CONTENT or isinstance(value, int | float)
    }


def _value(value: Any, writer: Writer) -> Any:
    if isinstance(value, str):
        return writer.whole(value)
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        redacted = writer.whole(text)
        return value if redacted == text else redacted.encode()
    if isinstance(value, Mapping):
        return {writer.whole(str(key)): _value(item, writer) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [_value(item, writer) for item in value]
    return value
