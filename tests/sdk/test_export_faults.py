"""Collectors that misbehave, and the bytes that go out."""

import shutil
import socket
import ssl
import stat
import subprocess
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import orjson
import pytest
from opentelemetry import trace as otel
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

import whichlayer as wl
from whichlayer._export import batches, find_endpoint, home, queues, sender
from whichlayer._export.client import OtlpClient
from whichlayer._export.encoded import EncodedSpans

OK = (200, {}, b"")


def spans_of(request):
    resources = ExportTraceServiceRequest.FromString(request).resource_spans
    return [span for each in resources for scope in each.scope_spans for span in scope.spans]


@pytest.fixture
def server():
    """`reply` is a function of the body. `taken` holds the spans that it answered 200 to."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            server.bodies.append(body)
            if (reply := server.reply(body)) is None:
                return
            status, headers, content = reply
            key = self.headers["authorization"]
            status = 401 if key in server.revoked else status
            server.taken += spans_of(body) if status == 200 else []
            server.keys += [key] * len(spans_of(body)) if status == 200 else []
            self.send_response(status)
            for header in {**headers, "content-length": str(len(content))}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.bodies, server.taken, server.reply = [], [], lambda body: OK
        server.keys, server.revoked = [], set()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        queues.close_queues()
        server.shutdown()


def record(count, text="q"):
    for _ in range(count):
        wl.step(len)(text)


def test_a_request_that_is_too_large_is_split_and_only_a_giant_span_lost(server, caplog):
    server.reply = lambda body: (413, {}, b"") if len(body) > 3000 else OK
    wl.init(endpoint=server.url)
    record(20), record(1, "x" * 5000), record(20)
    assert not wl.flush()
    assert len({span.span_id for span in server.taken}) == len(server.taken) == 40
    assert "1 span is lost" in caplog.text


PARTIAL = ExportTraceServiceResponse(partial_success={"rejected_spans": 2, "error_message": "old"})


@pytest.mark.parametrize(
    ("reply", "lost"),
    [
        ((200, {}, PARTIAL.SerializeToString()), 2),
        (
            (
                200,
                {"content-type": "application/json"},
                b'{"partialSuccess":{"rejectedSpans":"2"}}',
            ),
            2,
        ),
        ((400, {}, b""), 5),
        ((500, {}, b""), 5),
    ],
)
def test_refused_spans_are_counted_and_not_sent_again(server, caplog, reply, lost):
    server.reply = lambda body: reply
    wl.init(endpoint=server.url)
    record(5)
    assert (wl.flush(), wl.flush(), len(server.bodies)) == (False, True, 1)
    assert f"{lost} spans are lost" in caplog.text


@pytest.mark.parametrize("fault", [(503, {"retry-after": "0"}, b""), (429, {}, b""), None])
def test_a_passing_fault_is_ridden_out_in_silence(server, caplog, fault):
    replies = iter([fault])
    server.reply = lambda body: next(replies, OK)
    wl.init(endpoint=server.url)
    record(5)
    assert (wl.flush(), len(server.taken), caplog.text) == (True, 5, "")


def test_a_flush_does_not_cut_short_the_pause_that_was_asked_for(server, monkeypatch):
    monkeypatch.setattr(batches, "EXIT_NETWORK_SECONDS", 0.1)
    server.reply = lambda body: (429, {"retry-after": "200"}, b"")
    wl.init(endpoint=server.url)
    record(1)
    assert (wl.flush(1), wl.flush(0.1), len(server.bodies)) == (False, False, 1)


@pytest.mark.parametrize(
    "fault", [(502, {}, b""), (404, {}, b""), (200, {"content-type": "text/html"}, b"<p>Log in")]
)
@pytest.mark.parametrize("disk", [True, False])
def test_spans_outlast_an_outage_with_or_without_a_disk(server, fault, disk):
    if not disk:
        home().write_text("a file in the folder's place")
    server.reply = lambda body: fault
    wl.init(endpoint=server.url)
    record(3)
    assert not wl.flush()
    record(2)
    server.reply, server.taken = lambda body: OK, []
    assert (wl.flush(), len(server.taken)) == (True, 5)


def test_the_files_are_bounded_and_every_span_is_stored_or_counted(server, monkeypatch, caplog):
    monkeypatch.setenv("WHICHLAYER_OUTBOX_MB", "0.01")
    monkeypatch.setattr(sender, "MAX_MEMORY_BYTES", 0)
    server.reply = lambda body: (502, {}, b"")
    wl.init(endpoint=server.url)
    for _ in range(3):
        record(4)
        assert not wl.flush()
    server.reply = lambda body: OK
    assert (wl.flush(), len(server.taken)) == (True, 8)
    assert "4 spans are lost" in caplog.text


def test_a_damaged_file_is_counted_and_blocks_no_other(server, caplog):
    server.reply = lambda body: (502, {}, b"")
    wl.init(endpoint=server.url)
    for count in (2, 3):
        record(count), wl.flush()
    min(home().rglob("*.otlp")).write_bytes(b"\xff")
    server.reply = lambda body: OK
    assert (wl.flush(), len(server.taken)) == (False, 3)
    assert "2 spans are lost" in caplog.text


@pytest.mark.parametrize(
    ("disk", "told"), [(True, "3 spans are waiting"), (False, "3 spans are lost")]
)
def test_a_collector_that_hangs_holds_up_neither_calls_nor_exit(
    server, monkeypatch, caplog, disk, told
):
    if not disk:
        home().write_text("a file in the folder's place")
    monkeypatch.setattr(batches, "EXIT_NETWORK_SECONDS", 0.2)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000")
    released = threading.Event()
    server.reply = lambda body: released.wait() and None
    wl.init(endpoint=server.url)
    record(1), wl.flush(0.1), record(2)
    queues.close_queues()
    [warning] = caplog.messages
    released.set()
    assert told in warning


def test_another_backend_finds_the_service_and_the_standards_names(server, monkeypatch):
    monkeypatch.setenv("OTEL_SERVICE_NAME", "support")
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", "team=payments")
    wl.init(endpoint=server.url)
    with wl.agent("bot", question="q") as agent:
        wl.retriever(source="fees")(lambda query: [{"id": "d1", "score": 0.5}])("q")
        agent.record("a")
    assert wl.flush()
    resource = ExportTraceServiceRequest.FromString(server.bodies[0]).resource_spans[0].resource
    assert {"service.name": "support", "team": "payments"}.items() <= texts(resource).items()
    search, root = server.taken
    assert (search.name, root.name) == ("retrieval fees", "invoke_agent bot")
    assert (search.parent_span_id, search.trace_id) == (root.span_id, root.trace_id)
    assert orjson.loads(texts(search)["gen_ai.retrieval.documents"]) == [{"id": "d1", "score": 0.5}]
    assert orjson.loads(texts(root)["gen_ai.output.messages"]) == [
        {"role": "assistant", "parts": [{"type": "text", "content": "a"}], "finish_reason": "stop"}
    ]


def texts(message):
    return {each.key: each.value.string_value for each in message.attributes}


def test_the_otel_sampler_keeps_or_drops_a_trace_whole(monkeypatch, traces):
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "traceidratio")
    monkeypatch.setenv("OTEL_TRACES_SAMPLER_ARG", "0.5")
    wl.init()
    for _ in range(200):
        with wl.agent("bot"), otel.get_tracer("library").start_as_current_span("call"):
            record(1)
    kept = traces()
    assert 40 < len(kept) < 160
    assert {(trace.span_count, trace.gap) for trace in kept} == {(3, None)}


@pytest.mark.parametrize("url", ["localhost:4318", "", "http://", "http://127.0.0.1:x", 4318])
def test_an_endpoint_that_is_no_url_is_refused(url):
    with pytest.raises(ValueError, match="endpoint="):
        wl.init(endpoint=url)


def test_variables_for_traces_come_first_and_wrong_ones_are_named(monkeypatch, caplog):
    for name, value in {
        "ENDPOINT": "http://127.0.0.1/all",
        "TRACES_ENDPOINT": "http://127.0.0.1/as/given",
        "TIMEOUT": "2500",
        "COMPRESSION": "zip",
        "HEADERS": "a=1=2,secret,b=x%0D%0Ay",
    }.items():
        monkeypatch.setenv(f"OTEL_EXPORTER_OTLP_{name}", value)
    found = find_endpoint(None)
    assert (found.url, found.timeout) == ("http://127.0.0.1/as/given", 2.5)
    assert (found.headers, found.compression) == ((("a", "1=2"),), "none")
    assert len(caplog.messages) == 3 and "secret" not in caplog.text
    assert find_endpoint("http://127.0.0.1/v1/traces/").url == "http://127.0.0.1/v1/traces"


@pytest.fixture
def process(server, monkeypatch):
    """Starts afresh under a key, records some spans, and ends."""

    def run(key, spans=0, headers=""):
        monkeypatch.setenv("WHICHLAYER_TOKEN", key)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", headers)
        wl.init(endpoint=server.url)
        record(spans)
        wl.flush()
        queues.close_queues()
        queues.queues.clear()

    return run


def test_spans_that_wait_go_only_under_the_key_that_they_were_made_with(server, process, caplog):
    server.reply = lambda body: (502, {}, b"")
    process("key-of-a", 3)
    server.reply = lambda body: OK
    process("key-of-b", 1)
    assert server.keys == ["Bearer key-of-b"]
    assert "3 spans are waiting for" in caplog.text and "key-of" not in caplog.text
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in home().rglob("*"))
    process("key-of-a")
    assert server.keys[1:] == ["Bearer key-of-a"] * 3


def test_a_renewed_key_takes_the_spans_of_a_refused_one_of_the_same_tenant(server, process):
    server.revoked = {"Bearer old"}
    process("old", 3, "x-scope-orgid=a")
    process("other", 0, "x-scope-orgid=b")
    assert server.keys == []
    process("new", 0, "x-scope-orgid=a")
    assert server.keys == ["Bearer new"] * 3


def test_a_key_that_was_refused_and_then_taken_keeps_its_spans(server, process):
    server.revoked = {"Bearer a"}
    process("a", 1)
    server.revoked = set()
    process("a")
    server.reply = lambda body: (502, {}, b"")
    process("a", 2)
    server.reply = lambda body: OK
    process("b")
    assert server.keys == ["Bearer a"]


def test_files_in_the_folder_of_the_url_alone_are_delivered(server, process):
    process("a", 2)
    folder = home() / "outbox" / sha256(f"{server.url}/v1/traces".encode()).hexdigest()[:16]
    folder.mkdir(parents=True)
    (folder / "1-abcdef-2.otlp").write_bytes(server.bodies[0])
    process("b")
    assert (server.keys[2:], list(folder.rglob("*.otlp"))) == (["Bearer b"] * 2, [])


def test_a_refusal_that_comes_before_the_body_is_read_is_understood():
    def refuse():
        with listener.accept()[0] as connection:
            connection.recv(1024)
            connection.sendall(b"HTTP/1.1 413 Too Large\r\ncontent-length: 0\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=refuse).start()
        client = OtlpClient(find_endpoint(f"http://127.0.0.1:{listener.getsockname()[1]}"))
        [(lost, why)] = client.send(EncodedSpans(bytes(30_000_000), 1))
    assert (lost, "too large" in why) == (1, True)


def test_spans_go_by_way_of_the_proxy_that_the_environment_names(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    wl.init(endpoint="http://collector.invalid/größe")
    record(2)
    assert (wl.flush(), len(server.taken)) == (True, 2)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
@pytest.mark.parametrize("trusted", [True, False])
def test_spans_go_over_tls_only_to_a_server_that_is_trusted(server, monkeypatch, caplog, trusted):
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    make += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    subprocess.run(make.split(), check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("certificate.pem", "key.pem")
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    if trusted:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", "certificate.pem")
    wl.init(endpoint=server.url.replace("http", "https"))
    record(1)
    assert (wl.flush(), len(server.taken)) == (trusted, trusted)
    assert ("CERTIFICATE_VERIFY_FAILED" in caplog.text) is not trusted
