"""Starting and stopping, the token, and a store that stalls."""

import signal
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

import httpx
import pytest
from typer.testing import CliRunner

from collector.otlp_requests import request, span
from servers import collector
from whichlayer_app._cli.commands import app
from whichlayer_collector._store import Store

PROTOBUF = {"Content-Type": "application/x-protobuf"}


@pytest.mark.parametrize(
    ("host", "token", "words"),
    [
        ("0.0.0.0", None, "Set WHICHLAYER_TOKEN"),
        ("::", " ", "Set WHICHLAYER_TOKEN"),
        ("127.0.0.1", "a", "at least 16 characters"),
        ("127.0.0.1", "0123456789abcde", "at least 16 characters"),
        ("127.0.0.1", "Bearer secret", "without the word Bearer"),
    ],
)
def test_it_refuses_to_start_unguarded(host, token, words, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it would listen"))
    result = CliRunner().invoke(app, ["serve", "--host", host], env={"WHICHLAYER_TOKEN": token})
    assert result.exit_code == 2
    assert words in result.output


@pytest.mark.parametrize("option", ["--port", "--grpc-port"])
def test_a_port_in_use_is_named(option):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(app, ["serve", "--port", "0", option, str(port)])
    assert result.exit_code == 2
    assert (
        f"port {port}: Address already in use. Choose another --host or {option}" in result.output
    )


def test_the_token_guards_every_route_but_healthz():
    body = request(span(1, 1))
    with (
        collector({"WHICHLAYER_TOKEN": "a-long-enough-s3cret\n"}) as server,
        httpx.Client(base_url=server.url, headers=PROTOBUF, trust_env=False) as client,
    ):
        assert client.get("/healthz").status_code == 200
        for wrong in (
            b"",
            b"Bearer",
            b"Bearer a-long-enough-s3cre",
            b"Basic a-long-enough-s3cret",
            b"a-long-enough-s3cret",
            b"Bearer \xe9",
        ):
            client.headers = httpx.Headers({**PROTOBUF, "Authorization": wrong})
            replies = [client.get(path) for path in ("/metrics", "/api/stats", "/", "/healthz/x")]
            replies.append(client.post("/v1/traces", content=body))
            replies.append(client.post("/v1/logs", content=b""))
            assert {(r.status_code, r.headers["www-authenticate"]) for r in replies} == {
                (401, "Bearer")
            }
        client.headers["Authorization"] = "bearer a-long-enough-s3cret"
        assert client.get("/api/stats").json() == {"spans": 0, "traces": 0}
        assert client.post("/v1/traces", content=body).status_code == 200
        assert client.get("/metrics", headers={"Host": "traces.example"}).status_code == 200
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 0
        _greeting, refusal, *_ = server.log.read_text().splitlines()
        assert "refused a wrong token from 127.0.0.1" in refusal
        assert "s3cre" not in server.log.read_text()


def test_behind_a_stalled_store_it_holds_little_and_acknowledges_nothing():
    bodies = [request(span(number, 1, text="x" * 600_000)) for number in range(1, 17)]
    with (
        collector(arguments=["--max-request-mib", "1"]) as server,
        httpx.Client(base_url=server.url, headers=PROTOBUF, trust_env=False, timeout=60) as client,
        ThreadPoolExecutor(len(bodies)) as pool,
        closing(sqlite3.connect(".whichlayer/store.db", isolation_level=None)) as blocker,
    ):

        def send(body):
            return client.post("/v1/traces", content=body)

        blocker.execute("BEGIN IMMEDIATE")
        sent = as_completed([pool.submit(send, body) for body in bodies])
        # Three bodies fit in twice the limit.
        for _ in range(len(bodies) - 3):
            reply = next(sent).result()
            assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
        held = client.get("/metrics").text.partition("\nwhichlayer_held_bytes ")[2].split()[0]
        assert 0 < float(held) <= 2 * 2**20
        # A small one has room, and is sent back once it has waited for too long.
        assert send(request(span(99, 1))).status_code == 503
        assert client.get("/api/stats").json()["spans"] == 0

        blocker.execute("ROLLBACK")
        acknowledged = [each.result().status_code for each in sent].count(200)
        assert client.get("/api/stats").json()["spans"] == acknowledged > 0
        assert {send(body).status_code for body in bodies} == {200}
        server.process.kill()
    with Store.open() as store:
        assert store.counts() == (16, 16)
