"""Our encoder, beside OpenTelemetry's."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from opentelemetry import trace as otel
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, TracerProvider

from whichlayer._export.encoded import EncodedSpans
from whichlayer._export.encoding import count_spans, encode, halves
from whichlayer._export.wire import read_fields
from whichlayer._providers import private_provider
from whichlayer._tracing import LightTracer

SCALARS = (
    st.text()
    | st.text(min_size=200)
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False)
)
VALUES = (
    SCALARS
    | st.binary()
    | st.lists(st.text())
    | st.dictionaries(st.text("ab", min_size=1), SCALARS)
)
ATTRIBUTES = st.dictionaries(st.text(min_size=1), VALUES, max_size=4)
REMOTE = otel.SpanContext(2**127, 2**63, True, otel.TraceFlags(1), otel.TraceState([("a", "b")]))

parsed = ExportTraceServiceRequest.FromString


def rows(request):
    return [
        (resource.resource, resource.schema_url, scope.scope, scope.schema_url, span)
        for resource in request.resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]


@given(st.lists(st.tuples(ATTRIBUTES, st.sampled_from(otel.SpanKind), st.booleans()), min_size=2))
def test_any_span_is_encoded_as_opentelemetry_does_and_halves_lose_nothing(described):
    limits = SpanLimits(max_attributes=3, max_events=1, max_links=1)
    resource = Resource({"service.name": "shop"}, "schema")
    provider = TracerProvider(resource=resource, span_limits=limits, shutdown_on_exit=False)
    remote = otel.set_span_in_context(otel.NonRecordingSpan(REMOTE))
    spans = []
    for attributes, kind, fails in described:
        tracer = provider.get_tracer(kind.name, "1", "schema", {"fails": fails})
        span = tracer.start_span("name", remote if fails else None, kind, attributes)
        for _ in range(2 * fails):
            span.add_event("event", attributes)
            span.add_link(REMOTE, attributes)
            span.set_status(otel.StatusCode.ERROR, "why")
        span.end()
        spans.append(span)
    ours, theirs = encode(spans), encode_spans(spans)
    assert parsed(ours) == theirs
    assert count_spans(ours) == len(spans)
    first, second = halves(EncodedSpans(ours, len(spans)))
    assert rows(parsed(first.request)) + rows(parsed(second.request)) == rows(theirs)
    assert [count_spans(half.request) for half in (first, second)] == [first.spans, second.spans]
    assert count_spans(ours[:-1]) is None


@given(st.lists(st.dictionaries(st.text(min_size=1), SCALARS, max_size=3), max_size=3))
def test_a_light_span_is_encoded_as_a_full_one(attributes):
    tracer, context, spans = LightTracer(private_provider(always_on=True)), Context(), []
    for each in attributes:
        spans.append(tracer.start_span("s", context))
        spans[-1].finish(each)
        context = otel.set_span_in_context(spans[-1])
    expected = encode_spans([span.readable() for span in spans])
    for *_, span in rows(expected):
        span.ClearField("status")
    assert parsed(encode(spans)) == expected


@given(st.binary())
def test_any_bytes_are_read_or_refused(data):
    with suppress(ValueError):
        assert all(field >= 0 for field, _ in read_fields(data))
    assert (count_spans(data) or 0) <= len(data) // 2
