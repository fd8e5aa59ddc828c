"""Keeping summaries up to date with the time that the writing of spans leaves over."""

import threading
import time
from collections.abc import Callable

from whichlayer_collector._receiver.log import LimitedLog
from whichlayer_collector._receiver.turn import TrimmingLock
from whichlayer_collector._store import Store, StoreError

_TRACES_A_STEP = 32
_SECONDS_BETWEEN_ROUNDS = 1.0
_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_FOR_A_FIRST_LOOK = 0.02
# The writer counts as busy above this share of the time.
_BUSY = 0.3
# While it is, summaries take one part in this many, so that they never stop altogether.
_PARTS = 100


class Summariser:
    def __init__(self, store: Store, busy_seconds: Callable[[], float], turn: TrimmingLock) -> None:
        self._turn = turn
        self._store = store
        self._busy_seconds = busy_seconds
        self._last_look = time.monotonic(), busy_seconds()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="whichlayer-summaries", daemon=True)
        self._thread.start()

    def close(self, seconds: float) -> None:
        """What is left stays marked in the store, for whoever reads summaries next."""
        self._closed.set()
        self._thread.join(seconds)

    def _run(self) -> None:
        warnings = LimitedLog()
        while not self._closed.wait(_SECONDS_BETWEEN_ROUNDS):
            try:
                self._round()
            except Exception as error:
                foreseen = isinstance(error, StoreError)
                warnings.warn(foreseen, f"summaries are behind: {error}", traceback=not foreseen)

    def _round(self) -> None:
        # A fresh look, since a burst that has just begun is a small share of the last second.
        self._writer_was_busy()
        self._closed.wait(_SECONDS_FOR_A_FIRST_LOOK)
        self._give_way(_SECONDS_BETWEEN_ROUNDS)
        steps = self._store.summaries.refresh_in_steps(_TRACES_A_STEP)
        has_written = False
        while not self._closed.is_set():
            began = time.thread_time()
            with self._turn:
                if next(steps, None) is None:
                    break
            has_written = True
            self._give_way((time.thread_time() - began) * _PARTS)
        if has_written:
            self._store.checkpoint()

    def _give_way(self, longest: float) -> None:
        deadline = time.monotonic() + longest
        while self._writer_was_busy() and time.monotonic() < deadline:
            if self._closed.wait(_SECONDS_BETWEEN_LOOKS):
                return

    def _writer_was_busy(self) -> bool:
        then, busy_then = self._last_look
        self._last_look = now, busy_now = time.monotonic(), self._busy_seconds()
        return busy_now - busy_then > _BUSY * (now - then)
