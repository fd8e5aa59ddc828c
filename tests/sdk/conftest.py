import subprocess
import sys
import textwrap
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import whichlayer as wl
from whichlayer._export import encode, home, queues, spool_files
from whichlayer._runtime import Capture
from whichlayer._tracing import state
from whichlayer_collector._dialects import assemble
from whichlayer_collector._otlp import decode_spans


@pytest.fixture(autouse=True)
def _as_in_a_new_process(monkeypatch):
    monkeypatch.setattr(state, "setup", None)
    monkeypatch.setattr(state, "warned", set())
    monkeypatch.setattr(queues, "queues", {})
    yield
    queues.close_queues()


@pytest.fixture
def written():
    """Gives the bytes of the span files so far."""

    def read():
        assert wl.flush()
        return b"".join(file.read_bytes() for file in spool_files(home()))

    return read


@pytest.fixture
def traces(written):
    """Turns recording on, and gives the traces so far, oldest first."""

    def read():
        by_trace = defaultdict(list)
        for span in decode_spans(written()):
            by_trace[span.trace_id].append(span)
        found = [trace for spans in by_trace.values() for trace in assemble(spans)]
        return sorted(found, key=lambda trace: trace.start_ns)

    wl.init()
    return read


@pytest.fixture
def trial():
    """Calls an agent as an evaluation does, and gives its trace."""

    def run(agent, capture=None, **options):
        if capture is None:
            with Capture(**options) as capture:
                return run(agent, capture)
        recording = capture.trial("q", [], {})
        try:
            outcome = {"result": recording.context().run(agent, "q")}
        except BaseException as error:
            outcome = {"error": error}
        [trace] = assemble(decode_spans(encode(recording.finish(**outcome))))
        return trace

    return run


@pytest.fixture
def program():
    """Runs code in a new process, where OpenTelemetry's set-once globals are still unset."""

    def run(*parts):
        code = "\n".join(map(textwrap.dedent, parts))
        done = subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, timeout=120
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return run


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.spans += decode_spans(self.rfile.read(int(self.headers["content-length"])))
            server.keys.append(self.headers["x-vendor-key"])
            self.send_response(200)
            self.send_header("content-length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.spans, server.keys = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
