"""Reading a file of OTLP traces in whatever form it was saved. Its name says nothing."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, BinaryIO

import zstandard
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from whichlayer_collector._otlp.json_form import parse_json
from whichlayer_collector._otlp.parse import OtlpError, parse_request

Part = ExportTraceServiceRequest | OtlpError

_LARGEST = 512 * 2**20
_HEAD = 4096
_GZIP = b"\x1f\x8b"
_ZSTD = b"\x28\xb5\x2f\xfd"
_RESOURCE_SPANS_TAG = b"\x0a"
_CONTROL_CODE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_UTF16_JSON = re.compile(rb"\xff\xfe|\xfe\xff|[\s{\[]\0[^\0]\0|\0[\s{\[]\0[^\0]\0")
_FOREIGN_SPAN = re.compile(r'\A(?!.*"resource_?Logs").*"(span|trace)_?id"', re.I | re.S)
_CUT_SHORT = "it ends in the middle of a request"
_TOO_LARGE = (
    f"one request in it is over {_LARGEST >> 20} MiB. Save it as JSON Lines of smaller requests"
)


def read_trace_file(file: BinaryIO) -> Iterator[Part]:
    """The requests in a file, as they are read, with an error in place of each bad part.

    Errors are yielded and not raised, since a bad line says nothing of the lines after it.
    """
    try:
        yield from _parts(file, layers=3)
    except OtlpError as error:
        yield error
    except (EOFError, zlib.error, gzip.BadGzipFile, zstandard.ZstdError):
        yield OtlpError("its compressed data is damaged or cut short")


def _parts(file: Any, layers: int) -> Iterator[Part]:
    head = _read_head(file)
    file = io.BufferedReader(_Rewound(head, file))
    if head.startswith(_GZIP) and layers:
        yield from _parts(gzip.GzipFile(fileobj=file), layers - 1)
    elif head.startswith(_ZSTD) and layers:
        yield from _parts(_Zstd(file), layers - 1)
    elif _UTF16_JSON.match(head):
        yield from _json(file, json.detect_encoding(head))
    elif head.startswith(_RESOURCE_SPANS_TAG) and _CONTROL_CODE.search(head):
        # A line feed and this tag are the same byte, but JSON holds no control codes.
        yield from _protobuf(file)
    elif len(head) >= 4 and head[0] < _RESOURCE_SPANS_TAG[0] - 1 and layers:
        yield from _framed(file, layers - 1)
    elif head.removeprefix(codecs.BOM_UTF8).lstrip()[:1] in b"{[":
        yield from _json(file, "utf-8-sig")
    elif head.startswith(b"PK"):
        raise OtlpError("it is a zip archive. Unpack it, and give the files in it")
    else:
        raise OtlpError("it is not OTLP traces as JSON, JSON Lines or protobuf")


def _read_head(file: Any) -> bytes:
    head = b""
    while len(head) < _HEAD and (more := file.read(_HEAD - len(head))):
        head += more
    return head


def _json(file: BinaryIO, encoding: str) -> Iterator[Part]:
    text = io.TextIOWrapper(file, encoding, errors="replace")
    numbered = enumerate(iter(partial(text.readline, _LARGEST + 1), ""), 1)
    lines = ((number, line) for number, line in numbered if line.strip())
    first = list(islice(lines, 2))
    # A document that is laid out for reading has no whole value on its first line.
    if first and not _is_whole(first[0][1]) and not _starts_json_lines(first):
        start = "\n" * (first[0][0] - 1) + "".join(line for _, line in first)
        yield from _parse(start + text.read(_LARGEST + 1))
        return
    for number, line in chain(first, lines):
        if len(line) > _LARGEST:
            raise OtlpError(_TOO_LARGE)
        try:
            yield from _parse(line)
        except OtlpError as error:
            reason = re.sub(r"line \d+ (column \d+) \(char \d+\)", r"\1", str(error))
            yield OtlpError(f"line {number}: {reason}")


def _starts_json_lines(first: list[tuple[int, str]]) -> bool:
    """Its first line is broken, and the second is a request that no array holds."""
    opening, second = first[0][1].strip(), first[-1][1]
    return opening[0] == second[0] == "{" and opening[-1] not in "[{,:" and _is_whole(second)


def _is_whole(line: str) -> bool:
    try:
        json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def _parse(text: str) -> list[ExportTraceServiceRequest]:
    if len(text) > _LARGEST:
        raise OtlpError(_TOO_LARGE)
    requests = parse_json(text.encode())
    if not any(request.resource_spans for request in requests) and _FOREIGN_SPAN.search(text):
        raise OtlpError("it has spans, but not in OTLP's form, which is under resourceSpans")
    return requests


def _protobuf(file: BinaryIO) -> Iterator[Part]:
    """One resource's spans at a time, so the size of the file does not matter."""
    while tag := file.read(1):
        if tag != _RESOURCE_SPANS_TAG:
            raise OtlpError("it holds data that is not an OTLP trace request in protobuf")
        length = _exactly(file, 1)
        while length[-1] & 0x80 and len(length) < 10:
            length += _exactly(file, 1)
        size = sum((byte & 0x7F) << (7 * place) for place, byte in enumerate(length))
        yield parse_request(tag + length + _exactly(file, size))


def _framed(file: BinaryIO, layers: int) -> Iterator[Part]:
    """The OpenTelemetry Collector's file exporter puts four bytes of length before each request."""
    while start := file.read(1):
        size = int.from_bytes(start + _exactly(file, 3))
        if not size:
            raise OtlpError("it holds data that is not OTLP traces")
        yield from _parts(io.BytesIO(_exactly(file, size)), layers)


def _exactly(file: BinaryIO, size: int) -> bytes:
    if size > _LARGEST:
        raise OtlpError(_TOO_LARGE)
    if len(data := file.read(size)) < size:
        raise OtlpError(_CUT_SHORT)
    return data


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head = io.BytesIO(head)
        # read() would drop what it had gathered on meeting damage further on.
        self._read = getattr(rest, "read1", rest.read)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class _Zstd:
    """The library's own reader takes a file that was cut short for a whole one."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._frame = zstandard.ZstdDecompressor().decompressobj()
        self._ready = io.BytesIO()

    def read(self, size: int) -> bytes:
        while not (data := self._ready.read(size)):
            ended = self._frame.eof
            # Little at a time, as each byte may unpack to many thousands.
            packed = (self._frame.unused_data if ended else b"") or self._file.read(1024)
            if not packed:
                if ended:
                    break
                raise EOFError
            if ended:
                self._frame = zstandard.ZstdDecompressor().decompressobj()
            self._ready = io.BytesIO(self._frame.decompress(packed))
        return data
