"""The outermost spans of a trace that is too large to decode whole."""

import heapq
from collections.abc import Iterable, Iterator

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, ScopeSpans
from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan

_MOST_SPANS = 1000
_MOST_ATTRIBUTES = 10_000
_LONGEST_NAME = 1000
_RESOURCE_BYTES = 2**16

_Placed = tuple[ResourceSpans, ScopeSpans, OtlpSpan]


def abridged(fragments: Iterable[bytes], most_bytes: int) -> bytes:
    """A serialised request of about `most_bytes` at most, with the spans that lasted longest.

    A span outlasts those inside it, so these hold the question and the answer. One fragment is
    parsed at a time.
    """
    kept: list[tuple[int, bytes]] = []
    for fragment in fragments:
        ranked = sorted([*kept, *_longest(fragment, most_bytes)], key=lambda each: -each[0])
        kept, room = [], most_bytes
        for duration, request in ranked[:_MOST_SPANS]:
            if (room := room - len(request)) < 0:
                break
            kept.append((duration, request))
    return b"".join(request for _, request in kept)


def _longest(fragment: bytes, most_bytes: int) -> Iterator[tuple[int, bytes]]:
    placed = (
        (resource, scope, span)
        for resource in ExportTraceServiceRequest.FromString(fragment).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    )
    room = most_bytes
    too_large: set[int] = set()
    longest = heapq.nlargest(_MOST_SPANS, placed, key=_duration)
    for resource, scope, span in longest:
        request = ExportTraceServiceRequest()
        by_resource = request.resource_spans.add()
        # Measuring a message serialises it, so a large one is measured once.
        if id(resource) not in too_large and resource.resource.ByteSize() <= _RESOURCE_BYTES:
            by_resource.resource.CopyFrom(resource.resource)
        else:
            too_large.add(id(resource))
        by_scope = by_resource.scope_spans.add()
        if id(scope) not in too_large and scope.scope.ByteSize() <= _RESOURCE_BYTES:
            by_scope.scope.name = scope.scope.name
        else:
            too_large.add(id(scope))
        by_scope.spans.append(_trimmed(span, most_bytes // 2))
        data = request.SerializeToString()
        yield _duration((resource, scope, span)), data
        if (room := room - len(data)) < 0:
            return


def _duration(placed: _Placed) -> int:
    return placed[2].end_time_unix_nano - placed[2].start_time_unix_nano


def _trimmed(span: OtlpSpan, room: int) -> OtlpSpan:
    """The span, or if it is too large, one with no events and those attributes that fit."""
    if span.ByteSize() <= room:
        return span
    small = OtlpSpan(
        trace_id=span.trace_id,
        span_id=span.span_id,
        parent_span_id=span.parent_span_id[:8],
        name=span.name[:_LONGEST_NAME],
        start_time_unix_nano=span.start_time_unix_nano,
        end_time_unix_nano=span.end_time_unix_nano,
    )
    small.status.code = span.status.code
    sized = [(pair.ByteSize(), pair) for pair in span.attributes[:_MOST_ATTRIBUTES]]
    for size, pair in sorted(sized, key=lambda each: each[0]):
        if (room := room - size) < 0:
            break
        small.attributes.append(pair)
    return small
