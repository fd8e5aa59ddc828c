import base64
import gzip
import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.common.v1.common_pb2 import AnyValue

from collector.otlp_requests import request, span, split_by_trace
from whichlayer_collector._otlp import OtlpError, decode_spans, parse_request
from whichlayer_collector._otlp.json_form import parse_json, to_json

TRACE, SPAN = "5b8efff798038103d269b633813fc60c", "eee19b7ec3c1b174"


def document(**fields):
    one = {"traceId": TRACE, "spanId": SPAN, **fields}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [one]}]}]}


def only_span(given):
    [parsed] = parse_json(json.dumps(given).encode())
    return parsed.resource_spans[0].scope_spans[0].spans[0]


@pytest.mark.parametrize(
    "spell", [str.lower, str.upper, lambda id: base64.b64encode(bytes.fromhex(id)).decode()]
)
def test_ids_are_hex_in_either_case_or_base64_in_links_too(spell):
    ids = {"traceId": spell(TRACE), "spanId": spell(SPAN)}
    read = only_span(document(**ids, parentSpanId=spell(SPAN), links=[ids]))
    assert {read.trace_id.hex(), read.links[0].trace_id.hex()} == {TRACE}
    assert {read.span_id.hex(), read.parent_span_id.hex(), read.links[0].span_id.hex()} == {SPAN}


@pytest.mark.parametrize("id", ["", "abc", "not an id", TRACE[:22], TRACE + "00", 7, "0" * 32])
def test_a_bad_id_costs_its_span_and_not_the_request(id):
    split = split_by_trace(parse_json(json.dumps([document(traceId=id), document()]).encode()))
    assert (split.valid, split.invalid) == (1, 1)


@pytest.mark.parametrize("spell", [int, str])
def test_integers_keep_all_64_bits(spell):
    attributes = [{"key": "n", "value": {"intValue": spell(2**63 - 1)}}]
    read = only_span(document(endTimeUnixNano=spell(2**64 - 1), attributes=attributes))
    assert (read.end_time_unix_nano, read.attributes[0].value.int_value) == (2**64 - 1, 2**63 - 1)


def test_values_that_javascript_writes_are_kept():
    values = [{"intValue": 1e21}, {"doubleValue": "NaN"}, {"doubleValue": None}]
    read = only_span(document(attributes=[{"key": "k", "value": value} for value in values]))
    huge, not_a_number, nothing = (pair.value for pair in read.attributes)
    assert huge.string_value == "1" + "0" * 21
    assert math.isnan(not_a_number.double_value)
    assert nothing.WhichOneof("value") is None


def test_enum_values_may_be_named():
    read = only_span(document(kind="SPAN_KIND_CLIENT", status={"code": "Error"}))
    assert (read.kind, read.status.code) == (3, 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps([document(), document()]),
        f"{json.dumps(document())}\r\n\r\n{json.dumps(document())}\r\n",
        json.dumps(document(), indent=2) * 2,
        json.dumps({"batches": document()["resourceSpans"] * 2}).replace(
            "scopeSpans", "instrumentationLibrarySpans"
        ),
    ],
    ids=["array", "lines", "indented", "tempo"],
)
def test_exported_files_are_read_however_they_were_saved(text, encoding):
    assert split_by_trace(parse_json(text.encode(encoding))).valid == 2


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{}\n{"resourceSpans": [', "not valid JSON.*line 2"),
        (b"7", "the top level should be an object"),
        (b"[" * 100_000, "nested more than 100"),
        (json.dumps(document(name=5)).encode(), r"scopeSpans\.0\.spans\.0\.name should be a str"),
        (json.dumps(document(endTimeUnixNano=-1)).encode(), "endTimeUnixNano should be a whole"),
    ],
    ids=["cut", "number", "deep", "type", "range"],
)
def test_an_error_says_where(data, message):
    with pytest.raises(OtlpError, match=message):
        parse_json(data)


def test_no_depth_is_accepted_that_could_not_be_read_back():
    value, accepted = {"stringValue": "x"}, 0
    for _ in range(60):
        value = {"arrayValue": {"values": [value]}}
        given = document(attributes=[{"key": "k", "value": value}])
        try:
            [parsed] = parse_json(json.dumps(given).encode())
        except OtlpError:
            break
        accepted += len(decode_spans(parsed.SerializeToString()))
    assert 40 < accepted < 60


def test_our_json_has_hex_ids_numbered_enums_and_times_as_text():
    made = span(10, 11, parent=12, start=5)
    made.kind = 3
    written = json.loads(to_json(parse_request(request(made))))
    assert written["resourceSpans"][0]["scopeSpans"][0]["spans"] == [
        {
            "traceId": "0" * 31 + "a",
            "spanId": "0" * 15 + "b",
            "parentSpanId": "0" * 15 + "c",
            "name": "step",
            "kind": 3,
            "startTimeUnixNano": "5",
            "endTimeUnixNano": "6",
        }
    ]


VALUES = st.recursive(
    st.builds(AnyValue)
    | st.builds(AnyValue, string_value=st.text())
    | st.builds(AnyValue, bool_value=st.booleans())
    | st.builds(AnyValue, int_value=st.integers(-(2**63), 2**63 - 1))
    | st.builds(AnyValue, double_value=st.floats(allow_nan=False))
    | st.builds(AnyValue, bytes_value=st.binary()),
    lambda inner: (
        st.lists(inner).map(lambda items: AnyValue(array_value={"values": items}))
        | inner.map(lambda item: AnyValue(kvlist_value={"values": [{"key": "k", "value": item}]}))
    ),
    max_leaves=8,
)


@given(VALUES, st.integers(0, 2**128 - 1), st.integers(0, 2**64 - 2))
def test_json_loses_nothing_of_a_request(value, trace, number):
    made = span(trace, number, start=number)
    made.events.add(name="event").attributes.add(key="k", value=value)
    made.links.add(trace_id=made.trace_id, span_id=made.span_id)
    original = parse_request(request(made))
    assert parse_json(to_json(original)) == [original]


def test_public_exports_keep_every_span(public_data):
    example = (public_data / "traces/otlp_spec_example.json").read_bytes()
    export = gzip.decompress((public_data / "traces/langchain_openinference.json.gz").read_bytes())
    for data in example, export:
        split = split_by_trace(parse_json(data))
        assert (split.valid, split.invalid) == (data.count(b'"startTimeUnixNano"'), 0)
