"""Serialised OTLP requests, as the pieces of a file."""

from collections.abc import Callable, Iterable, Iterator

from whichlayer_collector._otlp.json_form import to_json
from whichlayer_collector._otlp.parse import parse_request

_OPEN, _CLOSE = b'{"resourceSpans":[', b"]}"


def _json_lines(requests: Iterable[bytes]) -> Iterator[bytes]:
    return (to_json(parse_request(request)) + b"\n" for request in requests)


def _json(requests: Iterable[bytes]) -> Iterator[bytes]:
    """One request for them all, which any OTLP receiver takes."""
    before = b"\n"
    yield _OPEN
    for request in requests:
        yield before + to_json(parse_request(request)).removeprefix(_OPEN).removesuffix(_CLOSE)
        before = b",\n"
    yield b"\n" + _CLOSE + b"\n"


WRITERS: dict[str, Callable[[Iterable[bytes]], Iterator[bytes]]] = {
    "jsonl": _json_lines,
    "json": _json,
    "protobuf": iter,  # Requests laid end to end are one request.
}
