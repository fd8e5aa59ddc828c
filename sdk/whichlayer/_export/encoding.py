"""Spans as serialised OTLP requests. The protobuf classes load on first use."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.trace import INVALID_SPAN_CONTEXT

from whichlayer import _attributes as names
from whichlayer._export.encoded import EncodedSpans
from whichlayer._tracing import LightSpan

_SCALARS = (str, bool, int, float)
_INTERNAL = 1
_PARENT_IS_LOCAL = 0x100
_PARENT_IS_REMOTE = 0x300


def encode(spans: Sequence[ReadableSpan]) -> bytes:
    """A serialised OTLP ExportTraceServiceRequest."""
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

    return encode_spans(spans).SerializeToString()


def is_plain(span: ReadableSpan | LightSpan) -> bool:
    """Whether it is a span of ours with nothing on it but attributes of one value each."""
    if isinstance(span, LightSpan):
        return span.plain
    scope = span.instrumentation_scope
    return (
        scope is not None
        and scope.name == names.SCOPE
        and span.status.is_unset
        and not (span.events or span.links or span.dropped_attributes or span.dropped_events)
        and all(type(value) in _SCALARS for value in (span.attributes or {}).values())
    )


def encode_plain(spans: Sequence[ReadableSpan | LightSpan]) -> bytes:
    """As `encode`, and several times faster, for spans that `is_plain` accepts."""
    request = _request(b"")
    resource = None
    for span in spans:
        if span.resource is not resource:
            resource = span.resource
            request.MergeFromString(_envelope(resource))
            add = request.resource_spans[-1].scope_spans[0].spans.add
        context, parent = span.context, span.parent
        encoded = add()
        encoded.trace_id = context.trace_id.to_bytes(16)
        encoded.span_id = context.span_id.to_bytes(8)
        encoded.name = span.name
        encoded.kind = _INTERNAL
        encoded.start_time_unix_nano = span.start_time
        encoded.end_time_unix_nano = span.end_time
        encoded.flags = _PARENT_IS_REMOTE if parent and parent.is_remote else _PARENT_IS_LOCAL
        if parent is not None:
            encoded.parent_span_id = parent.span_id.to_bytes(8)
            if context.trace_state:
                encoded.trace_state = context.trace_state.to_header()
        add_attribute = encoded.attributes.add
        for key, value in (span.attributes or {}).items():
            attribute = add_attribute()
            attribute.key = key
            if isinstance(value, str):
                attribute.value.string_value = value
            elif isinstance(value, bool):
                attribute.value.bool_value = value
            elif isinstance(value, int):
                attribute.value.int_value = value
            else:
                attribute.value.double_value = value
    return bytes(request.SerializeToString())


def count_spans(request: bytes) -> int | None:
    """None if these bytes are no request."""
    from google.protobuf.message import DecodeError

    try:
        return sum(len(scope.spans) for scope in _scopes(_request(request)))
    except DecodeError:
        return None


def halves(batch: EncodedSpans) -> Iterator[EncodedSpans]:
    middle = batch.spans // 2
    for start, stop in ((0, middle), (middle, batch.spans)):
        request, seen = _request(batch.request), 0
        for scope in _scopes(request):
            size = len(scope.spans)
            del scope.spans[max(stop - seen, 0) :]
            del scope.spans[: max(start - seen, 0)]
            seen += size
        for place in reversed(range(len(request.resource_spans))):
            if not any(scope.spans for scope in request.resource_spans[place].scope_spans):
                del request.resource_spans[place]
        yield EncodedSpans(request.SerializeToString(), stop - start)


def _request(data: bytes) -> Any:
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    return ExportTraceServiceRequest.FromString(data)


def _scopes(request: Any) -> list[Any]:
    return [scope for resource in request.resource_spans for scope in resource.scope_spans]


@lru_cache(maxsize=8)
def _envelope(resource: Resource) -> bytes:
    """A request with this resource, our scope and no spans."""
    request = _request(encode([ReadableSpan("", INVALID_SPAN_CONTEXT, resource=resource)]))
    [scope] = _scopes(request)
    scope.Clear()
    scope.scope.name = names.SCOPE
    return bytes(request.SerializeToString())
