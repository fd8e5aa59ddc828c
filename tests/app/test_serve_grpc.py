"""OTLP over gRPC has the guarantees, the token and the limits of HTTP."""

import asyncio
import itertools
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import httpx
import pytest
from grpc import StatusCode
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from collector.grpc_calls import grpc_export, grpc_url
from collector.otlp_requests import log, logs_request, request, span, trace_id
from invented_keys import KEY
from servers import collector
from whichlayer_app._cli.serve import _listen_for_grpc
from whichlayer_app._web.server import listen, serving, url_of
from whichlayer_app._web.server.grpc_refusal import refusing_grpc
from whichlayer_collector._otlp import LOGS, SPANS
from whichlayer_collector._store import Store

TOKEN = "a-long-enough-s3cret"
ARGUMENTS = ["--grpc-port", "0", "--max-request-mib", "1"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("grpc")


@pytest.fixture(scope="module")
def server(home):
    env = {"WHICHLAYER_HOME": str(home), "WHICHLAYER_DB": "", "WHICHLAYER_TOKEN": TOKEN}
    with collector(env, arguments=ARGUMENTS) as running:
        yield running
        running.process.terminate()
        assert running.process.wait(30) == 0
        assert "Traceback" not in running.log.read_text()


@pytest.fixture
def store(server, home):
    with Store.open(f"sqlite:///{home}/store.db") as opened:
        yield opened


def refusal(url, signal, body, token=TOKEN, **options):
    with pytest.raises(grpc.RpcError) as refused:
        grpc_export(url, signal, body, token, **options)
    return refused.value.code(), refused.value.details()


def test_spans_and_logs_are_stored_masked_and_bad_ids_are_a_partial_success(server, store):
    url = grpc_url(server)
    logs = grpc_export(url, LOGS, logs_request(log(1, 1, f"use {KEY}"), log(1, 0)), TOKEN)
    spans = grpc_export(url, SPANS, request(span(1, 1, said=KEY), span(0, 1)), TOKEN)
    assert (logs.partial_success.rejected_log_records, spans.partial_success.rejected_spans) == (
        1,
        1,
    )
    [stored] = store.spans(trace_id(1))
    assert stored.attributes == {"said": "[masked]"}
    assert [event.attributes for event in stored.events] == [{"body": "use [masked]"}]
    assert not grpc_export(url, SPANS, b"", TOKEN).HasField("partial_success")


@pytest.mark.parametrize("signal", [SPANS, LOGS], ids=["spans", "logs"])
@pytest.mark.parametrize("token", [None, TOKEN[:-1]])
def test_a_call_needs_the_token(server, store, signal, token):
    body = request(span(2, 1)) if signal is SPANS else logs_request(log(2, 1))
    code, message = refusal(grpc_url(server), signal, body, token)
    assert (code, "Bearer TOKEN" in message) == (StatusCode.UNAUTHENTICATED, True)
    assert list(store.export([trace_id(2)])) == []
    assert not token or "refused a wrong token from 127.0.0.1" in server.log.read_text()


@pytest.mark.parametrize("compression", [grpc.Compression.NoCompression, grpc.Compression.Gzip])
def test_a_request_past_a_limit_is_refused(server, store, compression):
    for body in request(span(3, 1, text="x" * 2**20)), request(span(3, 1), *[Span()] * 100_000):
        code, _ = refusal(grpc_url(server), SPANS, body, compression=compression)
        assert code == StatusCode.RESOURCE_EXHAUSTED
    assert store.spans(trace_id(3)) == []


def test_what_is_no_request_is_refused_with_the_cause(server):
    refused = refusal(grpc_url(server), LOGS, b"\xffgarbage")
    assert refused == (
        StatusCode.INVALID_ARGUMENT,
        "the data is not an OTLP logs request in protobuf",
    )


def test_behind_a_stalled_store_an_exporter_is_told_to_try_again(server, home):
    bodies = [request(span(number, 1, text="x" * 900_000)) for number in (4, 5, 6)]

    def code_of(body):
        try:
            grpc_export(grpc_url(server), SPANS, body, TOKEN)
        except grpc.RpcError as error:
            blocker.rollback()
            return error.code()
        return StatusCode.OK

    with closing(sqlite3.connect(home / "store.db", 30, check_same_thread=False)) as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        with ThreadPoolExecutor(3) as pool:
            codes = list(pool.map(code_of, bodies))
    # Two fit in twice the limit.
    assert (codes.count(StatusCode.OK), codes.count(StatusCode.UNAVAILABLE)) == (2, 1)


def test_a_kill_loses_no_acknowledged_span_or_log_record():
    numbers, acknowledged, enough = itertools.count(1), [], threading.Event()

    def send_until_refused(url):
        with pytest.raises(grpc.RpcError):
            for number in numbers:
                grpc_export(url, LOGS, logs_request(log(number, 1)))
                acknowledged.append((LOGS, number))
                grpc_export(url, SPANS, request(span(number, 1)))
                acknowledged.append((SPANS, number))
                if len(acknowledged) > 40:
                    enough.set()

    with collector(arguments=ARGUMENTS) as server, ThreadPoolExecutor(4) as pool:
        senders = [pool.submit(send_until_refused, grpc_url(server)) for _ in range(4)]
        enough.wait(60)
        server.process.kill()
    assert [sender.result() for sender in senders] == [None] * 4
    assert len(acknowledged) > 40
    with Store.open() as store:
        for signal, number in acknowledged:
            assert signal is LOGS or store.spans(trace_id(number))
        store.add_spans(request(*(span(number, 1) for _, number in acknowledged)))
        assert {len(store.spans(trace_id(number))[0].events) for _, number in acknowledged} == {1}


def test_the_usual_port_of_grpc_is_taken_only_beside_that_of_http_and_if_it_is_free(
    monkeypatch, capsys
):
    with listen("127.0.0.1", 0, guarded=False) as other:
        usual = other.getsockname()[1]
        monkeypatch.setitem(_listen_for_grpc.__globals__, "_GRPC_PORT", usual)
        assert _listen_for_grpc("127.0.0.1", 4318, None, guarded=False) is None
        assert f"Port {usual} is taken" in capsys.readouterr().err
    assert _listen_for_grpc("127.0.0.1", 5000, None, guarded=False) is None
    with _listen_for_grpc("127.0.0.1", 4318, None, guarded=False) as listener:
        assert listener.getsockname()[1] == usual


def test_without_the_extra_an_exporter_is_told_what_to_install(caplog):
    async def attempts(listener, advice):
        async with refusing_grpc(listener, advice):
            url, large = url_of(listener), request(span(1, 1, text="x" * 2**20))
            over_grpc = await asyncio.to_thread(refusal, url, SPANS, large)
            over_http = await asyncio.to_thread(httpx.post, url, trust_env=False)
            return over_grpc, (over_http.status_code, over_http.text)

    with listen("127.0.0.1", 0, guarded=False) as listener:
        advice = serving._advice(listener, listener, has_grpc=False)
        told = asyncio.run(attempts(listener, advice))
    assert told == ((StatusCode.UNIMPLEMENTED, advice), (400, advice))
    assert "extra [grpc]" in advice
    assert "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf" in advice
    assert advice in caplog.text
