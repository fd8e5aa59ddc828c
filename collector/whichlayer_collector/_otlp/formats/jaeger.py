"""Jaeger's JSON, from "Download" in its pages or from /api/traces."""

from collections.abc import Iterable
from typing import Any

from whichlayer_collector._otlp.formats.fields import parent_id_of, span_id_of, trace_id_of
from whichlayer_collector._span import Event, Span


def read_jaeger(item: dict[str, Any]) -> list[Span] | None:
    """A trace with its processes, or one span that has its own."""
    if "spans" in item and "processes" in item:
        processes = item["processes"] or {}
        return [_span(each, processes.get(each.get("processID"))) for each in item["spans"] or ()]
    return [_span(item, None)] if "operationName" in item and "spanID" in item else None


def _span(given: dict[str, Any], process: dict[str, Any] | None) -> Span:
    process = given.get("process") or process or {}
    tags = _tags(given.get("tags"))
    failed = tags.pop("otel.status_code", None) == "ERROR" or tags.get("error") in (True, "true")
    dropped = (tags.pop(f"otel.dropped_{what}_count", 0) for what in ("attributes", "events"))
    return Span(
        trace_id=trace_id_of(given["traceID"]),
        span_id=span_id_of(given["spanID"]),
        parent_id=parent_id_of(_parent(given)),
        name=given["operationName"] or "",
        start_ns=int(given["startTime"]) * 1000,
        end_ns=(int(given["startTime"]) + int(given.get("duration") or 0)) * 1000,
        failed=failed,
        status_message=tags.pop("otel.status_description", ""),
        dropped=sum(map(int, dropped)),
        scope=tags.pop("otel.scope.name", "") or tags.pop("otel.library.name", ""),
        attributes=tags,
        events=tuple(map(_event, given.get("logs") or ())),
        resource={"service.name": process.get("serviceName"), **_tags(process.get("tags"))},
    )


def _parent(given: dict[str, Any]) -> object:
    """As in Jaeger's own timeline, a span that only follows from another goes under that one."""
    own = [each for each in given.get("references") or () if each["traceID"] == given["traceID"]]
    own.sort(key=lambda reference: reference.get("refType") != "CHILD_OF")
    return own[0]["spanID"] if own else given.get("parentSpanID")


def _event(log: dict[str, Any]) -> Event:
    fields = _tags(log.get("fields"))
    return Event(str(fields.pop("event", "")), int(log["timestamp"]) * 1000, fields)


def _tags(tags: Iterable[dict[str, Any]] | None) -> dict[str, Any]:
    return {tag["key"]: _value(tag.get("type"), tag.get("value")) for tag in tags or ()}


def _value(kind: object, value: Any) -> Any:
    """Jaeger writes as text an integer that JavaScript would round, and its stores write all so."""
    if not isinstance(value, str):
        return value
    match kind:
        case "int64":
            return int(value)
        case "float64":
            return float(value)
        case "bool":
            return value == "true"
        case _:
            return value
