"""OpenTelemetry's own exporters deliver to the real server, with none of our code in them."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from opentelemetry.exporter.otlp.proto.grpc import log_exporter as grpc_logs
from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc_spans
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http import log_exporter as http_logs
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from collector.grpc_calls import grpc_url
from servers import collector
from whichlayer_collector._store import Store

# Later releases need Node.js 22, which Debian does not have yet.
PACKAGES = [
    "@opentelemetry/api@1.9.0",
    "@opentelemetry/sdk-trace-base@2.1.0",
    "@opentelemetry/exporter-trace-otlp-http@0.205.0",
    "@opentelemetry/exporter-trace-otlp-proto@0.205.0",
    "@opentelemetry/exporter-trace-otlp-grpc@0.205.0",
    "@opentelemetry/sdk-logs@0.205.0",
    "@opentelemetry/exporter-logs-otlp-http@0.205.0",
    "@opentelemetry/exporter-logs-otlp-proto@0.205.0",
    "@opentelemetry/exporter-logs-otlp-grpc@0.205.0",
]
ATTRIBUTES = {"text": "Zürich 🙂", "count": 3, "score": 0.5, "ok": True, "list": ["a", "b"]}
SCRIPT = """
const api = require("@opentelemetry/api");
const { BasicTracerProvider, BatchSpanProcessor } = require("@opentelemetry/sdk-trace-base");
const { OTLPTraceExporter } = require(`@opentelemetry/exporter-trace-otlp-${process.argv[1]}`);
const { LoggerProvider, BatchLogRecordProcessor } = require("@opentelemetry/sdk-logs");
const { OTLPLogExporter } = require(`@opentelemetry/exporter-logs-otlp-${process.argv[1]}`);
const logs = new LoggerProvider({
  processors: [new BatchLogRecordProcessor(new OTLPLogExporter())],
});
const provider = new BasicTracerProvider({
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
const tracer = provider.getTracer("shop");
const root = tracer.startSpan("root");
const attributes = { text: "Zürich 🙂", count: 3, score: 0.5, ok: true, list: ["a", "b"] };
const context = api.trace.setSpan(api.ROOT_CONTEXT, root);
tracer.startSpan("child", { attributes }, context).end();
logs.getLogger("shop").emit({ eventName: "said", body: { content: "Hello" }, context });
root.end();
Promise.all([logs.shutdown(), provider.shutdown()]).then(() =>
  console.log(root.spanContext().traceId));
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = tmp_path_factory.mktemp("exporters")
    url = f"sqlite:///{home}/store.db"
    env = {
        "WHICHLAYER_HOME": str(home),
        "WHICHLAYER_DB": url,
        "WHICHLAYER_TOKEN": "a-long-enough-s3cret",
    }
    with collector(env, arguments=["--grpc-port", "0"]) as server, Store.open(url) as store:
        yield server, store


@pytest.fixture
def store(served, monkeypatch):
    """With the environment set as the manual tells users to."""
    server, opened = served
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.url)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Bearer%20a-long-enough-s3cret")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return opened


@pytest.fixture(scope="module")
def node_packages():
    unable = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    if not (shutil.which("node") and shutil.which("npm")):
        unable("needs node and npm")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "whichlayer-tests" / hashlib.sha256(str(PACKAGES).encode()).hexdigest()[:12]
    if not (folder / "installed").exists():
        folder.mkdir(parents=True, exist_ok=True)
        # Workers that run side by side must not see each other's half-written packages.
        fcntl = pytest.importorskip("fcntl")
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            options = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"]
            command = ["npm", "install", "--prefix", folder, "--save-exact", *options, *PACKAGES]
            done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        if done.returncode:
            unable(f"npm could not install the exporters: {done.stderr}")
        (folder / "installed").touch()
    return folder


def assert_arrived(spans):
    child, root = spans
    assert (child.name, root.name) == ("child", "root")
    assert (child.parent_id, root.parent_id) == (root.span_id, None)
    assert child.attributes == ATTRIBUTES
    [said] = root.events
    assert (said.name, said.attributes) == ("said", {"body": {"content": "Hello"}})


def deliver_from_python(store, span_exporter, log_exporter):
    provider, logs = TracerProvider(shutdown_on_exit=False), LoggerProvider(shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(span_exporter))
    logs.add_log_record_processor(BatchLogRecordProcessor(log_exporter))
    tracer = provider.get_tracer("shop")
    with tracer.start_as_current_span("root") as root:
        tracer.start_span("child", attributes=ATTRIBUTES).end()
        logs.get_logger("shop").emit(event_name="said", body={"content": "Hello"})
    logs.shutdown()
    provider.shutdown()
    assert_arrived(store.spans(f"{root.get_span_context().trace_id:032x}"))


@pytest.mark.parametrize("compression", Compression)
def test_the_python_exporters_deliver(store, compression):
    exporters = OTLPSpanExporter, http_logs.OTLPLogExporter
    deliver_from_python(store, *(exporter(compression=compression) for exporter in exporters))


def test_the_python_exporters_deliver_over_grpc(served, store, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", grpc_url(served[0]))
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
    deliver_from_python(store, grpc_spans.OTLPSpanExporter(), grpc_logs.OTLPLogExporter())


@pytest.mark.parametrize(
    ("exporter", "compression"),
    [("http", "none"), ("http", "gzip"), ("proto", "none"), ("proto", "gzip"), ("grpc", "gzip")],
)
def test_the_node_exporters_deliver(
    node_packages, served, store, exporter, compression, monkeypatch
):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_COMPRESSION", compression)
    if exporter == "grpc":
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", grpc_url(served[0]))
    command = ["node", "-e", SCRIPT, exporter]
    done = subprocess.run(command, cwd=node_packages, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    assert_arrived(store.spans(done.stdout.strip()))
