"""Spans as serialised OTLP requests. The field numbers are those of OTLP's trace.proto."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from struct import Struct
from typing import Any

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import Link, SpanContext

from whichlayer import _attributes as names
from whichlayer._export.encoded import EncodedSpans
from whichlayer._export.wire import (
    bytes_field,
    number_field,
    read_fields,
    read_messages,
    text_field,
    varint,
)
from whichlayer._tracing import LightSpan

_PARENT_IS_LOCAL = 0x100
_PARENT_IS_REMOTE = 0x300
_OUR_SCOPE = InstrumentationScope(names.SCOPE)
_SHORT_TEXT = 64

# Fields of a fixed width, each after its key.
_kind_times_flags = Struct("<BBBQBQ2sI").pack
_fixed64 = Struct("<BQ").pack
_fixed32 = Struct("<BI").pack
_double = Struct("<Bd").pack


def encode(spans: Sequence[ReadableSpan | LightSpan]) -> bytes:
    """A serialised ExportTraceServiceRequest."""
    # By the resource's identity, since hashing one writes it out as JSON.
    resources = {id(span.resource): span.resource for span in spans}
    groups: dict[int, dict[InstrumentationScope | None, list[bytes]]] = {r: {} for r in resources}
    for (resource, scope), alike in groupby(spans, _origin):
        groups[resource].setdefault(scope, []).extend(map(_span, alike))
    return b"".join(_resource_spans(resources[key], scopes) for key, scopes in groups.items())


def count_spans(request: bytes) -> int | None:
    """None if these bytes are no request."""
    try:
        resources = read_messages(request, 1)
        return sum(len(read_messages(s, 2)) for each in resources for s in read_messages(each, 2))
    except ValueError:
        return None


def halves(batch: EncodedSpans) -> Iterator[EncodedSpans]:
    middle = batch.spans // 2
    for start, stop in ((0, middle), (middle, batch.spans)):
        request, seen = b"", 0
        for resource in read_messages(batch.request, 1):
            scopes = []
            for scope in read_messages(resource, 2):
                spans = read_messages(scope, 2)
                if kept := spans[max(start - seen, 0) : max(stop - seen, 0)]:
                    scopes.append(_with_parts(scope, kept))
                seen += len(spans)
            if scopes:
                request += bytes_field(1, _with_parts(resource, scopes))
        yield EncodedSpans(request, stop - start)


def _with_parts(message: bytes, parts: list[bytes]) -> bytes:
    """A resource's message with other scopes, or a scope's with other spans."""
    others = [(n, v) for n, v in read_fields(message) if n in (1, 3) and isinstance(v, bytes)]
    return b"".join(bytes_field(*each) for each in [*others, *((2, part) for part in parts)])


def _origin(span: ReadableSpan | LightSpan) -> tuple[int, InstrumentationScope | None]:
    scope = _OUR_SCOPE if type(span) is LightSpan else span.instrumentation_scope  # type: ignore[union-attr]
    return id(span.resource), scope


def _resource_spans(
    resource: Resource, scopes: Mapping[InstrumentationScope | None, list[bytes]]
) -> bytes:
    parts = [bytes_field(1, _attributes(1, resource.attributes))]
    for scope, spans in scopes.items():
        described = schema = b""
        if scope is not None:
            described = text_field(1, scope.name) + text_field(2, scope.version)
            described += _attributes(3, getattr(scope, "attributes", None))
            schema = text_field(3, scope.schema_url)
        parts.append(bytes_field(2, b"".join([bytes_field(1, described), *spans, schema])))
    return bytes_field(1, b"".join([*parts, text_field(3, resource.schema_url)]))


def _span(span: Any) -> bytes:
    kind, rest = 1, b""
    if type(span) is LightSpan and not span.plain:
        span = span.readable()
    if type(span) is not LightSpan:
        kind, rest = span.kind.value + 1, _events_links_and_status(span)
    context, parent = span.context, span.parent
    times = 0x39, span.start_time or 0, 0x41, span.end_time or 0
    parts = (
        _ids(context),
        text_field(3, context.trace_state.to_header()) if context.trace_state else b"",
        b"" if parent is None else b"\x22\x08" + parent.span_id.to_bytes(8, "big"),
        text_field(5, span.name),
        _kind_times_flags(0x30, kind, *times, b"\x85\x01", _flags(parent)),
        _attributes(9, span.attributes),
        rest,
    )
    return bytes_field(2, b"".join(parts))


def _events_links_and_status(span: ReadableSpan) -> bytes:
    status = span.status
    parts = (
        number_field(10, span.dropped_attributes),
        *map(_event, span.events),
        number_field(12, span.dropped_events),
        *map(_link, span.links),
        number_field(14, span.dropped_links),
        bytes_field(
            15, text_field(2, status.description) + number_field(3, status.status_code.value)
        ),
    )
    return b"".join(parts)


def _event(event: Event) -> bytes:
    content = _fixed64(0x09, event.timestamp) + text_field(2, event.name)
    dropped = getattr(event.attributes, "dropped", 0)
    return bytes_field(11, content + _attributes(3, event.attributes) + number_field(4, dropped))


def _link(link: Link) -> bytes:
    content = _ids(link.context) + _attributes(4, link.attributes)
    dropped = getattr(link.attributes, "dropped", 0)
    return bytes_field(
        13, content + number_field(5, dropped) + _fixed32(0x35, _flags(link.context))
    )


def _ids(context: SpanContext) -> bytes:
    trace_id, span_id = context.trace_id.to_bytes(16, "big"), context.span_id.to_bytes(8, "big")
    return b"\x0a\x10%b\x12\x08%b" % (trace_id, span_id)


def _flags(parent: SpanContext | None) -> int:
    return _PARENT_IS_REMOTE if parent is not None and parent.is_remote else _PARENT_IS_LOCAL


def _attributes(field: int, attributes: Mapping[Any, Any] | None) -> bytes:
    return b"".join(
        [
            _short_text(field, key, value)
            if type(value) is str and len(value) <= _SHORT_TEXT
            else _attribute(field, key, value)
            for key, value in (attributes or {}).items()
        ]
    )


def _attribute(field: int, key: object, value: object) -> bytes:
    return bytes_field(field, text_field(1, str(key)) + bytes_field(2, _value(value)))


# Most attributes are the same on every span of a step.
_short_text = lru_cache(maxsize=1024, typed=True)(_attribute)


def _value(value: object) -> bytes:
    if isinstance(value, str):
        return bytes_field(1, value.encode(errors="replace"))
    if isinstance(value, bool):
        return b"\x10\x01" if value else b"\x10\x00"
    if isinstance(value, int):
        return b"\x18" + varint(value % 2**64) if -(2**63) <= value < 2**63 else _value(str(value))
    if isinstance(value, float):
        return _double(0x21, value)
    if isinstance(value, bytes):
        return bytes_field(7, value)
    if isinstance(value, Mapping):
        return bytes_field(6, _attributes(1, value))
    if isinstance(value, Sequence):
        return bytes_field(5, b"".join([bytes_field(1, _value(item)) for item in value]))
    # An object's text has not been masked, so only its type is named.
    return b"" if value is None else _value(f"<{type(value).__name__}>")
