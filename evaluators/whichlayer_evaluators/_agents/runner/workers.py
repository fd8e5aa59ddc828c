"""Threads that can be told to stop, and that never keep the process alive.

The standard ThreadPoolExecutor offers neither: Python waits for its threads at exit.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import ParamSpec, Protocol, TypeVar

from whichlayer_evaluators._agents.runner.agent_call import current_call
from whichlayer_evaluators._agents.runner.stopping import Stop, raise_stop_in

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Job = Callable[[], None]


class Owner(Protocol):
    @property
    def cut_off(self) -> bool:
        """Whatever runs for it must be stopped."""


class AgentThreads:
    """Threads are reused, for agents that keep a client per thread. A stopped one is not."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[tuple[threading.Thread, SimpleQueue[_Job | None]]] = []
        self._busy: dict[threading.Thread, Owner | None] = {}
        self._stopped: set[threading.Thread] = set()
        self._closed = False

    def run(self, job: _Job, owner: Owner | None) -> None:
        with self._lock:
            thread, inbox = self._idle.pop() if self._idle else self._new_thread()
            self._busy[thread] = owner
            inbox.put(job)

    def stop_those_cut_off(self) -> None:
        with self._lock:
            for thread in [thread for thread in self._stopped if not thread.is_alive()]:
                self._stopped.remove(thread)
                self._busy.pop(thread, None)
            overdue = [thread for thread, owner in self._busy.items() if owner and owner.cut_off]
            for thread in overdue:
                self._stopped.add(thread)
                raise_stop_in(thread.ident or 0)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop()[1].put(None)

    def _new_thread(self) -> tuple[threading.Thread, SimpleQueue[_Job | None]]:
        inbox: SimpleQueue[_Job | None] = SimpleQueue()
        thread = threading.Thread(
            target=self._serve, args=(inbox,), name="whichlayer-trial", daemon=True
        )
        thread.start()
        return thread, inbox

    def _serve(self, inbox: SimpleQueue[_Job | None]) -> None:
        me = threading.current_thread()
        with suppress(Stop):
            while job := inbox.get():
                job()
                with self._lock:
                    del self._busy[me]
                    if self._closed or me in self._stopped:
                        return
                    self._idle.append((me, inbox))


class LoopExecutor(ThreadPoolExecutor):
    """Puts an async agent's `to_thread` calls on the workers. asyncio insists on the base class."""

    def __init__(self, workers: AgentThreads) -> None:
        super().__init__()
        self._workers = workers

    def submit(self, fn: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> Future[_T]:
        future: Future[_T] = Future()

        def job() -> None:
            if not future.set_running_or_notify_cancel():
                return
            try:
                future.set_result(fn(*args, **kwargs))
            except BaseException as error:
                if not future.done():
                    future.set_exception(error)

        self._workers.run(job, current_call.get())
        return future
