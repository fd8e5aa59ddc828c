from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from collector.otlp_requests import request, span, split_by_trace, trace_id
from whichlayer_collector._otlp import OtlpError, decode_spans, parse_request
from whichlayer_collector._span import Event, Span

values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False)
    | st.binary()
    | st.text(st.characters(codec="utf-8", exclude_characters="\0")),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abß"), inner),
    max_leaves=8,
)


def put(target, value):
    if isinstance(value, list):
        target.array_value.SetInParent()
        for item in value:
            put(target.array_value.values.add(), item)
    elif isinstance(value, dict):
        target.kvlist_value.SetInParent()
        for key, item in value.items():
            put(target.kvlist_value.values.add(key=key).value, item)
    elif value is not None:
        kinds = {bool: "bool", int: "int", float: "double", bytes: "bytes", str: "string"}
        setattr(target, f"{kinds[type(value)]}_value", value)


def test_every_field_of_a_span_is_read():
    sent = span(0xAB, 2, parent=1, name="search", start=2**63 + 5, query="Größe 東京")
    sent.status.code, sent.status.message = 2, "refused"
    sent.events.add(name="exception", time_unix_nano=7).attributes.add(key="n").value.int_value = 3
    sent.dropped_attributes_count, sent.dropped_events_count = 4, 5
    assert decode_spans(request(sent)) == [
        Span(
            trace_id="0" * 30 + "ab",
            span_id="0000000000000002",
            parent_id="0000000000000001",
            name="search",
            start_ns=2**63 + 5,
            end_ns=2**63 + 6,
            failed=True,
            status_message="refused",
            attributes={"query": "Größe 東京"},
            events=(Event("exception", 7, {"n": 3}),),
            dropped=9,
            resource={"service.name": "shop"},
            scope="library",
        )
    ]


@given(values)
def test_any_attribute_value_comes_back_as_it_was_sent(value):
    sent = span(1, 1)
    put(sent.attributes.add(key="value").value, value)
    assert repr(decode_spans(request(sent))[0].attributes["value"]) == repr(value)


def test_a_parent_of_zeros_is_no_parent():
    assert decode_spans(request(span(1, 1, parent=0)))[0].parent_id is None


def test_spans_with_invalid_ids_are_left_out():
    short = span(1, 3)
    short.trace_id = b"short"
    found = decode_spans(request(span(0, 1), span(1, 0), short, span(1, 2)))
    assert [one.span_id for one in found] == ["0000000000000002"]


def test_bytes_that_are_no_request_are_refused():
    with pytest.raises(OtlpError, match="not an OTLP trace request"):
        decode_spans(b"<html>502 Bad Gateway</html>")


@given(st.data())
def test_a_damaged_request_is_read_or_refused_and_nothing_else(data):
    damaged = bytearray(request(span(1, 1, text="hello"), span(1, 2, parent=1)))
    damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    with suppress(OtlpError):
        assert len(decode_spans(bytes(damaged))) <= 2


def test_a_fragment_keeps_fields_that_we_do_not_read():
    sent = span(1, 1)
    sent.kind, sent.trace_state = 3, "vendor=1"
    sent.links.add(trace_id=b"t" * 16, span_id=b"s" * 8)
    whole = ExportTraceServiceRequest.FromString(request(sent) + request(span(1, 2), service="b"))
    whole.resource_spans[0].schema_url = "one"
    whole.resource_spans[0].scope_spans[0].schema_url = "two"
    split = split_by_trace([whole, parse_request(request(span(2, 1)))])
    assert ExportTraceServiceRequest.FromString(split.fragments[trace_id(1)].encode()) == whole
