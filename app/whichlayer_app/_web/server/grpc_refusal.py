"""Telling a gRPC exporter what to do, on a port where we do not speak gRPC.

It would otherwise say only that the server is unavailable. This is just enough of HTTP/2 to answer
each call with a status and a message, so it needs no library.
"""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import cast
from urllib.parse import quote

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from whichlayer_collector._receiver import LimitedLog

_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_FRAME_HEAD = 9
_LARGEST_FRAME = 2**14
_HEADERS, _SETTINGS, _PING = 1, 4, 6
_ACK = _END_STREAM = 1
_END_HEADERS = 4
_UNIMPLEMENTED = "12"
_SECONDS_OPEN = 5
_MOST_FRAMES = 1000

_warnings = LimitedLog()


class GrpcRefusal(asyncio.Protocol):
    """Answers every call with the advice and UNIMPLEMENTED, which exporters do not retry."""

    def __init__(self, advice: str) -> None:
        self._advice = advice
        self._unread = b""
        self._frames = 0
        self._has_greeted = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        # Not at once: closing while a request is still arriving would discard our answer.
        asyncio.get_running_loop().call_later(_SECONDS_OPEN, self._transport.abort)

    def data_received(self, data: bytes) -> None:
        self._unread += data
        if not self._has_greeted:
            if _PREFACE.startswith(self._unread) and self._unread != _PREFACE:
                return
            _warnings.warn("grpc", f"refused an exporter: {self._advice}")
            if not self._unread.startswith(_PREFACE):
                self._transport.write(_http_refusal(self._advice))
                self._transport.close()
                return
            self._unread, self._has_greeted = self._unread.removeprefix(_PREFACE), True
            self._transport.write(_frame(_SETTINGS, 0, 0))
        while len(self._unread) >= _FRAME_HEAD:
            size = int.from_bytes(self._unread[:3])
            if size > _LARGEST_FRAME or self._frames > _MOST_FRAMES:
                self._transport.abort()
                return
            if len(self._unread) < (end := _FRAME_HEAD + size):
                return
            frame, self._unread = self._unread[:end], self._unread[end:]
            self._frames += 1
            self._transport.write(self._answer(frame))

    def _answer(self, frame: bytes) -> bytes:
        kind, flags, stream = frame[3], frame[4], int.from_bytes(frame[5:_FRAME_HEAD])
        if kind in (_SETTINGS, _PING) and not flags & _ACK:
            return _frame(kind, _ACK, 0, frame[_FRAME_HEAD:] if kind == _PING else b"")
        if kind != _HEADERS:
            return b""
        headers = {
            ":status": "200",
            "content-type": "application/grpc",
            "grpc-status": _UNIMPLEMENTED,
            # Node.js shows these signs undecoded.
            "grpc-message": quote(self._advice, safe=" /,="),
        }
        literals = b"".join(b"\0" + _text(name) + _text(value) for name, value in headers.items())
        return _frame(_HEADERS, _END_STREAM | _END_HEADERS, stream, literals)


@asynccontextmanager
async def refusing_grpc(listener: socket.socket, advice: str) -> AsyncIterator[None]:
    loop = asyncio.get_running_loop()
    with closing(await loop.create_server(lambda: GrpcRefusal(advice), sock=listener)):
        yield


def http_protocol(advice: str) -> type[asyncio.Protocol]:
    """uvicorn's own, but for a gRPC exporter that was pointed at the port of HTTP."""

    class Protocol(HttpToolsProtocol):
        _refusal: GrpcRefusal | None = None
        _is_new = True

        def data_received(self, data: bytes) -> None:
            if self._is_new and data.startswith(_PREFACE):
                self._refusal = GrpcRefusal(advice)
                self._refusal.connection_made(self.transport)
            self._is_new = False
            if self._refusal:
                self._refusal.data_received(data)
            else:
                super().data_received(data)

    return Protocol


def _frame(kind: int, flags: int, stream: int, content: bytes = b"") -> bytes:
    return len(content).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + content


def _text(text: str) -> bytes:
    """A string of HPACK, with no Huffman code. Its length starts with seven bits."""
    if len(text) < 127:
        return bytes([len(text)]) + text.encode()
    high, low = divmod(len(text) - 127, 128)
    return bytes([127, low | 128, high] if high else [127, low]) + text.encode()


def _http_refusal(advice: str) -> bytes:
    head = f"HTTP/1.1 400 Bad Request\r\nContent-Length: {len(advice)}\r\nConnection: close"
    return f"{head}\r\n\r\n{advice}".encode()
