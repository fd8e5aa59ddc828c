"""Living beside an application's own exporter, and inside a server that is told to stop."""

import signal
import socket
import subprocess
import sys
import textwrap
import threading

import httpx
import pytest

import whichlayer as wl
from whichlayer._export import home, spool_files
from whichlayer_collector._otlp import decode_spans


@pytest.mark.parametrize(
    ("named", "sent"), [("https://vendor.invalid", None), ("{}/", "invented"), ("", "invented")]
)
def test_headers_go_only_to_the_endpoint_that_they_are_for(receiver, monkeypatch, named, sent):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", named.format(receiver.url))
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-vendor-key=invented")
    wl.init(endpoint=receiver.url)
    wl.agent(str.upper)("q")
    assert wl.flush()
    assert receiver.keys == [sent]


EXPORTER = """
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider, export
    trace.set_tracer_provider(provider := TracerProvider())
    provider.add_span_processor(export.BatchSpanProcessor(OTLPSpanExporter()))
"""


@pytest.mark.parametrize("parts", [(EXPORTER, "wl.init()"), ("wl.init()", EXPORTER)])
def test_a_span_arrives_once_beside_the_applications_exporter(
    receiver, monkeypatch, program, parts
):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url)
    work = """
        with wl.agent("a"), trace.get_tracer("other").start_as_current_span("GET"):
            pass
        assert wl.flush()
        import os; os._exit(0)
    """
    program("import whichlayer as wl", *parts, work)
    assert sorted(span.name for span in receiver.spans) == ["GET", "invoke_agent a"]


APP = """
    import asyncio, sys
    import whichlayer as wl

    @wl.agent
    async def support(question):
        if question == "/slow":
            print("slow", flush=True)
            await asyncio.sleep(0.5)
        return "Yes."

    async def app(scope, receive, send):
        if scope["type"] == "lifespan":
            await receive()
            {in_lifespan}
            await send({{"type": "lifespan.startup.complete"}})
            await receive()
            return await send({{"type": "lifespan.shutdown.complete"}})
        answer = await support(scope["path"])
        await send({{"type": "http.response.start", "status": 200}})
        await send({{"type": "http.response.body", "body": answer.encode()}})

    {at_import}
    if __name__ == "__main__":
        import uvicorn
        uvicorn.run(app, fd=int(sys.argv[-1]), access_log=False)
"""
COMMAND = ["-m", "uvicorn", "shop:app", "--no-access-log", "--fd"]


@pytest.mark.parametrize(
    ("start", "at_import", "in_lifespan", "sends"),
    [
        (COMMAND, "wl.init()", "", False),
        (COMMAND, "wl.init()", "", True),
        (["shop.py"], "wl.init()", "", True),
        (COMMAND, "", "wl.init()", True),
        (COMMAND, "", "await asyncio.to_thread(wl.init)", False),
    ],
)
def test_every_trace_survives_uvicorns_sigterm(
    receiver, monkeypatch, tmp_path, start, at_import, in_lifespan, sends
):
    code = APP.format(at_import=at_import, in_lifespan=in_lifespan)
    (tmp_path / "shop.py").write_text(textwrap.dedent(code))
    if sends:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, fd = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        command = [sys.executable, *start, str(fd)]
        with (
            subprocess.Popen(
                command, cwd=tmp_path, pass_fds=[fd], stdout=subprocess.PIPE
            ) as server,
            httpx.Client(timeout=60, headers={"connection": "close"}) as client,
        ):
            try:
                assert {client.get(url).text for _ in range(99)} == {"Yes."}
                in_flight = threading.Thread(target=client.get, args=[f"{url}/slow"])
                in_flight.start()
                server.stdout.readline()
                server.terminate()
                assert server.wait(60) == -signal.SIGTERM
                in_flight.join()
            finally:
                server.kill()
    in_files = decode_spans(b"".join(file.read_bytes() for file in spool_files(home())))
    assert len({span.trace_id for span in (receiver.spans if sends else in_files)}) == 100


def test_a_handler_that_passes_sigterm_on_to_ours_still_decides(program):
    code = """
        import signal, whichlayer as wl
        wl.init()
        before = signal.signal(signal.SIGTERM, lambda *given: before(*given))
        signal.raise_signal(signal.SIGTERM)
        print("alive")
    """
    assert program(code) == "alive"
