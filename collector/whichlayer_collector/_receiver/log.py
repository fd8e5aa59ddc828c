"""Warnings that a flood of requests cannot turn into a flood of lines."""

import logging
import time
from collections.abc import Hashable

log = logging.getLogger("whichlayer.collector")

_SECONDS_BETWEEN = 10


class LimitedLog:
    """At most one line of each kind in ten seconds. The metrics have the full counts."""

    def __init__(self) -> None:
        self._silent_until: dict[Hashable, float] = {}

    def warn(self, kind: Hashable, message: str, *, traceback: bool = False) -> None:
        now = time.monotonic()
        if now >= self._silent_until.get(kind, now):
            self._silent_until[kind] = now + _SECONDS_BETWEEN
            log.warning("%s", message, exc_info=traceback)
