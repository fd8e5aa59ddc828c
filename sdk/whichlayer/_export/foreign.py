"""Copies of other libraries' spans, whose originals are the application's and stay untouched."""

import json
import re
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from typing import Any

from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.trace import Link, SpanContext, Status

from whichlayer import _attributes as names
from whichlayer._content import MASKED, Masker, Privacy, ValueWriter, is_secret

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
        "gen_ai.system",
        "exception.type",
        "openinference.span.kind",
        "agent.name",
        "tool.name",
        "llm.model_name",
        "llm.provider",
        "llm.system",
        "session.id",
        "traceloop.span.kind",
        "traceloop.entity.name",
        "llm.request.type",
        "langfuse.observation.type",
        "langfuse.observation.level",
        "langfuse.observation.model.name",
        "mlflow.spanType",
        "mlflow.llm.model",
    }
)
_DOCUMENT_ID = re.compile(r"(retrieval\.|reranker\.output_)documents\.\d+\.document\.id")
# A number is content too where it is what a step was given or gave back.
_CONTENT = re.compile(r"(^|[._])(input|output|arguments?|args|result)(\.value)?$|metadata")
_TOKENS = re.compile(r"(gen_ai\.usage|llm\.token_count)\.")
_EVENT_NAME = re.compile(r"exception|[a-z_]+(\.[a-z_]+)+")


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
    masker: Masker | None = None,
    *,
    ours: Container[str] = (),
    below: SpanContext | None = None,
    cut_off_at: int | None = None,
) -> ReadableSpan:
    """A masked copy, moved into the trace of `below` and, if still open, ended as cancelled.

    `ours` names the attributes that were redacted as they were written.
    """
    writer = ValueWriter(privacy, masker)
    attributes = _attributes(span.attributes, writer, ours)
    events = [
        Event(
            _event_name(event.name, writer), _attributes(event.attributes, writer), event.timestamp
        )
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


def _event_name(name: str, writer: ValueWriter) -> str:
    # Logging bridges put the whole message in the name.
    return writer.whole(name) if writer.shows_content or _EVENT_NAME.fullmatch(name) else "event"


def _attributes(
    attributes: Mapping[str, Any] | None, writer: ValueWriter, ours: Container[str] = ()
) -> dict[str, Any]:
    copy = {}
    for key, value in dict(attributes or {}).items():
        if key in ours or (type(value) is int and _TOKENS.match(key)):
            copy[key] = value
        elif writer.shows_content or _describes_the_call(key, value):
            copy[writer.whole(key)] = _named(key, value, writer)
    return copy


def _describes_the_call(key: str, value: object) -> bool:
    if key in _NOT_CONTENT or _DOCUMENT_ID.fullmatch(key):
        return True
    return isinstance(value, int | float) and not _CONTENT.search(key)


def _text(text: str, writer: ValueWriter) -> str:
    """JSON is redacted value by value as well, since its escapes hide text from a rule."""
    if writer.redacts and text.lstrip().startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(text)
            if (redacted := _value(parsed, writer)) != parsed:
                text = json.dumps(redacted, ensure_ascii=False)
    return writer.whole(text)


def _named(name: str, value: Any, writer: ValueWriter) -> Any:
    if writer.masker is None or not is_secret(name, value):
        return _value(value, writer)
    writer.masker.note(value)
    return MASKED


def _value(value: Any, writer: ValueWriter) -> Any:
    if isinstance(value, str):
        return _text(value, writer)
    if type(value) is int and writer.redacts:
        digits = writer.whole(str(value))
        return value if digits == str(value) else digits
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        redacted = writer.whole(text)
        return value if redacted == text else redacted.encode()
    if isinstance(value, Mapping):
        return {
            writer.whole(str(key)): _named(str(key), item, writer) for key, item in value.items()
        }
    if isinstance(value, Sequence):
        return [_value(item, writer) for item in value]
    return value
