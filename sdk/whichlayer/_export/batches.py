"""Encodes finished spans in batches, off the caller's thread, and hands them to a destination."""

import sys
import time
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import RLock, Thread
from typing import NamedTuple, Protocol

from opentelemetry.sdk.trace import ReadableSpan

from whichlayer._content import OPEN, Masker, Privacy
from whichlayer._export.encoded import EncodedSpans, Losses
from whichlayer._export.encoding import encode
from whichlayer._export.foreign import copied
from whichlayer._tracing import LightSpan

BATCH = 512
MAX_WAITING = 200_000
INTERVAL_SECONDS = 1.0
EXIT_NETWORK_SECONDS = 3.0
EXIT_DISK_SECONDS = 20.0


class Destination(Protocol):
    def put(self, batch: EncodedSpans, *, durable: bool) -> None: ...
    def wait(self, deadline: float) -> bool: ...
    def move_to_files(self) -> object: ...
    def close(self) -> None: ...


class Unredacted(NamedTuple):
    """A span that another library wrote, or may have written on."""

    span: ReadableSpan | LightSpan
    privacy: Privacy
    masker: Masker | None
    ours: Collection[str] = ()
    """The attributes that we wrote, which are redacted already."""


Finished = ReadableSpan | LightSpan | Unredacted


class Batches:
    def __init__(self, make_destination: Callable[[Losses], Destination]) -> None:
        self._make_destination = make_destination
        self.restart(forked=False)

    def restart(self, *, forked: bool = True) -> None:
        """Begin with nothing waiting, as a forked child must: what waits is its parent's."""
        self._losses = Losses()
        self.destination = self._make_destination(self._losses)
        self._waiting: deque[Finished] = deque()
        # Unlike an Event, this can be signalled from within the garbage collector.
        self._signals: SimpleQueue[None] = SimpleQueue()
        self._encoding = RLock()
        self._closed = False
        self._last_chance = 0.0
        """After SIGTERM, how many more seconds calls may wait for the collector."""
        # A worker may be ended with no exit handler run, so it leaves nothing in memory.
        self._durable = forked or _in_worker_process()
        self._unstarted = [Thread(target=self._work, name="whichlayer-export", daemon=True)]

    def add(self, span: Finished, last: bool = False) -> None:
        """Queue a span. `last` says that it is the outermost of its trace."""
        waiting = len(self._waiting)
        if waiting >= MAX_WAITING:
            self._losses.add(1, f"{MAX_WAITING:,} were already waiting")
            return
        self._waiting.append(span)
        if self._unstarted:
            self._start()
        if self._closed or (last and self._durable):
            self._drain(time.monotonic() + EXIT_NETWORK_SECONDS)
            if self._last_chance > 0:
                self._deliver()
        elif waiting == BATCH:
            self._signals.put(None)

    def add_unredacted(
        self,
        span: ReadableSpan | LightSpan,
        privacy: Privacy,
        masker: Masker | None,
        ours: Collection[str] = (),
        last: bool = False,
    ) -> None:
        self.add(Unredacted(span, privacy, masker, ours), last)

    def flush(self, deadline: float) -> bool:
        """Whether every span since the last flush was delivered."""
        delivered = self._drain(deadline) and self.destination.wait(deadline)
        return not self._losses.settle() and delivered

    def keep_nothing_in_memory(self) -> None:
        """From now on, write each trace to a file as it ends."""
        self._durable = True

    def save(self) -> None:
        """The process may end at any moment from now, and may first finish its requests."""
        self.keep_nothing_in_memory()
        self._drain(time.monotonic() + EXIT_DISK_SECONDS)
        self._last_chance = EXIT_NETWORK_SECONDS
        self._deliver()
        self.destination.move_to_files()

    def _deliver(self) -> None:
        began = time.monotonic()
        arrived = self.destination.wait(began + self._last_chance)
        self._last_chance = self._last_chance - (time.monotonic() - began) if arrived else 0

    def close(self, began: float | None = None) -> None:
        """At exit: give the collector a moment, and leave the rest in files."""
        if self._closed:
            return
        self._closed = True
        self._signals.put(None)
        began = began or time.monotonic()
        if not self._drain(time.monotonic() + EXIT_DISK_SECONDS) and (left := len(self._waiting)):
            self._waiting.clear()
            self._losses.add(left, "the process exited before they could be written")
        self.destination.wait(began + EXIT_NETWORK_SECONDS)
        self.destination.close()
        self._losses.settle()

    def _start(self) -> None:
        # Another thread may have got there first, and none can start once Python is exiting.
        with suppress(IndexError, RuntimeError):
            self._unstarted.pop().start()
            if _in_worker_process():
                from multiprocessing.util import Finalize

                self._durable = True
                Finalize(None, self.close, exitpriority=0)

    def _work(self) -> None:
        while not self._closed:
            if len(self._waiting) < BATCH:
                with suppress(Empty):
                    self._signals.get(timeout=INTERVAL_SECONDS)
            with self._encoding:
                self._pass_on_batch()

    def _drain(self, deadline: float) -> bool:
        """Pass on what waits now. No more, or steady traffic would keep this from returning."""
        if not self._encoding.acquire(timeout=min(max(deadline - time.monotonic(), 0), 3600)):
            return False
        try:
            for done in range(0, len(self._waiting), BATCH):
                if done and time.monotonic() > deadline:
                    return False
                self._pass_on_batch()
            return True
        finally:
            self._encoding.release()

    def _pass_on_batch(self) -> None:
        batch = []
        with suppress(IndexError):
            for _ in range(BATCH):
                batch.append(self._waiting.popleft())
        if batch:
            self._pass_on(batch)

    def _pass_on(self, batch: list[Finished]) -> None:
        try:
            self.destination.put(EncodedSpans(_encoded(batch), len(batch)), durable=self._durable)
        except Exception as error:
            if len(batch) == 1:
                self._losses.add(1, f"it could not be encoded ({type(error).__name__})")
            else:
                # One span that cannot be encoded must not take the others with it.
                self._pass_on(batch[: len(batch) // 2])
                self._pass_on(batch[len(batch) // 2 :])


def _encoded(batch: list[Finished]) -> bytes:
    return encode([_redacted(span) if isinstance(span, Unredacted) else span for span in batch])


def _redacted(finished: Unredacted) -> ReadableSpan | LightSpan:
    span, privacy, masker, ours = finished
    return span if _is_all_ours(finished) else copied(_readable(span), privacy, masker, ours=ours)


def _is_all_ours(finished: Unredacted) -> bool:
    span, privacy, masker, ours = finished
    return (
        not isinstance(span, LightSpan)
        and len(span.attributes or ()) == len(ours) > 0
        and not (span.events or span.links or span.status.description or span.dropped_attributes)
        and privacy == OPEN
        and (masker is None or masker.secrets(span.name) == span.name)
    )


def _readable(span: ReadableSpan | LightSpan) -> ReadableSpan:
    return span.readable() if isinstance(span, LightSpan) else span


def _in_worker_process() -> bool:
    module = sys.modules.get("multiprocessing")
    return module is not None and module.parent_process() is not None
