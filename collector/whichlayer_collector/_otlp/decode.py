"""An OTLP request to `Span` records."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from whichlayer_collector._otlp.parse import are_valid_ids, parse_request
from whichlayer_collector._otlp.signals import LOGS, embedded_logs
from whichlayer_collector._span import Event, Span


def decode_spans(request: bytes) -> list[Span]:
    """The spans of a serialised ExportTraceServiceRequest, but for those with invalid ids.

    A span's log records, if the request has any, follow its own events in order of time.
    """
    parsed = parse_request(request)
    spans: list[Span] = []
    for by_resource in parsed.resource_spans:
        resource = _attributes(by_resource.resource.attributes)
        for by_scope in by_resource.scope_spans:
            scope = _text(by_scope.scope.name)
            valid = (span for span in by_scope.spans if are_valid_ids(span.trace_id, span.span_id))
            spans += [_span(span, resource, scope) for span in valid]
    logs = embedded_logs(parsed)
    return list(_with_logs(spans, b"".join(logs))) if logs else spans


def _with_logs(spans: Iterable[Span], logs_request: bytes) -> Iterator[Span]:
    logged: defaultdict[tuple[str, str], list[Event]] = defaultdict(list)
    for by_resource in parse_request(logs_request, LOGS).resource_logs:
        for by_scope in by_resource.scope_logs:
            for record in by_scope.log_records:
                logged[record.trace_id.hex(), record.span_id.hex()].append(_event(record))
    for span in spans:
        events = sorted(logged[span.trace_id, span.span_id], key=lambda event: event.time_ns)
        yield replace(span, events=(*span.events, *events)) if events else span


def _event(record: LogRecord) -> Event:
    attributes = _attributes(record.attributes)
    if (body := _value(record.body)) is not None:
        attributes["body"] = body
    # Senders from before OTLP had the field give the name as an attribute.
    name = _text(record.event_name) or attributes.get("event.name")
    time_ns = record.time_unix_nano or record.observed_time_unix_nano
    return Event(name if isinstance(name, str) else "", time_ns, attributes)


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
