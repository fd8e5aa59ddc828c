"""The protocol, against one real server. Each test has trace ids of its own."""

import gzip
import itertools
import json
import sqlite3
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import httpx
import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span
from prometheus_client.parser import text_string_to_metric_families

import whichlayer as wl
from collector.grpc_calls import grpc_export
from collector.otlp_requests import log, logs_request, request, span, trace_id
from servers import collector
from whichlayer_collector._dialects import assemble
from whichlayer_collector._otlp import SPANS
from whichlayer_collector._store import Store
from whichlayer_evaluators import Case, Layer, Result, evaluate

PROTOBUF, JSON = "application/x-protobuf", "application/json"
MIB = 2**20
AGENT = {"openinference.span.kind": "AGENT", "input.value": "What is the fee?"}
NUMBERS = itertools.count(1)


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('serve')}/store.db"


@pytest.fixture(scope="module")
def server(database, tmp_path_factory):
    env = {"WHICHLAYER_DB": database, "WHICHLAYER_TOKEN": ""}
    env["WHICHLAYER_HOME"] = str(tmp_path_factory.mktemp("home"))
    with collector(env, arguments=["--max-request-mib", "1"]) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture(scope="module")
def client(server):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as made:
        yield made


@pytest.fixture(scope="module")
def store(database, server):
    with Store.open(database) as opened:
        yield opened


@pytest.fixture
def trace():
    return next(NUMBERS)


def post(client, body, media=PROTOBUF, encoding="identity"):
    headers = {"Content-Type": media, "Content-Encoding": encoding}
    return client.post("/v1/traces", content=body, headers=headers)


def metrics(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}


def as_json(*spans):
    service = {"key": "service.name", "value": {"stringValue": "shop"}}
    by_scope = {"scope": {"name": "library"}, "spans": spans}
    by_resource = {"resource": {"attributes": [service]}, "scopeSpans": [by_scope]}
    return json.dumps({"resourceSpans": [by_resource]}).encode()


def json_span(trace, number, **fields):
    return {"traceId": trace_id(trace).upper(), "spanId": f"{number:016x}", **fields}


def test_json_gives_the_same_spans_as_protobuf(client, store, trace):
    start, other = 1_790_000_000_123_456_789, next(NUMBERS)
    post(client, request(span(other, 0xAB, parent=7, start=start, city="Zürich")))
    given = json_span(
        trace,
        0xAB,
        parentSpanId="0000000000000007",
        name="step",
        startTimeUnixNano=str(start),
        endTimeUnixNano=start + 1,
        attributes=[{"key": "city", "value": {"stringValue": "Zürich"}}],
        fieldOfTheFuture={"a": [1]},
    )
    reply = post(client, as_json(given), "application/json; charset=utf-8")
    assert (reply.status_code, reply.headers["content-type"], reply.json()) == (200, JSON, {})
    [from_json], [from_protobuf] = store.spans(trace_id(trace)), store.spans(trace_id(other))
    assert repr(from_json) == repr(from_protobuf).replace(trace_id(other), trace_id(trace))


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("gzip", gzip.compress),
        ("GZIP", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
        ("deflate", zlib.compress),
        ("deflate", lambda data: zlib.compress(data, wbits=-15)),
        ("identity", lambda data: iter([data[:9], data[9:]])),
    ],
    ids=["gzip", "two members", "deflate", "bare deflate", "chunked"],
)
def test_packed_and_chunked_bodies_are_stored(client, store, trace, encoding, pack):
    reply = post(client, pack(request(span(trace, 1))), encoding=encoding)
    assert (reply.status_code, reply.headers["content-type"], reply.content) == (200, PROTOBUF, b"")
    assert len(store.spans(trace_id(trace))) == 1


@pytest.mark.parametrize(("body", "media"), [(b"", PROTOBUF), (b"{}", JSON), (b"", JSON)])
def test_an_empty_request_succeeds(client, body, media):
    assert post(client, body, media).status_code == 200


@pytest.mark.parametrize(
    ("body", "encoding", "status", "words"),
    [
        (b"\xffgarbage", "identity", 400, "not an OTLP trace request"),
        (b"garbage", "gzip", 400, "not valid gzip"),
        (gzip.compress(request(span(1, 1)))[:-9], "gzip", 400, "not valid gzip"),
        (zlib.compress(request(span(1, 1)))[:-4], "deflate", 400, "not valid deflate"),
        (b"", "br", 415, "gzip or deflate"),
        (bytes(MIB + 1), "identity", 413, "over 1 MiB"),
        ([bytes(MIB)] * 8, "identity", 413, "over 1 MiB"),
        (gzip.compress(bytes(MIB + 1)), "gzip", 413, "over 1 MiB"),
        (zlib.compress(bytes(MIB + 1)), "deflate", 413, "over 1 MiB"),
    ],
    ids=itertools.count(),
)
def test_a_refusal_is_a_protobuf_status_with_the_cause(client, body, encoding, status, words):
    reply = post(client, body, encoding=encoding)
    assert (reply.status_code, reply.headers["content-type"]) == (status, PROTOBUF)
    assert words in Status.FromString(reply.content).message


def test_a_small_gzip_of_very_many_empty_spans_is_refused(client):
    body = gzip.compress(request(*[Span()] * 400_000))
    reply = post(client, body, encoding="gzip")
    assert (len(body) < 2000, reply.status_code) == (True, 413)
    assert "over 100,000 spans" in Status.FromString(reply.content).message


def test_a_large_resource_shared_by_many_traces_is_refused_and_nothing_is_stored(client):
    before = client.get("/api/stats").json()
    reply = post(client, request(*(span(n, 1) for n in range(1, 2001)), service="s" * 100_000))
    assert reply.status_code == 413
    assert "would take 191 MiB" in Status.FromString(reply.content).message
    assert client.get("/api/stats").json() == before


def test_a_request_of_exactly_the_limit_is_taken(client):
    assert post(client, gzip.compress(b"{}".ljust(MIB)), JSON, "gzip").status_code == 200


def test_other_refusals_are_json_statuses(client):
    replies = {
        400: post(client, b'{"resourceSpans": 1}', JSON),
        404: client.post("/v1/metrics", json={}),
        405: client.get("/v1/traces"),
        415: post(client, b"{}", "text/plain"),
    }
    for status, reply in replies.items():
        assert (reply.status_code, set(reply.json())) == (status, {"code", "message"})


def test_bad_ids_are_a_partial_success_for_their_own_request_only(server, client, store, trace):
    def rejected(bad):
        reply = post(client, request(span(trace, bad + 1), *[span(0, 1)] * bad))
        return ExportTraceServiceResponse.FromString(reply.content).partial_success.rejected_spans

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(rejected, range(24))) == list(range(24))
    assert len(store.spans(trace_id(trace))) == 24
    reply = post(client, as_json(json_span(trace, 0)), JSON).json()["partialSuccess"]
    assert reply["rejectedSpans"] == "1"
    assert reply["errorMessage"] in server.log.read_text()


@pytest.mark.parametrize("media", [JSON, PROTOBUF])
def test_a_nul_and_half_an_emoji_are_replaced(client, store, trace, media):
    if media == JSON:
        names = enumerate(["one", "a\0b\ud83d", "three"], 1)
        body = as_json(*(json_span(trace, number, name=name) for number, name in names))
    else:
        names = enumerate(["one", "a\0bXXX", "three"], 1)
        body = request(*(span(trace, number, name=name) for number, name in names))
        body = body.replace(b"XXX", b"\xed\xa0\xbd")
    assert post(client, body, media).status_code == 200
    first, mended, last = (each.name for each in store.spans(trace_id(trace)))
    assert (first, mended[:4], set(mended[4:]) - {"\ufffd"}, last) == (
        "one",
        "a\ufffdb\ufffd",
        set(),
        "three",
    )


def test_spans_may_come_in_any_order_and_twice(client, store, trace):
    before = client.get("/api/stats").json()
    child, root = request(span(trace, 2, parent=1)), request(span(trace, 1, **AGENT))
    post(client, child)
    [orphan] = assemble(store.spans(trace_id(trace)))
    assert [post(client, body).status_code for body in (root, child)] == [200, 200]
    [whole] = assemble(store.spans(trace_id(trace)))
    assert orphan.gap
    assert whole.gap is None
    after = client.get("/api/stats").json()
    assert after == {"spans": before["spans"] + 2, "traces": before["traces"] + 1}


def test_log_records_join_their_span_from_either_encoding(client, store, trace):
    before = metrics(client)
    ordinary = log(0, 0, "started")
    sent = gzip.compress(logs_request(log(trace, 1, "first", time=1), ordinary))
    headers = {"Content-Type": PROTOBUF, "Content-Encoding": "gzip"}
    for _ in range(2):
        reply = client.post("/v1/logs", content=sent, headers=headers)
        partial = ExportLogsServiceResponse.FromString(reply.content).partial_success
        assert (reply.status_code, partial.rejected_log_records) == (200, 1)
    post(client, request(span(trace, 1)))
    record = json_span(trace, 1, observedTimeUnixNano="2", body={"stringValue": "second"})
    given = {"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}
    assert client.post("/v1/logs", json=given).json() == {}
    [whole] = store.spans(trace_id(trace))
    assert [event.attributes["body"] for event in whole.events] == ["first", "second"]
    after = metrics(client)
    keys = [("whichlayer_logs_total", outcome) for outcome in ("stored", "repeated", "rejected")]
    assert [after[key] - before[key] for key in keys] == [2, 1, 2]


def test_logs_have_the_limits_of_spans(client):
    for body, words in [
        (bytes(MIB + 1), "over 1 MiB"),
        (logs_request(*[LogRecord()] * 100_001), "over 100,000 log records"),
    ]:
        reply = client.post("/v1/logs", content=body, headers={"Content-Type": PROTOBUF})
        assert (reply.status_code, words in Status.FromString(reply.content).message) == (413, True)


def test_a_grpc_exporter_at_the_port_of_http_is_told_what_to_do(server):
    with pytest.raises(grpc.RpcError) as refused:
        grpc_export(server.url, SPANS, request(span(1, 1)))
    assert refused.value.code() == grpc.StatusCode.UNIMPLEMENTED
    assert "with --grpc-port" in refused.value.details()


def test_eight_senders_lose_nothing_while_a_slow_check_runs(
    client, store, database, trace, monkeypatch
):
    monkeypatch.setenv("WHICHLAYER_DB", database)
    statuses = []

    def send(number):
        return post(client, request(span(trace, number // 2 + 1))).status_code

    def slow(_trace, _case):
        # Were the run holding a transaction now, no sender could commit before this returns.
        with ThreadPoolExecutor(8) as pool:
            statuses.extend(pool.map(send, range(160)))
        return Result.passed()

    slow.layer = Layer.GENERATION
    evaluate(wl.agent(lambda question: "Yes."), [Case(id="1", question="Open?")], checks=[slow])
    assert statuses == [200] * 160
    assert len(store.spans(trace_id(trace))) == 80


def test_requests_that_wait_together_share_a_commit(client, database, trace):
    bodies = [request(span(trace, number)) for number in range(1, 9)]
    before = metrics(client)["whichlayer_commits_total",]
    file = database.removeprefix("sqlite:///")
    with ThreadPoolExecutor(8) as pool, closing(sqlite3.connect(file, timeout=30)) as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        sent = [pool.submit(post, client, body) for body in bodies]
        while metrics(client)["whichlayer_held_bytes",] < sum(map(len, bodies)):
            assert not any(each.done() for each in sent)
            time.sleep(0.02)
        blocker.rollback()
    assert {each.result().status_code for each in sent} == {200}
    assert metrics(client)["whichlayer_commits_total",] - before in (1, 2)


def test_summaries_appear_by_themselves(client, store, trace):
    post(client, request(span(trace, 1, start=2**62, **AGENT)))
    deadline = time.monotonic() + 60
    while [each.question for each in store.summaries.newest(1)] != ["What is the fee?"]:
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_metrics_count_spans_and_requests(client, trace):
    before = metrics(client)
    post(client, request(*(span(trace, number) for number in (1, 2, 3, 1, 1, 0))))
    post(client, b"\xff")
    after = metrics(client)
    rises = {key: after[key] - before[key] for key in before}
    outcomes = "stored", "repeated", "rejected"
    assert [rises["whichlayer_spans_total", outcome] for outcome in outcomes] == [3, 2, 1]
    assert [rises["whichlayer_requests_total", status] for status in ("200", "400")] == [1, 1]
    assert after["whichlayer_held_bytes",] == 0


def test_without_a_token_only_local_names_are_answered(client):
    names = {"localhost:4318": 200, "[::1]:4318": 200, "localhost.example": 403}
    for name, status in names.items():
        assert client.get("/api/stats", headers={"Host": name}).status_code == status
