"""Reading a file of traces in whatever form it was saved. Its name says nothing."""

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

from whichlayer_collector._otlp.file_items import READ_FORMS, requests_in_item
from whichlayer_collector._otlp.json_form import json_documents, json_items
from whichlayer_collector._otlp.parse import OtlpError, parse_outline, parse_request
from whichlayer_collector._otlp.signals import LOGS, LOGS_FIELD, embed_logs, field_head

Part = ExportTraceServiceRequest | OtlpError

_LARGEST = 512 * 2**20
_HEAD = 4096
_GZIP = b"\x1f\x8b"
_ZSTD = b"\x28\xb5\x2f\xfd"
_RESOURCE_TAG = b"\x0a"
_EMBEDDED_LOGS_TAG = field_head(LOGS_FIELD, 0)[:-1]
_CONTROL_CODE = re.compile(rb"[\x01-\x08\x0e-\x1f]")
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\[\]]|\Z)')
_CUT_SHORT = "it ends in the middle of a request"
_TOO_LARGE = (
    f"one request in it is over {_LARGEST >> 20} MiB. Save it as JSON Lines of smaller requests"
)


def read_trace_file(file: BinaryIO) -> Iterator[Part]:
    """The requests in a file, as they are read, with an error in place of each bad part.

    Log records come embedded in trace requests, and other tools' exports come as OTLP.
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
    encoding = json.detect_encoding(head)
    start = head.decode(encoding, errors="replace")
    if head.startswith(_GZIP) and layers:
        yield from _parts(gzip.GzipFile(fileobj=file), layers - 1)
    elif head.startswith(_ZSTD) and layers:
        yield from _parts(_Zstd(file), layers - 1)
    elif head.startswith((_RESOURCE_TAG, _EMBEDDED_LOGS_TAG)) and _CONTROL_CODE.search(head):
        # A line feed and a resource's tag are the same byte, but JSON holds no control codes.
        yield from _protobuf(file)
    elif _JSON_START.match(start):
        yield from _json(file, encoding)
    elif len(head) >= 4 and head[0] < _RESOURCE_TAG[0] - 1 and layers:
        yield from _framed(file, layers - 1)
    elif start.lstrip().startswith(("{", "[")):
        yield from _json(file, encoding)
    elif head.startswith(b"PK"):
        raise OtlpError("it is a zip archive. Unpack it, and give the files in it")
    elif head.startswith(b"PAR1"):
        raise OtlpError(
            "it is Parquet. Save it as JSON Lines, as pandas does with read_parquet(…).to_json(…, "
            'orient="records", lines=True, date_format="iso", date_unit="ns")'
        )
    else:
        raise OtlpError(f"it is not JSON, JSON Lines or protobuf. We read {READ_FORMS}")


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
        for part in _parse(line):
            if isinstance(part, OtlpError):
                reason = re.sub(r"line \d+ (column \d+) \(char \d+\)", r"\1", str(part))
                part = OtlpError(f"line {number}: {reason}")
            yield part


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


def _parse(text: str) -> Iterator[Part]:
    if len(text) > _LARGEST:
        raise OtlpError(_TOO_LARGE)
    try:
        for item in json_items(json_documents(text.encode())):
            yield from requests_in_item(item)
    except OtlpError as error:
        yield error


def _protobuf(file: BinaryIO) -> Iterator[Part]:
    """One resource's records at a time, so the size of the file does not matter."""
    while first := file.read(1):
        tag = _varint(first, file)
        if tag not in (_RESOURCE_TAG, _EMBEDDED_LOGS_TAG):
            raise OtlpError("it holds data that is not an OTLP request in protobuf")
        length = _varint(_exactly(file, 1), file)
        size = sum((byte & 0x7F) << (7 * place) for place, byte in enumerate(length))
        content = _exactly(file, size)
        request = tag + length + content if tag == _RESOURCE_TAG else content
        if tag == _EMBEDDED_LOGS_TAG or _is_logs(request):
            request = embed_logs(parse_request(request, LOGS).SerializeToString())
        yield parse_request(request)


def _varint(start: bytes, file: BinaryIO) -> bytes:
    while start[-1] & 0x80 and len(start) < 10:
        start += _exactly(file, 1)
    return start


def _is_logs(request: bytes) -> bool:
    """Both kinds of request look alike, but a span has other types under these fields' numbers."""
    try:
        [resource] = parse_outline(request, LOGS).members
    except OtlpError:
        return False
    first = (record for scope in resource.members for record in scope.members[:1])
    return any(
        each.time_unix_nano or each.observed_time_unix_nano or each.span_id for each in first
    )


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
