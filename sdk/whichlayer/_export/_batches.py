"""Hands finished spans to a destination in batches, off the caller's thread."""

import logging
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread

from opentelemetry.sdk.trace import ReadableSpan

from whichlayer._content import Privacy
from whichlayer._export._encoding import encode
from whichlayer._export._foreign import copied

BATCH = 512
MAX_WAITING = 200_000
INTERVAL_SECONDS = 2.0
WORKER_PROCESS_WAIT_SECONDS = 5.0

Destination = Callable[[bytes], None]
"""Takes a serialised OTLP request, and raises if it could not deliver it."""


class Batches:
    def __init__(self, destination: Destination) -> None:
        self.destination = destination
        self.restart()

    def restart(self) -> None:
        """Begin with nothing waiting, as a forked child must: what waits is its parent's."""
        self._waiting: deque[tuple[ReadableSpan, Privacy | None]] = deque()
        # Unlike an Event, this can be signalled from within the garbage collector.
        self._signals: SimpleQueue[Event | None] = SimpleQueue()
        self._lost = 0
        self._lost_by_last_flush = 0
        self._unstarted = [Thread(target=self._work, name="whichlayer-export", daemon=True)]

    def add(self, span: ReadableSpan, *, scrub: Privacy | None = None, last: bool = False) -> None:
        """Queue a span. `scrub` is for one that was not redacted as it was written."""
        waiting = len(self._waiting)
        if waiting >= MAX_WAITING:
            self._lose(1, f"{MAX_WAITING:,} were already waiting")
            return
        self._waiting.append((span, scrub))
        if self._unstarted:
            # Another thread may have got there first.
            with suppress(IndexError):
                self._unstarted.pop().start()
        if waiting == BATCH:
            self._signals.put(None)
        if last and _in_worker_process():
            self._wait(WORKER_PROCESS_WAIT_SECONDS)

    def flush(self, timeout: float) -> bool:
        """Whether every span since the last flush was delivered."""
        emptied = self._wait(timeout)
        lost, self._lost_by_last_flush = self._lost - self._lost_by_last_flush, self._lost
        if lost:
            logging.getLogger("whichlayer").warning("whichlayer: %d spans were lost", lost)
        return emptied and not lost

    def _wait(self, timeout: float) -> bool:
        if self._unstarted:
            return True
        emptied = Event()
        self._signals.put(emptied)
        return emptied.wait(timeout)

    def _work(self) -> None:
        while True:
            emptied = None
            with suppress(Empty):
                emptied = self._signals.get(timeout=INTERVAL_SECONDS)
            # Only what waits now, or steady traffic would keep a flush from returning.
            for left in range(len(self._waiting), 0, -BATCH):
                self._deliver([self._waiting.popleft() for _ in range(min(left, BATCH))])
            if emptied is not None:
                emptied.set()

    def _deliver(self, batch: list[tuple[ReadableSpan, Privacy | None]]) -> None:
        try:
            self.destination(
                encode([copied(span, scrub) if scrub else span for span, scrub in batch])
            )
        except Exception as error:
            self._lose(len(batch), f"{type(error).__name__}: {error}")

    def _lose(self, count: int, why: str) -> None:
        if self._lost == self._lost_by_last_flush:
            logging.getLogger("whichlayer").warning("whichlayer: spans are being lost: %s", why)
        self._lost += count


def _in_worker_process() -> bool:
    """A multiprocessing worker runs no exit handlers, so it cannot leave spans waiting."""
    module = sys.modules.get("multiprocessing")
    return module is not None and module.parent_process() is not None
