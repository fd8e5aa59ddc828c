"""Takes encoded spans to a collector on a thread of its own, and keeps them while it is away.

OpenTelemetry's exporter drops a batch after a few tries, and needs requests and protobuf.
"""

import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from random import SystemRandom
from threading import RLock, Thread

from whichlayer._export.client import CredentialsRefusedError, OtlpClient, UndeliveredError
from whichlayer._export.encoded import EncodedSpans, Losses, log, spans_are
from whichlayer._export.endpoint import OtlpEndpoint
from whichlayer._export.outbox import Outbox
from whichlayer._otel_internals import suppress_instrumentation

MAX_MEMORY_BYTES = 32 * 2**20
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30.0
LOOK_SECONDS = 2.0
"""How often to look for files, which other processes write too."""
_TURN_SECONDS = 0.1

Waiter = SimpleQueue[bool]


class Sender:
    def __init__(self, endpoint: OtlpEndpoint, outbox: Outbox, losses: Losses) -> None:
        self._endpoint = endpoint
        self._client = OtlpClient(endpoint)
        self._outbox = outbox
        self._losses = losses
        self._lock = RLock()
        self._held: deque[EncodedSpans] = deque()
        """In memory. The first stays here while it is being sent."""
        self._held_bytes = 0
        self._signals: SimpleQueue[Waiter | None] = SimpleQueue()
        self._trouble: str | None = None
        self._told = False
        self._closed = False
        self._unstarted = [Thread(target=self._work, name="whichlayer-send", daemon=True)]

    def start(self) -> None:
        # Another thread may have got there first, and none can start once Python is exiting.
        with suppress(IndexError, RuntimeError):
            self._unstarted.pop().start()

    def put(self, batch: EncodedSpans, *, durable: bool) -> None:
        """Never waits for the network. A `durable` batch goes by way of a file."""
        self.start()
        with self._lock:
            full = self._closed or self._held_bytes + len(batch.request) > MAX_MEMORY_BYTES
            if durable or full or self._trouble:
                try:
                    self._outbox.put(batch)
                    return
                except OSError as error:
                    if full:
                        self._losses.add(batch.spans, str(error))
                        return
            self._held.append(batch)
            self._held_bytes += len(batch.request)
        self._signals.put(None)

    def wait(self, deadline: float) -> bool:
        """Try now, and say whether all that waited has reached the collector."""
        if not self._held and not self._outbox.files():
            return True
        self.start()
        waiter = Waiter()
        self._signals.put(waiter)
        try:
            return waiter.get(timeout=max(deadline - time.monotonic(), 0))
        except Empty:
            return False

    def close(self) -> None:
        """Leave in files what has not arrived, and all that comes later."""
        self._closed = True
        self._signals.put(None)
        why = self._trouble or "it did not answer in time"
        with self._lock:
            if error := self.move_to_files():
                lost = sum(batch.spans for batch in self._held)
                self._losses.add(lost, f"{self._endpoint} did not take them ({why}), and {error}")
                self._held.clear()
        if not self._told and (waiting := self._outbox.spans()) and self._trouble:
            self._tell(waiting)

    def _work(self) -> None:
        suppress_instrumentation()
        waiters: list[Waiter] = []
        pause, due, asked_to_pause = FIRST_PAUSE_SECONDS, 0.0, False
        while not self._closed:
            with suppress(Empty):
                signal = self._signals.get(timeout=max(due - time.monotonic(), 0))
                waiters += [signal] if signal else []
                # A flush cuts our own pause short, but not one that the collector asked for.
                resting = asked_to_pause or (self._trouble and not waiters)
                if self._closed or (resting and time.monotonic() < due):
                    continue
            try:
                done = self._send_all()
            except Exception as error:
                retry_after = error.retry_after if isinstance(error, UndeliveredError) else None
                asked_to_pause = retry_after is not None
                self._failed(str(error), quietly=asked_to_pause)
                due = time.monotonic() + (retry_after or pause * SystemRandom().uniform(0.5, 1))
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
                # A waiter sits out a pause that was asked for, and one passing fault.
                if asked_to_pause or pause <= 2 * FIRST_PAUSE_SECONDS:
                    due = due if asked_to_pause or not waiters else 0.0
                    continue
                done = False
            else:
                self._trouble, self._told = None, False
                pause, asked_to_pause = FIRST_PAUSE_SECONDS, False
                due = time.monotonic() + (LOOK_SECONDS if done else _TURN_SECONDS)
                if not done:
                    continue
            while waiters:
                waiters.pop().put(done)

    def _send_all(self) -> bool:
        """Send what waits now. False if another process is sending the files."""
        for _ in range(len(self._held)):
            with self._lock:
                if not self._held:
                    break
                batch = self._held[0]
            self._send(batch)
            with self._lock:
                if self._held and self._held[0] is batch:
                    self._held_bytes -= len(self._held.popleft().request)
        if not (files := self._outbox.files()):
            return True
        with self._outbox.turn() as ours:
            if ours:
                self._send_files(deque(files))
            return ours

    def _send_files(self, files: deque[Path]) -> None:
        """Small files travel together."""
        while files and not self._closed:
            batches: dict[Path, EncodedSpans] = {}
            size = 0
            while files and size < self._client.max_bytes // 8:
                file = files.popleft()
                if batch := self._outbox.read(file, self._losses):
                    batches[file] = batch
                    size += len(batch.request)
            if batches:
                requests, counts = zip(*batches.values(), strict=True)
                self._send(EncodedSpans(b"".join(requests), sum(counts)))
            for file in batches:
                self._outbox.remove(file)

    def _send(self, batch: EncodedSpans) -> None:
        try:
            refusals = self._client.send(batch)
        except CredentialsRefusedError:
            self._outbox.account.note_refused()
            raise
        self._outbox.account.note_accepted()
        for count, why in refusals:
            self._losses.add(count, why)

    def _failed(self, why: str, *, quietly: bool) -> None:
        again, self._trouble = self._trouble is not None, why
        self.move_to_files()
        if again and not quietly and not self._told and (waiting := self._outbox.spans()):
            self._tell(waiting)

    def _tell(self, waiting: int) -> None:
        self._told = True
        log.warning(
            "whichlayer: %s is not taking spans (%s). %s waiting in %s, to be sent later",
            *(self._endpoint, self._trouble, spans_are(waiting), self._outbox.folder),
        )

    def move_to_files(self) -> OSError | None:
        """Move what is in memory to files, as far as they take it."""
        with self._lock:
            while self._held:
                try:
                    self._outbox.put(self._held[0])
                except OSError as error:
                    return error
                self._held_bytes -= len(self._held.popleft().request)
                self._trouble = self._trouble or "it did not answer in time"
        return None
