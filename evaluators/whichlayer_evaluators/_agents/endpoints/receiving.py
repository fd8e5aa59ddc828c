"""Taking in the body of a reply, within limits of size and time."""

import re
import socket
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import httpx

LARGEST_REPLY = 32 * 2**20
# A server may save the conversation after its last event, and give that up if we hang up at once.
_SECONDS_AFTER_LAST_EVENT = 2
_LAST_EVENT = re.compile(
    rb"\n(?:data: ?\[DONE\]|event: ?(?:end|done)(?:\r?\ndata:[^\r\n]*)?)\r?\n\r?\n(?:\s|:.*+)*+\Z"
)


class TooLarge(Exception):
    """The body is over `LARGEST_REPLY` bytes."""


class BrokeOff(Exception):
    def __init__(self, why: Exception, text: str) -> None:
        super().__init__(str(why))
        self.text = text
        """What had come until then."""


def receive(response: "httpx.Response", seconds: float) -> tuple[str, float]:
    """The text, and for how long a stream was held open after its last event.

    Raises TooLarge, TimeoutError after `seconds`, or BrokeOff.
    """
    import httpx

    body, deadline = bytearray(), time.monotonic() + seconds
    ended_at: float | None = None
    alarm = _HangUp(response, seconds)
    try:
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > LARGEST_REPLY:
                raise TooLarge
            has_ended = _LAST_EVENT.search(body[-1000:]) is not None
            if has_ended != (ended_at is not None):
                now = time.monotonic()
                ended_at = now if has_ended else None
                alarm.move(_SECONDS_AFTER_LAST_EVENT if has_ended else deadline - now)
    except httpx.TransportError as error:
        if ended_at is None and not alarm.has_rung:
            if isinstance(error, httpx.TimeoutException):
                raise TimeoutError from None
            raise BrokeOff(error, _text(body, response)) from None
    finally:
        alarm.cancel()
    if ended_at is None and alarm.has_rung:
        raise TimeoutError
    return _text(body, response), 0 if ended_at is None else time.monotonic() - ended_at


def _text(body: bytearray, response: "httpx.Response") -> str:
    return body.decode(response.encoding or "utf-8", errors="replace").removeprefix("\ufeff")


class _HangUp:
    """Ends a read that is under way. httpx's own limit is for each read, and cannot be changed."""

    def __init__(self, response: "httpx.Response", seconds: float) -> None:
        self._socket = response.extensions["network_stream"].get_extra_info("socket")
        self.has_rung = False
        self._start(seconds)

    def move(self, seconds: float) -> None:
        self.cancel()
        self._start(seconds)

    def cancel(self) -> None:
        self._timer.cancel()

    def _start(self, seconds: float) -> None:
        self._timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), self._ring)
        self._timer.daemon = True
        self._timer.start()

    def _ring(self) -> None:
        self.has_rung = True
        with suppress(OSError):
            # The plain socket's method, since the TLS one drops state that the reader is using.
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)
