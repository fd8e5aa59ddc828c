"""The one event loop that async trials share, and seeing from outside who is blocking it."""

import asyncio
import gc
import inspect
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass
from typing import Any

from whichlayer_evaluators._agents.runner.agent_call import AgentCall, current_call
from whichlayer_evaluators._agents.runner.calling import await_agent
from whichlayer_evaluators._agents.runner.stopping import raise_stop_in
from whichlayer_evaluators._agents.runner.workers import AgentThreads, LoopExecutor

_CLEAN_UP_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Blockage:
    owner: AgentCall | None
    seconds: float


class SharedLoop:
    """The caller's running loop, or else one in a thread of its own, started on first use."""

    def __init__(self, workers: AgentThreads, borrowed: asyncio.AbstractEventLoop | None) -> None:
        self.is_borrowed = borrowed is not None
        self.lost = False
        """It is stuck in a call that nothing can interrupt."""
        self._workers = workers
        self._loop = borrowed
        self._thread: threading.Thread | None = None
        self._thread_id: int | None = None
        self._lock = threading.Lock()
        self._tasks: dict[AgentCall, asyncio.Task[None] | None] = {}
        self._other_tasks: set[asyncio.Task[None]] = set()
        self._answered = True
        self._holder: object = None
        self._held_since = 0.0
        self._closing = False

    def start(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Run work that belongs to no trial."""
        self.call_soon(lambda: self._other_tasks.add(asyncio.create_task(work())))

    def follow(self, trial: AgentCall, value: object) -> None:
        """Take over a trial whose agent returned an awaitable or an async stream."""

        def begin() -> None:
            if trial.ended:
                del self._tasks[trial]
                if inspect.iscoroutine(value):
                    value.close()
                return
            task = asyncio.create_task(await_agent(trial, value), context=trial.context)
            task.add_done_callback(lambda _: self._forget(trial, value))
            self._tasks[trial] = task

        self._tasks[trial] = None
        self.call_soon(begin)

    def call_soon(self, callback: Callable[[], object]) -> None:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(LoopExecutor(self._workers))
                self._thread = threading.Thread(
                    target=self._serve, args=(self._loop,), name="whichlayer-loop", daemon=True
                )
                self._thread.start()
            # The caller may have closed its loop on the way out.
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._on_loop, callback, context=Context())

    def waiting(self) -> list[AgentCall]:
        """The trials that need this loop to go on."""
        return [trial for trial in self._tasks.copy() if not trial.ended]

    def has_begun(self, trial: AgentCall) -> bool:
        return self._tasks.get(trial) is not None

    def cancel_those_cut_off(self) -> bool:
        """Return whether any is still running."""
        tasks = [task for trial, task in self._tasks.copy().items() if task and trial.cut_off]
        if self._answered:
            for task in tasks:
                self.call_soon(task.cancel)
        return bool(tasks)

    def blockage(self) -> Blockage | None:
        """None if the loop has turned since the last time this was asked."""
        if self._loop is None:
            return None
        now = time.monotonic()
        if self._answered:
            self._answered, self._holder, self._held_since = False, None, now
            self.call_soon(self._answer)
            return None
        task = asyncio.current_task(self._loop)
        if task is not self._holder:
            self._holder, self._held_since = task, now
        return Blockage(_owner(task), now - self._held_since)

    def interrupt(self) -> None:
        """Raise Stop in the code that `blockage` last saw, if it still holds the loop."""
        still = not self._answered and asyncio.current_task(self._loop) is self._holder
        if still and self._thread_id is not None:
            raise_stop_in(self._thread_id)

    def close(self) -> None:
        if self._thread is not None:
            self.start(self._clean_up)
            self._thread.join(0 if self.lost else 2 * _CLEAN_UP_SECONDS)

    def _on_loop(self, callback: Callable[[], object]) -> None:
        self._thread_id = threading.get_ident()
        callback()

    def _answer(self) -> None:
        self._answered = True

    def _forget(self, trial: AgentCall, value: object) -> None:
        del self._tasks[trial]
        if inspect.iscoroutine(value):
            # Cancelled before its first step, it would warn that it was never awaited.
            value.close()

    def _serve(self, loop: asyncio.AbstractEventLoop) -> None:
        asyncio.set_event_loop(loop)
        while not self._closing:
            # SystemExit in a task that the agent made comes out here, and so does loop.stop().
            with suppress(BaseException):
                loop.run_forever()
        loop.close()

    async def _clean_up(self) -> None:
        loop = asyncio.get_running_loop()
        if left := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in left:
                task.cancel()
            # A task that will not end keeps the loop for good: destroyed, it could spin instead.
            await asyncio.gather(*left, return_exceptions=True)
        await loop.shutdown_asyncgens()
        self._closing = True
        loop.stop()


def _owner(task: asyncio.Task[Any] | None) -> AgentCall | None:
    if task is None:
        return None
    # Task.get_context() is new in Python 3.12.
    held = [task.get_context()] if hasattr(task, "get_context") else gc.get_referents(task)
    return next((item.get(current_call) for item in held if isinstance(item, Context)), None)
