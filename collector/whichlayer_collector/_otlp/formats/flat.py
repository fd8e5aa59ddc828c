"""One object for each span, as OpenTelemetry's console exporters, Zipkin and scripts write it."""

from typing import Any

from whichlayer_collector._otlp.formats.fields import (
    first_of,
    parent_id_of,
    span_id_of,
    time_ns_of,
    trace_id_of,
)
from whichlayer_collector._span import Event, Span

_TRACE_ID = ("trace_id", "traceId", "traceID")
_SPAN_ID = ("span_id", "spanId", "spanID", "id")
_PARENT_ID = ("parent_id", "parentId", "parent_span_id", "parentSpanId")
_START = ("start_time", "startTime", "start_time_unix_nano", "startTimeUnixNano")
_END = ("end_time", "endTime", "end_time_unix_nano", "endTimeUnixNano")


def read_flat_span(item: dict[str, Any]) -> list[Span] | None:
    ids = {**item, **_object(item.get("context"))}
    # A score or a log record also has a trace's id and a time, but no start and no duration.
    is_timed = ids.keys() & {*_START, "duration"} and "spans" not in item
    if not (is_timed and ids.keys() & _TRACE_ID and ids.keys() & _SPAN_ID):
        return None
    attributes = dict(first_of(item, "attributes") or _object(item.get("tags")))
    start_ns = time_ns_of(first_of(item, *_START, "timestamp"))
    # Zipkin and JavaScript's console exporter give a duration in microseconds, and no end.
    end_ns = time_ns_of(first_of(item, *_END)) or start_ns + int(
        float(item.get("duration") or 0) * 1000
    )
    parent = first_of(item, *_PARENT_ID) or _object(item.get("parentSpanContext")).get("spanId")
    failed, message = _status(item)
    resource = _object(item.get("resource"))
    service = _object(item.get("localEndpoint")).get("serviceName")
    scope = _object(first_of(item, "instrumentation_scope", "instrumentationScope", "scope"))
    span = Span(
        trace_id=trace_id_of(first_of(ids, *_TRACE_ID)),
        span_id=span_id_of(first_of(ids, *_SPAN_ID)),
        parent_id=parent_id_of(parent),
        name=item.get("name") or "",
        start_ns=start_ns,
        end_ns=end_ns,
        failed=failed,
        status_message=message,
        attributes=attributes,
        events=tuple(map(_event, item.get("events") or ())),
        resource={"service.name": service, **resource.get("attributes", resource)},
        scope=scope.get("name") or attributes.get("otel.scope.name") or "",
    )
    return [span]


def _status(item: dict[str, Any]) -> tuple[bool, str]:
    if "error" in (tags := _object(item.get("tags"))):  # Zipkin's way.
        return True, str(tags["error"])
    status = _object(item.get("status"))
    code = first_of(status, "status_code", "code") or first_of(item, "status_code", "status")
    message = first_of(status, "description", "message") or item.get("status_message")
    return code == 2 or (isinstance(code, str) and code.upper().endswith("ERROR")), message or ""


def _event(given: dict[str, Any]) -> Event:
    time = first_of(given, "timestamp", "time")
    # JavaScript's is a pair of seconds and nanoseconds.
    is_pair = isinstance(time, list) and len(time) == 2
    time_ns = int(time[0]) * 10**9 + int(time[1]) if is_pair else time_ns_of(time)
    return Event(given.get("name") or "", time_ns, given.get("attributes") or {})


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
