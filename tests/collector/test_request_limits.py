"""What a request may hold, and how that is counted before it is parsed."""

import itertools
import json
import random

import pytest
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from collector.otlp_requests import request, span, split_by_trace, trace_id
from whichlayer_collector._otlp import (
    SPANS,
    Count,
    count_json,
    count_protobuf,
    counting,
)
from whichlayer_collector._receiver import Refusal
from whichlayer_collector._receiver.limits import parse_within_limits
from whichlayer_collector._store import Store

MIB = 2**20
NO_LIMIT = Count(10**9, 10**9)


def parse(data, *, is_json=False, most_bytes=64 * MIB):
    return parse_within_limits(data, SPANS, is_json=is_json, most_bytes=most_bytes).split


def refusal(data, **options):
    with pytest.raises(Refusal) as caught:
        parse(data, **options)
    assert caught.value.status == 413
    return str(caught.value)


def fields_in(message):
    total = 0
    for _, value in message.ListFields():
        for item in value if hasattr(value, "extend") else [value]:
            total += 1 + (fields_in(item) if isinstance(item, Message) else 0)
    return total


def random_request(rng):
    spans = [span(1, n + 1, note="\n\x12é" * rng.randrange(99)) for n in range(rng.randrange(5))]
    for each in spans:
        each.flags = rng.randrange(2)
        value = each.events.add().attributes.add(key="deep").value
        for _ in range(rng.randrange(30)):
            value = value.array_value.values.add()
        value.int_value = rng.randrange(-(2**63), 2**63)
    return request(*spans), len(spans)


@pytest.mark.parametrize("seed", range(20))
def test_protobuf_is_counted_as_its_parser_reads_it_and_never_lower_when_damaged(seed):
    rng = random.Random(seed)
    data, spans = random_request(rng)
    whole = ExportTraceServiceRequest.FromString(data)
    assert count_protobuf(data, NO_LIMIT) == (fields_in(whole), spans)
    for _ in range(100):
        damaged = bytearray(data[: rng.choice([len(data), rng.randrange(1, len(data))])])
        damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        count = count_protobuf(bytes(damaged), NO_LIMIT)
        try:
            parsed = ExportTraceServiceRequest.FromString(bytes(damaged))
        except DecodeError:
            continue
        assert count.fields >= fields_in(parsed)


@pytest.mark.parametrize("seed", range(10))
def test_a_fragment_is_encoded_as_protobuf_itself_would(seed):
    rng = random.Random(seed)
    whole = ExportTraceServiceRequest()
    numbers = itertools.count(1)
    for _ in range(rng.randint(1, 3)):
        resource = whole.resource_spans.add(schema_url=rng.choice(["", "é" * 70]))
        resource.resource.dropped_attributes_count = next(numbers)
        for _ in range(rng.randint(1, 3)):
            scope = resource.scope_spans.add(schema_url=rng.choice(["", "v1"]))
            scope.scope.name = f"library {next(numbers)}"
            for _ in range(rng.randint(1, 3)):
                scope.spans.append(span(1, next(numbers), text="x" * rng.randrange(20_000)))
    [fragment] = split_by_trace([whole]).fragments.values()
    assert fragment.encode() == whole.SerializeToString()


def random_json(rng, depth=0):
    """A value with no empty container, and the number of names and values inside it."""

    def text():
        return "".join(rng.choices('\\"{[,:é', k=rng.randrange(6)))

    if depth > 3 or rng.random() < 0.3:
        return text(), 0
    items, counts = zip(
        *(random_json(rng, depth + 1) for _ in range(rng.randint(1, 4))), strict=True
    )
    if rng.random() < 0.5:
        return list(items), len(items) + sum(counts)
    return {f"{n}{text()}": item for n, item in enumerate(items)}, 2 * len(items) + sum(counts)


@pytest.mark.parametrize("piece", [1, 2, 7, 4096])
def test_json_is_counted_without_what_its_strings_hold(piece, monkeypatch):
    monkeypatch.setattr(counting, "_PIECE", piece)
    rng = random.Random(piece)
    for _ in range(50):
        value, expected = random_json(rng)
        assert count_json(json.dumps(value).encode(), 10**9) == expected


def test_too_many_spans_are_refused_before_any_is_built(monkeypatch):
    data = request(*[Span()] * 100_000) * 30
    monkeypatch.setattr("whichlayer_collector._receiver.limits.parse_outline", None)
    assert "over 100,000 spans" in refusal(data)


def test_the_limit_on_spans_is_exact_and_grows_with_the_size_allowed():
    assert parse(request(*[Span()] * 100_000))
    one_more = request(*[Span()] * 100_001)
    assert "over 100,000 spans" in refusal(one_more)
    assert parse(one_more, most_bytes=128 * MIB)


def test_too_many_fields_are_refused_in_either_encoding():
    events = Span.FromString(b"\x5a\x00" * 2_600_000)
    assert "over 2,500,000 fields" in refusal(request(events))
    values = '{"other": [' + "0," * 2_600_000 + "0]}"
    for encoding in "utf-8", "utf-16":
        assert "over 2,500,000 names and values" in refusal(values.encode(encoding), is_json=True)


def test_json_inside_a_text_is_one_value():
    assert parse(json.dumps({"other": "[0," * 2_600_000}).encode(), is_json=True)


def test_empty_resources_and_requests_are_limited_too():
    assert "resources" in refusal(b"\x0a\x00" * 100_001)
    assert "requests inside it" in refusal(b"{}" * 100_001, is_json=True)


def test_broken_text_is_mended_only_in_a_request_of_moderate_size():
    long = "x" * 16 * MIB
    whole = request(span(1, 1, name="XXX", text=long))
    assert parse(whole)
    assert "not mended" in refusal(whole.replace(b"XXX", b"\xed\xa0\xbd"))
    assert parse(json.dumps({"other": long}).encode(), is_json=True)
    assert "not mended" in refusal(json.dumps({"other": long + "\ud83d"}).encode(), is_json=True)


@pytest.mark.parametrize("shared", ["service", "scope"])
@pytest.mark.parametrize(
    ("size", "traces", "is_taken"),
    [
        (16_000, 512, True),
        (4000, 8192, True),
        (1_000_000, 1, True),
        (100_000, 200, False),
        (4000, 20_000, False),
    ],
)
def test_what_traces_share_is_limited_by_the_size_of_its_copies(shared, size, traces, is_taken):
    spans = (span(n % traces + 1, n + 1) for n in range(max(traces, 512)))
    data = request(*spans, **{shared: "s" * size})
    assert parse(data) if is_taken else "Shorten their attributes" in refusal(data)


def test_a_trace_too_large_to_decode_whole_is_listed_with_its_question_and_answer():
    texts = {"input.value": "What is the fee?", "output.value": "$5.", "image": "x" * 5 * MIB}
    root = span(1, 1, **{"openinference.span.kind": "AGENT"}, **texts)
    root.end_time_unix_nano = 10**9
    with Store.open() as store:
        for first in 2, 1002:
            steps = (
                span(1, n, parent=1, start=n, text="y" * 3000) for n in range(first, first + 1000)
            )
            store.add_spans(request(*steps))
        store.add_spans(request(root, *(span(n, 1, text="z" * 2 * MIB) for n in (2, 3, 4))))
        assert store.summaries.refresh() == 4
        [large] = [each for each in store.summaries.all() if each.trace_id == trace_id(1)]
        assert (large.question, large.answer, large.span_count) == ("What is the fee?", "$5.", 2001)
        assert len(store.spans(trace_id(1))) == 2001
