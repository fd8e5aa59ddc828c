import gzip
import io
import json

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue

from collector.otlp_requests import request, span
from whichlayer_collector._otlp import WRITERS, OtlpError, parse_request, read_trace_file
from whichlayer_collector._otlp.json_form import to_json
from whichlayer_collector._store import Store

SENT = [request(span(trace, 1, text="Größe\u2028東京")) for trace in (1, 2, 3)]
LINES = [to_json(parse_request(each)) for each in SENT]
OBJECTS = [json.loads(line) for line in LINES]


def framed(messages):
    return b"".join(len(message).to_bytes(4) + message for message in messages)


FORMS = {
    "protobuf": b"".join(SENT),
    "lines": b"\n".join(LINES),
    "windows lines": b"\xef\xbb\xbf" + b"\r\n\r\n".join(LINES) + b"\r\n",
    "powershell": b"\n".join(LINES).decode().encode("utf-16"),
    "utf-16 with no mark": b"\n".join(LINES).decode().encode("utf-16-be"),
    "array": json.dumps(OBJECTS).encode(),
    "array by line": b"[\n" + b",\n".join(LINES) + b"\n]",
    "indented after a blank line": b"\n" + json.dumps(OBJECTS, indent=2).encode(),
    "indented in a row": "\n".join(json.dumps(each, indent=1) for each in OBJECTS).encode(),
    "file exporter": framed(SENT),
    "file exporter with zstd": framed(map(zstandard.compress, LINES)),
}
PACKINGS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "gzip in two": lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]),
    "zstd in two": lambda data: zstandard.compress(data[:9]) + zstandard.compress(data[9:]),
}


def read(data):
    """All the requests as one, and the errors."""
    parts = list(read_trace_file(io.BytesIO(data)))
    sound = [part.SerializeToString() for part in parts if not isinstance(part, OtlpError)]
    return b"".join(sound), [str(part) for part in parts if isinstance(part, OtlpError)]


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_same_requests(form, packing):
    assert read(PACKINGS[packing](FORMS[form])) == (b"".join(SENT), [])


def test_protobuf_that_begins_like_json_is_still_protobuf():
    sent = (request(span(1, 1, name="x" * length)) for length in range(150))
    lookalikes = [each for each in sent if each[:2] in (b"\n{", b"\n[")]
    assert [read(each) for each in lookalikes] == [(each, []) for each in lookalikes] != []


@pytest.mark.parametrize("bad", range(3))
def test_a_broken_line_is_named_and_costs_no_other(bad):
    lines = [line[:40] if at == bad else line for at, line in enumerate(LINES)]
    found, (error,) = read(b"\n".join(lines))
    assert found == b"".join(SENT[:bad] + SENT[bad + 1 :])
    assert error.startswith(f"line {bad + 1}: ")


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
def test_a_compressed_file_that_was_cut_short_is_an_error(pack):
    assert read(pack(FORMS["lines"])[:-5])[1] == ["its compressed data is damaged or cut short"]


def test_spans_in_an_unknown_form_are_an_error_even_among_sound_lines():
    found, (error,) = read(LINES[0] + b'\n{"name": "a", "context": {"span_id": "0x1"}}')
    assert found == SENT[0]
    assert "line 2: it has spans in a form that we do not know" in error


def test_a_request_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("whichlayer_collector._otlp.file_reading._LARGEST", 60)
    for form in ("protobuf", "lines", "indented in a row"):
        assert "is over" in read(gzip.compress(FORMS[form]))[1][0]


@given(st.sampled_from(list(FORMS.values())), st.integers(0, 400), st.binary(max_size=6))
def test_damage_never_raises(data, at, junk):
    parts = read_trace_file(io.BytesIO(data[:at] + junk + data[at + 3 :]))
    assert all(isinstance(part, ExportTraceServiceRequest | OtlpError) for part in parts)


values = st.recursive(
    st.builds(AnyValue)
    | st.builds(AnyValue, string_value=st.text())
    | st.builds(AnyValue, bytes_value=st.binary())
    | st.builds(AnyValue, bool_value=st.booleans())
    | st.builds(AnyValue, int_value=st.integers(-(2**63), 2**63 - 1))
    | st.builds(AnyValue, double_value=st.floats(allow_nan=False) | st.just(float("nan"))),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: AnyValue(array_value={"values": items}))
        | inner.map(lambda item: AnyValue(kvlist_value={"values": [{"key": "k", "value": item}]}))
    ),
    max_leaves=4,
)


@given(values, st.integers(0, 2**64 - 2), st.sampled_from(list(WRITERS)))
def test_a_round_trip_through_the_store_and_a_file_loses_nothing(value, start, format):
    pairs = [{"key": "k", "value": value}]
    one = span(1, 2, parent=1, start=start)
    one.MergeFrom(
        type(one)(
            trace_state="a=b",
            flags=257,
            kind=3,
            attributes=pairs,
            dropped_links_count=2,
            events=[{"name": "e", "time_unix_nano": start, "attributes": pairs}],
            links=[{"trace_id": b"t" * 16, "span_id": b"s" * 8, "attributes": pairs}],
            status={"code": 2, "message": "no"},
        )
    )
    by_scope = {"scope": {"version": "1", "attributes": pairs}, "spans": [one], "schema_url": "s"}
    by_resource = {"resource": {"attributes": pairs}, "scope_spans": [by_scope], "schema_url": "r"}
    sent = ExportTraceServiceRequest(resource_spans=[by_resource]).SerializeToString()
    with Store.open("sqlite://") as store:
        store.add_spans(sent)
        assert read(b"".join(WRITERS[format](store.export()))) == (sent, [])
