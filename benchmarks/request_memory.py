"""The collector's peak memory on the largest requests of many shapes, and on some past its limits.

    python benchmarks/request_memory.py [WORD ...]

Each shape goes to a new `whichlayer serve` on loopback, with default limits, under a cap on its
memory and time, and then all go to one. The peak is read once the traces are summarised. Words
choose the lines whose names hold them. Needs Linux, and the extra `grpc`.
Exits with 1 if a peak is 1 GB or a status is not as expected.
"""

import gzip
import os
import random
import re
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import grpc
import httpx

MIB = 2**20
TARGET_BYTES = 10**9
# Of address space, much of which threads and the JSON parser reserve and never touch.
CAP_BYTES = 3 * 2**30
CAP_SECONDS = 240

BYTES, SPANS, FIELDS, MENDED = 64 * MIB - 2000, 100_000, 2_500_000 - 100, 16 * MIB - 2000
WIDE = "\N{GRINNING FACE}".encode()
"""One such character makes Python keep four bytes for each in a string."""
MARK = b"trace id"
"""The first half of every trace id, which each request replaces with one of its own."""


def field(number: int, content: bytes = b"") -> bytes:
    head, size = bytearray([number << 3 | 2]), len(content)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size]) + content


def text(size: int) -> bytes:
    """It hardly compresses."""
    letters = bytes(range(48, 91)) * 6
    return WIDE + random.Random(size).randbytes(max(0, size - 4)).translate(letters[:256])


def pair(key: bytes, value: bytes) -> bytes:
    return field(1, key) + field(2, field(1, value))


def span(trace: int, number: int, rest: bytes = b"") -> bytes:
    return field(2, field(1, MARK + trace.to_bytes(8)) + field(2, number.to_bytes(8)) + rest)


def request(spans: bytes, shared: bytes = b"") -> bytes:
    return field(1, field(1, shared) + field(2, spans))


def filled(content: bytes) -> bytes:
    """One span with this content, and text up to the largest size."""
    return request(span(1, 1, content + field(9, pair(b"text", text(BYTES - len(content))))))


def agent(question: bytes) -> bytes:
    kind = field(9, pair(b"openinference.span.kind", b"AGENT"))
    return kind + field(9, pair(b"input.value", question))


def many(traces: int, spans: int = SPANS) -> bytes:
    attributes = b"".join(field(9, pair(b"k%d" % index, text(110))) for index in range(5))
    return request(b"".join(span(n % traces + 1, n + 1, attributes) for n in range(spans)))


def nested() -> bytes:
    value = b""
    for _ in range(45):
        value = field(5, field(1, value))
    return filled(field(9, field(2, value)) * (FIELDS // 92))


def links_and_a_secret() -> bytes:
    question = text(BYTES - 2 * FIELDS - 99) + b" api_key=a1b2c3d4"
    return request(span(1, 1, field(13) * FIELDS + agent(question)))


def resources() -> bytes:
    shared = field(1, pair(b"host", text(600)))
    return b"".join(request(span(1, n + 1), shared) for n in range(SPANS))


def sharing(size: int, traces: int) -> bytes:
    spans = b"".join(span(n + 1, 1) for n in range(traces))
    return request(spans, field(1, pair(b"host", text(size))))


def log(trace: int, rest: bytes = b"") -> bytes:
    return field(2, field(9, MARK + trace.to_bytes(8)) + field(10, b"a parent") + rest)


def log_body(content: bytes) -> bytes:
    return field(5, field(1, content))


def log_with_attributes() -> bytes:
    content = log_body(text(BYTES - 2 * FIELDS - 99) + b" api_key=a1b2c3d4")
    return request(log(1, field(6) * FIELDS + content))


def json_request(spans: bytes) -> bytes:
    return b'{"resourceSpans":[{"scopeSpans":[{"spans":[%b]}]}]}' % spans


def json_span(trace: int, number: int, rest: bytes) -> bytes:
    return b'{"traceId":"%b%016x","spanId":"%016x",%b}' % (MARK.hex().encode(), trace, number, rest)


def json_filled(key: bytes, item: bytes, size: int = BYTES, start: bytes = b"") -> bytes:
    """As many of the item as are allowed, and text up to the size."""
    marks = 1 + sum(map(item.count, (b"{", b"[", b",", b":")))
    items = b",".join([item] * min(FIELDS // marks, size // (len(item) + 1)))
    name = start + text(size - len(items))
    return json_request(json_span(1, 1, b'"%b":[%b],"name":"%b"' % (key, items, name)))


def json_many() -> bytes:
    rest = b'"name":"%b"' % text(570)
    return json_request(b",".join(json_span(1, n + 1, rest) for n in range(SPANS)))


ATTRIBUTE = b'{"key":"k","value":{"stringValue":"vv"}}'
ARRAYS = b'{"value":' + b'{"arrayValue":{"values":[' * 40 + b"]}}" * 40 + b"}"
OBJECTS = b'{"a":' * 50 + b"0" + b"}" * 50
SHAPES: dict[str, tuple[int, Callable[[], bytes]]] = {
    "protobuf, spans of one trace": (200, lambda: many(1)),
    "protobuf, a trace for each span": (200, lambda: many(SPANS)),
    "protobuf, resources": (200, resources),
    "protobuf, a shared resource": (200, lambda: sharing(4000, 16_000)),
    "protobuf, attributes": (200, lambda: filled(field(9) * FIELDS)),
    "protobuf, events": (200, lambda: filled(field(11) * FIELDS)),
    "protobuf, links": (200, lambda: filled(field(13) * FIELDS)),
    "protobuf, nested values": (200, nested),
    "protobuf, one question": (200, lambda: request(span(1, 1, agent(text(BYTES))))),
    "protobuf, links and a secret": (200, links_and_a_secret),
    "protobuf, one name": (200, lambda: request(span(1, 1, field(5, text(BYTES))))),
    "protobuf, broken text": (200, lambda: request(span(1, 1, agent(WIDE + b"\xff" * MENDED)))),
    "protobuf, broken text and links": (
        200,
        lambda: request(span(1, 1, field(13) * FIELDS + agent(b"\xff" * (MENDED - 2 * FIELDS)))),
    ),
    "protobuf, 4 MiB of events": (200, lambda: request(span(1, 1, field(11) * (2 * MIB - 99)))),
    "protobuf, 4 MiB of JSON in a text": (
        200,
        lambda: request(span(1, 1, agent(b"[%b0]" % (b"[[]]," * (4 * MIB // 5 - 99))))),
    ),
    "grpc, links and a secret": (200, links_and_a_secret),
    "logs, of one trace": (200, lambda: request(log(1, log_body(text(620))) * SPANS)),
    "logs, a trace for each": (
        200,
        lambda: request(b"".join(log(n + 1, log_body(text(620))) for n in range(SPANS))),
    ),
    "logs, attributes and a secret": (200, log_with_attributes),
    "logs, 63 MiB of empty records": (413, lambda: request(field(2) * (63 * MIB // 2))),
    "json, spans": (200, json_many),
    "json, attributes": (200, lambda: json_filled(b"attributes", ATTRIBUTE)),
    "json, events": (200, lambda: json_filled(b"events", b"{}")),
    "json, links": (200, lambda: json_filled(b"links", b"{}")),
    "json, links and a secret": (
        200,
        lambda: json_filled(b"links", b"{}", BYTES - 99, b"api_key=a1b2c3d4 "),
    ),
    "json, nested values": (200, lambda: json_filled(b"attributes", ARRAYS)),
    "json, unknown objects": (200, lambda: json_filled(b"other", OBJECTS)),
    "json, one name": (200, lambda: json_request(json_span(1, 1, b'"name":"%b"' % text(BYTES)))),
    "json, broken text": (200, lambda: json_filled(b"other", OBJECTS, MENDED, b"\\ud83d")),
    "protobuf, 63 MiB of empty spans": (413, lambda: request(field(2) * (63 * MIB // 2))),
    "protobuf, 4 MiB of empty spans": (413, lambda: request(field(2) * (2 * MIB - 99))),
    "protobuf, 63 MiB of events": (413, lambda: request(span(1, 1, field(11) * (63 * MIB // 2)))),
    "protobuf, 100 KB for 2,000 traces": (413, lambda: sharing(100_000, 2000)),
    "json, 63 MiB of empty spans": (413, lambda: json_request(b"{}," * (21 * MIB) + b"{}")),
    "json, empty requests": (413, lambda: b"{}" * FIELDS),
}


def cap(pid: int, requests: int) -> None:
    resource.prlimit(pid, resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    resource.prlimit(pid, resource.RLIMIT_CPU, (CAP_SECONDS * requests,) * 2)


@contextmanager
def collector(folder: str, requests: int) -> Iterator[tuple[list[str], int]]:
    env = {key: value for key, value in os.environ.items() if not key.startswith("WHICHLAYER_")}
    log = Path(folder, "log")
    with log.open("wb") as stderr:
        process = subprocess.Popen(
            [sys.executable, "-m", "whichlayer_app", "serve", "--port", "0", "--grpc-port", "0"],
            cwd=folder,
            env=env | {"WHICHLAYER_DB": "sqlite:///store.db"},
            stderr=stderr,
        )
    try:
        cap(process.pid, requests)
        deadline = time.monotonic() + CAP_SECONDS
        while len(urls := re.findall(r"http://127\.0\.0\.1:\d+(?=\D)", log.read_text())) < 2:
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"the collector did not start:\n{log.read_text()}")
            time.sleep(0.05)
        yield urls, process.pid
        if "Traceback" in log.read_text():
            sys.exit(log.read_text())
    finally:
        process.kill()
        process.wait()


def send(url: str, name: str, body: bytes) -> tuple[int, float]:
    """The status, and the seconds to it. As an exporter does, it tries again on a 503."""
    # A body that is not packed stays in memory at its full size, which is the harder case.
    packed = SHAPES[name][0] != 200
    headers = {
        "Content-Type": "application/json" if name.startswith("json") else "application/x-protobuf",
        "Content-Encoding": "gzip" if packed else "identity",
    }
    path = "/v1/logs" if name.startswith("logs") else "/v1/traces"
    content = gzip.compress(body, 1) if packed else body
    with httpx.Client(headers=headers, trust_env=False, timeout=CAP_SECONDS) as client:
        began = time.monotonic()
        while True:
            status = client.post(url + path, content=content).status_code
            if status != 503 or time.monotonic() > began + CAP_SECONDS:
                return status, time.monotonic() - began
            time.sleep(1)


def send_grpc(url: str, body: bytes) -> tuple[int, float]:
    """200 once it is acknowledged. A refusal raises."""
    with grpc.insecure_channel(url.removeprefix("http://"), [("grpc.enable_http_proxy", 0)]) as to:
        began = time.monotonic()
        export: Any = to.unary_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")
        export(body, timeout=CAP_SECONDS)
        return 200, time.monotonic() - began


def peak_bytes(folder: str, pid: int) -> int:
    """The most that was resident, once every trace is summarised."""
    deadline = time.monotonic() + CAP_SECONDS
    with closing(sqlite3.connect(Path(folder, "store.db"), timeout=30)) as store:
        while store.execute("SELECT 1 FROM traces WHERE stale = 1 LIMIT 1").fetchall():
            if time.monotonic() > deadline:
                sys.exit(f"the traces were not summarised in {CAP_SECONDS} seconds")
            time.sleep(0.2)
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def measure(title: str, names: list[str]) -> bool:
    """Sends these shapes to one collector, one after the other, and prints a line."""
    size, seconds, statuses, good = 0, 0.0, set(), True
    with tempfile.TemporaryDirectory() as folder, collector(folder, len(names)) as (urls, pid):
        for name in names:
            expected, make = SHAPES[name]
            own = random.Random(name).randbytes(8)
            body = make().replace(MARK, own).replace(MARK.hex().encode(), own.hex().encode())
            is_grpc = name.startswith("grpc")
            status, took = send_grpc(urls[1], body) if is_grpc else send(urls[0], name, body)
            size, seconds = size + len(body), seconds + took
            statuses.add(str(status))
            good &= status == expected
        peak = peak_bytes(folder, pid)
    # The target is for one request. A series shows whether their memory adds up.
    good &= peak < TARGET_BYTES or len(names) > 1
    figures = f"{size / MIB:7.1f}{','.join(sorted(statuses)):>9}{seconds:9.1f}{peak / 1e6:10.0f}"
    print(f"{title:36}{figures}{'' if good else '  MISSED'}", flush=True)
    return good


def main() -> int:
    rows = {name: [name] for name in SHAPES} | {"all in a row": list(SHAPES)}
    words = sys.argv[1:] or [""]
    print(f"{'':36}{'MiB':>7}{'status':>9}{'seconds':>9}{'peak, MB':>10}")
    met = [measure(title, rows[title]) for title in rows if any(word in title for word in words)]
    return 0 if met and all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
