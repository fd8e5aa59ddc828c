"""The thread that keeps each trial to its time limit, and stops what is left running."""

import threading
import time

from whichlayer_evaluators._agents.runner.agent_call import AgentCall
from whichlayer_evaluators._agents.runner.loop import Blockage, SharedLoop
from whichlayer_evaluators._agents.runner.main_thread import MainThread
from whichlayer_evaluators._agents.runner.workers import AgentThreads

_TICK_SECONDS = 0.02
# Time for an agent's own clean-up before it is told to stop once more.
_REPEAT_SECONDS = 0.5


class Watchdog:
    """A trial is not charged for time in which another blocked the shared loop.

    If the other is then stopped, the trials that waited are discarded, to be made again: their
    own timeouts and budgets have been running. With `may_repeat` false they go on instead.
    """

    def __init__(
        self,
        timeout: float,
        workers: AgentThreads,
        main: MainThread,
        loop: SharedLoop,
        may_repeat: bool,
    ) -> None:
        self._loop = loop
        self._lost_loops: list[SharedLoop] = []
        self._timeout = timeout
        self._workers = workers
        self._main = main
        self._may_repeat = may_repeat
        self._trials: set[AgentCall] = set()
        self._stop_again_at = 0.0
        self._interrupted: tuple[AgentCall | None, float] | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="whichlayer-watchdog", daemon=True)
        self._thread.start()

    def watch(self, trial: AgentCall) -> None:
        self._trials.add(trial)

    def replace_loop(self, loop: SharedLoop) -> None:
        self._lost_loops.append(self._loop)
        self._loop = loop

    def close(self) -> None:
        """Give what was cut off a moment to stop. What will not is left to its daemon thread."""
        self._closed.set()
        self._thread.join()

    def _watch(self) -> None:
        last = time.monotonic()
        while not self._closed.wait(_TICK_SECONDS):
            now = time.monotonic()
            self._tick(now, now - last)
            last = now
        deadline = last + _REPEAT_SECONDS / 2
        self._workers.stop_those_cut_off()
        while self._loop.cancel_those_cut_off() and time.monotonic() < deadline:
            time.sleep(_TICK_SECONDS)
            blockage = self._loop.blockage()
            if blockage and blockage.owner and blockage.owner.cut_off:
                self._loop.interrupt()

    def _tick(self, now: float, elapsed: float) -> None:
        loop = self._loop
        blockage = loop.blockage()
        if blockage is None:
            self._interrupted = None
        else:
            for trial in loop.waiting():
                if trial is not blockage.owner:
                    trial.clock_start += elapsed
        for trial in self._trials.copy():
            if trial.ended:
                self._trials.remove(trial)
            elif now - trial.clock_start > self._timeout:
                blocking = blockage is not None and blockage.owner is trial
                how = ", while blocking the event loop" if blocking else ""
                trial.cut(f"timed out after {self._timeout:g} s{how}")
                self._stop_again_at = now
        if blockage is not None:
            self._clear(loop, blockage, now)
        for each in (loop, *self._lost_loops):
            if each.lost:
                self._release_stranded(each)
        if now >= self._stop_again_at:
            self._stop_again_at = now + _REPEAT_SECONDS
            self._workers.stop_those_cut_off()
            self._main.stop_if_cut_off()
            loop.cancel_those_cut_off()

    def _clear(self, loop: SharedLoop, blockage: Blockage, now: float) -> None:
        owner = blockage.owner
        if owner is None and loop.is_borrowed:
            return  # The caller's own code, which is not ours to stop.
        if not ((owner and owner.cut_off) or blockage.seconds > self._timeout):
            return
        if self._interrupted is None or self._interrupted[0] is not owner:
            self._interrupted = owner, now
            if self._may_repeat and blockage.seconds > min(1, self._timeout / 4):
                for trial in loop.waiting():
                    trial.cut("another trial blocked the event loop", discard=True)
            loop.interrupt()
        elif now - self._interrupted[1] > max(1, min(self._timeout, 30)):
            loop.lost = True
        elif now >= self._stop_again_at:
            loop.interrupt()

    def _release_stranded(self, loop: SharedLoop) -> None:
        for trial in loop.waiting():
            trial.cut(
                "another trial blocked the event loop for good, and this one was not made again "
                "because writes are allowed",
                discard=self._may_repeat or not loop.has_begun(trial),
            )
