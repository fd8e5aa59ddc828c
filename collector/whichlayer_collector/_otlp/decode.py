"""An OTLP request to `Span` records."""

from collections.abc import Iterable
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from whichlayer_collector._otlp.parse import has_valid_ids, parse_request
from whichlayer_collector._span import Event, Span


def decode_spans(request: bytes) -> list[Span]:
    """The spans of a serialised ExportTraceServiceRequest, but for those with invalid ids."""
    spans: list[Span] = []
    for by_resource in parse_request(request).resource_spans:
        resource = _attributes(by_resource.resource.attributes)
        for by_scope in by_resource.scope_spans:
            scope = _text(by_scope.scope.name)
            spans += [_span(s, resource, scope) for s in by_scope.spans if has_valid_ids(s)]
    return spans


def _span(span: OtlpSpan, resource: dict[str, Any], scope: str) -> Span:
    return Span(
        trace_id=span.trace_id.hex(),
        span_id=span.span_id.hex(),
        # Some exporters write a root's parent as zeros instead of leaving it empty.
        parent_id=span.parent_span_id.hex() if any(span.parent_span_id) else None,
        name=_text(span.name),
        start_ns=span.start_time_unix_nano,
        end_ns=span.end_time_unix_nano,
        failed=span.status.code == Status.STATUS_CODE_ERROR,
        status_message=_text(span.status.message),
        attributes=_attributes(span.attributes),
        events=tuple(
            Event(_text(event.name), event.time_unix_nano, _attributes(event.attributes))
            for event in span.events
        ),
        dropped=span.dropped_attributes_count + span.dropped_events_count,
        resource=resource,
        scope=scope,
    )


def _attributes(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {_text(pair.key): _value(pair.value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case "string_value":
            return _text(value.string_value)
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case "bool_value" | "int_value" | "double_value" | "bytes_value" as kind:
            return getattr(value, kind)
        case _:
            return None


def _text(text: str) -> str:
    return text.replace("\0", "\ufffd")
