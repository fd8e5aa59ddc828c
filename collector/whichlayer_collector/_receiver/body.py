"""A request's body: unpacked within a limit, and parsed."""

import gzip
import io
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from whichlayer_collector._otlp import OtlpError, Signal
from whichlayer_collector._receiver.limits import Parsed, parse_within_limits
from whichlayer_collector._receiver.replies import JSON, PROTOBUF, Refusal, media_type

_ENCODINGS = ("", "identity", "gzip", "x-gzip", "deflate")
_PIECE = 2**20


@dataclass(slots=True)
class Body:
    signal: Signal
    media: str
    encoding: str
    limit: int
    data: bytes | bytearray = field(default_factory=bytearray)

    @classmethod
    def announced(cls, signal: Signal, headers: Mapping[str, str], limit: int) -> Self:
        """An empty body of the kind that the headers name, if it is one that we take."""
        media = media_type(headers)
        if media not in (PROTOBUF, JSON):
            raise Refusal(415, f"the Content-Type must be {PROTOBUF} or {JSON}, not {media!r}")
        encoding = headers.get("content-encoding", "").strip().lower()
        if encoding not in _ENCODINGS:
            raise Refusal(415, f"the Content-Encoding may be gzip or deflate, not {encoding!r}")
        body = cls(signal, media, encoding, limit)
        body.check_size(int(headers.get("content-length", 0)))
        return body

    def check_size(self, size: int) -> None:
        if size > self.limit:
            raise Refusal(
                413,
                f"the request is over {self.limit / 2**20:g} MiB, packed or unpacked. "
                "Send smaller batches, or raise the collector's --max-request-mib.",
            )

    def unpack(self) -> bytes:
        try:
            data = self._unpacked()
        except (OSError, EOFError, zlib.error) as error:
            raise Refusal(400, f"the body is not valid {self.encoding}: {error}") from None
        self.check_size(len(data))
        return data

    def parse(self, unpacked: bytes) -> Parsed:
        try:
            is_json = self.media == JSON
            return parse_within_limits(
                unpacked, self.signal, is_json=is_json, most_bytes=self.limit
            )
        except OtlpError as error:
            raise Refusal(400, str(error)) from None

    def _unpacked(self) -> bytes:
        """Stops just past the limit, however much more there is."""
        if self.encoding in ("", "identity") or not self.data:
            # In its place, so that the body is not held twice.
            self.data = bytes(self.data)
            return self.data
        if self.encoding == "deflate":
            # HTTP's deflate has zlib's header, but some clients leave it out.
            wrapped = self.data[0] & 0x0F == 8 and int.from_bytes(self.data[:2]) % 31 == 0
            stream = zlib.decompressobj(zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS)
            data = stream.decompress(self.data, self.limit + 1)
            self.check_size(len(data))
            if not stream.eof or stream.unused_data:
                raise EOFError("the stream does not end where the body does")
            return data
        with gzip.GzipFile(fileobj=io.BytesIO(self.data)) as file, io.BytesIO() as unpacked:
            while unpacked.tell() <= self.limit and (piece := file.read(_PIECE)):
                unpacked.write(piece)
            return unpacked.getvalue()
