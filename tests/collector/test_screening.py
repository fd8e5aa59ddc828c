"""The screen for secrets saves time, and never changes what is masked."""

import json
import random

import pytest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from collector.otlp_requests import log, logs_request, request, span, trace_id
from invented_keys import KEY, KEYS, PASSWORD
from whichlayer._content import Masker
from whichlayer_collector._otlp import LOGS, SPANS, decode_spans, split_request
from whichlayer_collector._otlp.schemas import flat_schema
from whichlayer_collector._otlp.screening import may_hold_secret

NAMES = "password api_key X-Api-Key db_pass token tokens Cookie Authorization jwt pwd key note auth"
PIECES = [
    *NAMES.split() * 2,
    *[":", "=", ": ", " = ", "\t=", '":', "':", '\\":', " ", " ", "\n", '"', "'", "==", ".", "é"]
    * 2,
    *[PASSWORD] * 10,
    *["Bearer ", "Basic ", "://ann:", "@db", "?key=", " --", "<password>", "</password>", "{", "["],
]


def is_flagged(data, signal=SPANS):
    return may_hold_secret(flat_schema(signal).FromString(data))


def test_a_text_is_flagged_exactly_when_the_masker_would_change_it():
    rng, masked = random.Random(0), 0
    for _ in range(6000):
        text = "".join(rng.choices(PIECES, k=rng.randint(2, 8)))
        if rng.random() < 0.2:
            text = json.dumps({rng.choice(PIECES): text}, indent=rng.choice([None, 1]))
        changes = Masker().text(text) != text
        assert is_flagged(request(span(1, 1, text=text))) == changes, text
        masked += changes
    assert masked > 200


@pytest.mark.parametrize("key", KEYS.values(), ids=list(KEYS))
def test_a_key_is_flagged_by_its_shape_in_any_prose(key):
    for text in key, f"note: {key}", f"a=b {key}":
        assert is_flagged(request(span(1, 1, text=text)))


@pytest.mark.parametrize(
    "pair",
    [
        KeyValue(key="said", value={"string_value": KEY}),
        KeyValue(key="said", value={"bytes_value": KEY.encode()}),
        KeyValue(key="pass.word", value={"int_value": 1234}),
    ],
)
def test_a_secret_is_flagged_wherever_an_attribute_can_be(pair):
    inner = AnyValue(kvlist_value={"values": [pair]})
    for pairs in [pair], [{"key": "deep", "value": {"array_value": {"values": [{}, inner]}}}]:
        for resource in [
            {"resource": {"attributes": pairs}},
            {"scope_spans": [{"scope": {"attributes": pairs}}]},
            {"scope_spans": [{"spans": [{"attributes": pairs}, {}]}]},
            {"scope_spans": [{"spans": [{"events": [{"attributes": pairs}, {}]}]}]},
            {"scope_spans": [{"spans": [{"links": [{"attributes": pairs}]}]}]},
        ]:
            assert is_flagged(SPANS.request(resource_spans=[resource, {}]).SerializeToString())
    assert is_flagged(logs_request(LOGS.record(body=inner), log(1, 1)), LOGS)


def test_one_trace_with_a_secret_is_masked_among_those_without():
    spans = span(1, 1, text="fee"), span(2, 1, name=PASSWORD), span(2, 2, api_key=PASSWORD)
    split = split_request(request(*spans), SPANS)
    assert split.fragments[trace_id(1)].encode() == request(spans[0])
    first, second = decode_spans(split.fragments[trace_id(2)].encode())
    assert (first.name, second.attributes) == ("[masked]", {"api_key": "[masked]"})


def test_the_value_after_a_secret_option_is_masked_in_an_array():
    made = span(1, 1)
    words = [{"string_value": word} for word in ("psql", "--password", PASSWORD, "shop")]
    made.attributes.add(key="process.command_args", value={"array_value": {"values": words}})
    [stored] = decode_spans(split_request(request(made), SPANS).fragments[trace_id(1)].encode())
    assert [*stored.attributes["process.command_args"]] == [
        "psql",
        "--password",
        "[masked]",
        "shop",
    ]
