"""Group commit: one thread stores, in one transaction, all that arrived during the last one."""

import asyncio
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from whichlayer_collector._otlp import Split
from whichlayer_collector._receiver.body import Body
from whichlayer_collector._receiver.log import LimitedLog
from whichlayer_collector._receiver.metrics import Metrics
from whichlayer_collector._receiver.replies import Refusal
from whichlayer_collector._receiver.turn import TrimmingLock
from whichlayer_collector._store import Store, StoreError

# Half of an exporter's usual ten seconds, which leaves it time to try again.
_SECONDS_IN_QUEUE = 5
# Bodies wait as they came and are unpacked only here, so this bounds the memory of parsing.
_GROUP_BYTES = 8 * 2**20


@dataclass(slots=True, eq=False)
class _Job:
    body: Body
    done: asyncio.Future[int | Refusal]
    split: Split | None = None

    def finish(self, outcome: int | Refusal) -> None:
        self.split = None
        # At shutdown the loop may be gone, and with it whoever waited.
        with suppress(RuntimeError):
            self.done.get_loop().call_soon_threadsafe(self.settle, outcome)

    def settle(self, outcome: int | Refusal) -> None:
        if not self.done.done():
            self.done.set_result(outcome)


class Writer:
    def __init__(self, store: Store, metrics: Metrics, turn: TrimmingLock) -> None:
        self._turn = turn
        self._store = store
        self._metrics = metrics
        self._warnings = LimitedLog()
        self._queue: deque[_Job] = deque()
        self._changed = threading.Condition()
        self._closed = False
        self._worked: tuple[float, float | None] = 0.0, None
        self._thread = threading.Thread(target=self._run, name="whichlayer-writer", daemon=True)
        self._thread.start()

    async def write(self, body: Body) -> int:
        """Returns after the commit, with the number of records that were rejected."""
        loop = asyncio.get_running_loop()
        job = _Job(body, loop.create_future())
        timer = loop.call_later(_SECONDS_IN_QUEUE, self._withdraw, job)
        with self._changed:
            self._queue.append(job)
            self._changed.notify()
        try:
            outcome = await job.done
        finally:
            timer.cancel()
        if isinstance(outcome, Refusal):
            raise outcome
        return outcome

    def busy_seconds(self) -> float:
        """All the time so far in which there was something to write."""
        total, since = self._worked
        return total if since is None else total + time.monotonic() - since

    def close(self, seconds: float) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join(seconds)

    def _withdraw(self, job: _Job) -> None:
        """A job that has begun is left to end, or a very large request could never succeed."""
        with self._changed:
            if job in self._queue:
                self._queue.remove(job)
                job.settle(Refusal(503, "the store is not keeping up. Try again."))

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._closed)
                if self._closed:
                    return
            self._worked = self.busy_seconds(), time.monotonic()
            with self._turn:
                self._write_group()
            self._worked = self.busy_seconds(), None

    def _write_group(self) -> None:
        group: list[_Job] = []
        weight = 0
        # Only those here now: a stream of small requests must not keep the first one waiting.
        for _ in range(len(self._queue)):
            with self._changed:
                if weight >= _GROUP_BYTES or not self._queue:
                    break
                job = self._queue.popleft()
            try:
                data = job.body.unpack()
                if weight + len(data) > _GROUP_BYTES:
                    # A large request is parsed with no other in memory.
                    self._commit(group)
                    group, weight = [], 0
                job.split, more = job.body.parse(data)
            except Refusal as refusal:
                # A copy, since the original's traceback holds all that was unpacked.
                job.finish(Refusal(refusal.status, str(refusal)))
            except Exception:
                self._fail(job)
            else:
                group.append(job)
                weight += more
            data = b""
        self._commit(group)

    def _commit(self, group: list[_Job]) -> None:
        if not group:
            return
        try:
            added = self._store.add_splits([job.split for job in group if job.split])
        except StoreError as error:
            self._warnings.warn("store", str(error))
            for job in group:
                job.finish(Refusal(503, "the store cannot be written just now. Try again."))
            return
        except Exception:
            if len(group) == 1:
                self._fail(group[0])
            else:
                # One request's fault must not cost the others their spans.
                for job in group:
                    self._commit([job])
            return
        self._metrics.count_commit(added)
        for job in group:
            job.finish(job.split.invalid if job.split else 0)

    def _fail(self, job: _Job) -> None:
        """Not a 500, on which the exporter would drop spans that may be sound."""
        self._warnings.warn("fault", "could not store a request", traceback=True)
        job.finish(Refusal(503, "the collector failed on this request. Its log has the cause."))
