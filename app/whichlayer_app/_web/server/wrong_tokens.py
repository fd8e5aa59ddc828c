"""Slowing and logging wrong tokens. The right one never comes here, so it is never locked out."""

import asyncio
import time

from whichlayer_collector._receiver import LimitedLog

_FIRST_SECONDS = 0.05
# Well within an exporter's ten seconds, so that one with an old token still learns why it fails.
_LONGEST_SECONDS = 2.0
_FORGOTTEN_AFTER_SECONDS = 60
# Each that waits holds a socket, and senders with the right token need some too.
_MOST_WAITING = 256


class WrongTokens:
    """Counts for all senders together, since behind a proxy they share an address.

    Used on the event loop only.
    """

    def __init__(self) -> None:
        self._warnings = LimitedLog()
        self._count = self._waiting = 0
        self._last = 0.0

    async def hold_back(self, sender: str) -> None:
        """Waits before the refusal is sent, and longer for each wrong token in a row."""
        now = time.monotonic()
        self._count = 1 if now - self._last > _FORGOTTEN_AFTER_SECONDS else self._count + 1
        self._last = now
        sender = sender or "an unknown address"
        self._warnings.warn(
            "token", f"refused a wrong token from {sender} ({self._count:,} lately)"
        )
        if self._waiting >= _MOST_WAITING:
            return
        self._waiting += 1
        try:
            await asyncio.sleep(min(_FIRST_SECONDS * self._count, _LONGEST_SECONDS))
        finally:
            self._waiting -= 1
