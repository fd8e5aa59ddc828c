"""Serialised trace requests, with the log records embedded in them, as the pieces of a file."""

from collections.abc import Callable, Iterable, Iterator
from tempfile import SpooledTemporaryFile

from whichlayer_collector._otlp.json_form import to_json
from whichlayer_collector._otlp.parse import parse_request
from whichlayer_collector._otlp.signals import LOGS, embedded_logs

_SPANS_START, _LOGS_START, _END = b'{"resourceSpans":[', b'{"resourceLogs":[', b"]}"
_LOG_BYTES_IN_MEMORY = 2**24


def _json_lines(requests: Iterable[bytes]) -> Iterator[bytes]:
    return (line + b"\n" for request in requests for line in _as_json(request) if line)


def _json(requests: Iterable[bytes]) -> Iterator[bytes]:
    """One request for them all, which any OTLP receiver takes as traces, and as logs."""
    before = b"\n"
    yield _SPANS_START
    with SpooledTemporaryFile(_LOG_BYTES_IN_MEMORY) as later:
        for spans, logs in map(_as_json, requests):
            if spans:
                yield before + spans.removeprefix(_SPANS_START).removesuffix(_END)
                before = b",\n"
            if logs:
                later.write(b",\n" if later.tell() else b'\n],"resourceLogs":[\n')
                later.write(logs.removeprefix(_LOGS_START).removesuffix(_END))
        later.seek(0)
        yield from later
    yield b"\n" + _END + b"\n"


def _as_json(request: bytes) -> tuple[bytes, bytes]:
    """Its spans and its log records, each as a request, or empty where it has none."""
    parsed = parse_request(request)
    logs = b"".join(embedded_logs(parsed))
    return (
        to_json(parsed) if parsed.resource_spans else b"",
        to_json(parse_request(logs, LOGS)) if logs else b"",
    )


WRITERS: dict[str, Callable[[Iterable[bytes]], Iterator[bytes]]] = {
    "jsonl": _json_lines,
    "json": _json,
    "protobuf": iter,  # Requests laid end to end are one request.
}
