"""Encoded spans on their way out, and the count of those that will never arrive."""

import logging
from threading import RLock
from typing import NamedTuple

log = logging.getLogger("whichlayer")


class EncodedSpans(NamedTuple):
    request: bytes
    """A serialised OTLP request. Several, joined end to end, are one too."""
    spans: int


class Losses:
    """Logs the first loss as it happens, and the total when asked."""

    def __init__(self) -> None:
        self._lock = RLock()
        self._count = 0
        self._logged = 0

    def add(self, count: int, why: str) -> None:
        with self._lock:
            self._count += count
            # Once for each tenfold rise, so that a long outage neither floods the log nor hides.
            if self._count < 10 * self._logged:
                return
            self._logged = self._count
        log.warning("whichlayer: %s lost: %s", spans_are(self._count), why)

    def settle(self) -> int:
        """The number lost since this was last called."""
        with self._lock:
            count, logged = self._count, self._logged
            self._count = self._logged = 0
        if count > logged:
            log.warning("whichlayer: %s lost in all", spans_are(count))
        return count


def spans_are(count: int) -> str:
    return "1 span is" if count == 1 else f"{count:,} spans are"
