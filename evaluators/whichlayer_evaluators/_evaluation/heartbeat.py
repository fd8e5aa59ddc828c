"""Saying in the store that this process is making a run, and hearing a request to stop."""

import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._runs import Run, RunProcess, live_process

if TYPE_CHECKING:
    from whichlayer_collector._store import RunRecord

_SECONDS_APART = 2.0


class Heartbeat:
    """While it is entered, the run is running, and no other process can take it up."""

    def __init__(self, run: Run, interrupt: Callable[[], object] | None) -> None:
        self._run, self._interrupt = run, interrupt
        self._claim = secrets.token_hex(8)
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="whichlayer-heartbeat", daemon=True)
        self.must_stop = False
        """Set when a stop was asked for, and there is no `interrupt` or it had no effect."""

    def __enter__(self) -> Self:
        self._change(self._claimed)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        from whichlayer_collector._store import StoreError

        self._ended.set()
        self._thread.join()
        # A record that is left behind lapses by itself.
        with suppress(StoreError):
            self._change(lambda now: None if self._is_ours(now) else now.process)

    def _beat(self) -> None:
        from whichlayer_collector._store import StoreError

        while not self._ended.wait(_SECONDS_APART):
            with suppress(StoreError):
                now = self._change(self._renewed)
                # After a long pause, such as a laptop's sleep, another may have resumed the run.
                if not self._is_ours(now) or (now.process or {})["stopping"]:
                    self._stop()

    def _stop(self) -> None:
        interrupt, self._interrupt = self._interrupt, None
        if interrupt is None:
            self.must_stop = True
        elif not self._ended.is_set():
            interrupt()

    def _change(self, change: "Callable[[RunRecord], Mapping[str, object] | None]") -> "RunRecord":
        return self._run._store.runs.change_process(self._run.id, change)

    def _claimed(self, now: "RunRecord") -> Mapping[str, object]:
        if now.finished_at is not None or live_process(now) is not None:
            raise InputError(f"another process has just taken up run '{now.name}'.")
        return RunProcess.here(self._claim).model_dump()

    def _renewed(self, now: "RunRecord") -> Mapping[str, object] | None:
        if now.process is None or not self._is_ours(now):
            return now.process
        return RunProcess.here(self._claim).model_dump() | {"stopping": now.process["stopping"]}

    def _is_ours(self, now: "RunRecord") -> bool:
        return now.process is not None and now.process["claim"] == self._claim
