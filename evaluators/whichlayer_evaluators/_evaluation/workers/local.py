"""Sharing work between this process and others on this machine, where that is quicker.

The others come from loky, which needs no `__main__` guard and does not fork this process's threads.
"""

import logging
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, Self

from whichlayer_evaluators._evaluation.workers.jobs import Job, R, S, T
from whichlayer_evaluators._evaluation.workers.local_worker import (
    do_share,
    packed,
    url_of,
)
from whichlayer_evaluators._model import InputError, shortened

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

# A worker takes about 2 seconds of CPU to start, so it is started for twice that much work.
_SECONDS_OF_WORK_FOR_A_WORKER = 4
_SECONDS_TO_MEASURE = 0.3
_SECONDS_A_SHARE = 0.5
_FIRST_SHARE = 10
# One is being done while the next waits.
_SHARES_A_WORKER = 2

_log = logging.getLogger("whichlayer")


class LocalWorkers:
    """A context manager. This process works too, and does whatever another could not.

    `processes` counts this one. With None, others start once the work is seen to be long enough.
    """

    def __init__(self, store: "Store", processes: int | None = None) -> None:
        if processes is not None and processes < 1:
            raise InputError(f"processes is {processes}, and should be 1 or more.")
        self._store, self._store_url, self._processes = store, url_of(store), processes
        self._shares_work = processes != 1 and self._store_url is not None
        self._workers: list[_Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for worker in self._workers:
            worker.end()

    def stop_sharing(self) -> None:
        """Do all further shares in this process."""
        self._shares_work = False

    def call(self, job: Job[S, R], argument: S) -> R:
        return job(self._store)(argument)

    def spread(
        self,
        job: Job[Sequence[T], R],
        items: Iterable[T],
        *,
        count: int,
        largest_share: int,
        here: Callable[[Sequence[T]], R] | None = None,
    ) -> Generator[R, None, None]:
        rest, pace = iter(items), _Pace(here or job(self._store))
        packed_job = cache(partial(packed, job))
        flying: deque[tuple[Sequence[T], Future[Any]]] = deque()
        while share := list(islice(rest, pace.share_size(largest_share))):
            if future := self._send(packed_job, share, pace.seconds_for(count)):
                flying.append((share, future))
            else:
                flying.append(((), future := Future()))
                future.set_result([pace.do(share)])
            count -= len(share)
            while flying and flying[0][1].done():
                yield self._result(*flying.popleft(), pace)
        while flying:
            yield self._result(*flying.popleft(), pace)

    def _send(
        self, packed_job: Callable[[], bytes], share: object, seconds_left: float
    ) -> "Future[Any] | None":
        """None where this process is to do the share."""
        if not self._shares_work:
            return None
        try:
            while len(self._workers) < self._workers_for(seconds_left):
                packed_job()  # A job that cannot be copied needs no worker.
                self._workers.append(_Worker(self._store_url or ""))
            worker = min(self._workers, key=_Worker.load, default=None)
            if worker is not None and worker.load() < _SHARES_A_WORKER:
                return worker.send(packed_job(), share)
        except Exception as error:
            self._give_up(error)
        return None

    def _workers_for(self, seconds: float) -> int:
        if self._processes is not None:
            return self._processes - 1
        gaining = int(seconds / _SECONDS_OF_WORK_FOR_A_WORKER)
        return gaining and min(gaining, _cores() - 1)

    def _result(self, share: Sequence[T], future: "Future[Any]", pace: "_Pace[T, R]") -> R:
        try:
            results: list[R] = future.result()
        except Exception as error:
            # If the fault is not the worker's, this raises it as one process would have.
            result = pace.do(share)
            self._give_up(error)
            return result
        return results[0] if results else pace.do(share)

    def _give_up(self, error: Exception) -> None:
        if self._shares_work:
            self.stop_sharing()
            why = shortened(f"{type(error).__name__}: {error}", 200)
            _log.warning("warning: scoring goes on in one process, as others cannot help: %s", why)


class _Worker:
    """One process. A job may hold a whole golden set, so it is sent only with its first share."""

    def __init__(self, store_url: str) -> None:
        import loky  # type: ignore[import-untyped]

        self._store_url = store_url
        self._job: bytes | None = None
        self._sent: list[Future[Any]] = []
        self._executor = loky.ProcessPoolExecutor(
            1,
            # Ctrl-C reaches every process of the terminal, and this one ends the others.
            initializer=signal.signal,
            initargs=(signal.SIGINT, signal.SIG_IGN),
            # So that a file in the user's folder does not stand in for a library.
            env={"PYTHONSAFEPATH": "1"},
        )

    def load(self) -> int:
        return sum(not future.done() for future in self._sent)

    def send(self, job: bytes, share: object) -> "Future[Any]":
        # loky replaces a process whose memory has grown much, and the new one lacks the job.
        is_new = any(future.done() and future.result() == [] for future in self._sent)
        unknown, self._job = job if is_new or job is not self._job else None, job
        future: Future[Any] = self._executor.submit(
            do_share, os.getpid(), self._store_url, unknown, share
        )
        self._sent = [*(each for each in self._sent if not each.done()), future]
        return future

    def end(self) -> None:
        """A share that is cut off saves nothing, since it is saved in one transaction."""
        self._executor.shutdown(kill_workers=self.load() > 0)


@cache
def _cores() -> int:
    """Those that this process may use, in a container too."""
    import loky

    return int(loky.cpu_count())


class _Pace(Generic[T, R]):
    """Does shares in this process, and times them.

    It counts CPU time. Checks that mostly wait for a server would gain only by loading it more.
    """

    def __init__(self, work: Callable[[Sequence[T]], R]) -> None:
        self._work = work
        self._is_warm = False
        self._items, self._seconds = 0, 0.0

    def do(self, share: Sequence[T]) -> R:
        began = time.thread_time()
        result = self._work(share)
        # The first share also loads libraries.
        if self._is_warm:
            self._items += len(share)
            self._seconds += time.thread_time() - began
        self._is_warm = True
        return result

    def share_size(self, most: int) -> int:
        if not self._seconds:
            return _FIRST_SHARE
        return max(1, min(most, int(_SECONDS_A_SHARE * self._items / self._seconds)))

    def seconds_for(self, items: int) -> float:
        """0 until it is known."""
        return 0 if self._seconds <= _SECONDS_TO_MEASURE else items * self._seconds / self._items
