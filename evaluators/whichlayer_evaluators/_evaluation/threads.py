"""Scoring several trials at once, while each waits for a judge."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


class ScoringThreads:
    """Holds no queue, so a slow judge holds the agent back and little is ever unsaved."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._threads = ThreadPoolExecutor(width, thread_name_prefix="whichlayer-scoring")
        self._changed = threading.Condition()
        self._running = 0
        self._failure: BaseException | None = None

    def start(self, work: Callable[[], None]) -> None:
        """Wait for a free thread. Raises what any earlier work raised."""
        self._wait_for_at_most(self._width - 1)
        with self._changed:
            self._running += 1
        self._threads.submit(self._do, work)

    def wait(self) -> None:
        self._wait_for_at_most(0)

    def close(self) -> None:
        self._threads.shutdown()

    def _wait_for_at_most(self, count: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._failure is not None or self._running <= count)
            if self._failure is not None:
                raise self._failure

    def _do(self, work: Callable[[], None]) -> None:
        failure = None
        try:
            work()
        except BaseException as error:
            failure = error
        with self._changed:
            self._running -= 1
            self._failure = self._failure or failure
            self._changed.notify_all()
