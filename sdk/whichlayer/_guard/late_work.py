"""Following a trial's work into threads, pools, event loops and processes, where it may outlive it.

A thread or process belongs to whoever started it. A pool's worker belongs to nobody, and each job
to whoever gave it. A task needs no help, since it inherits its context. Python has no hook that
tells of any of these, so the standard library is patched while such work may be unfinished.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from types import MethodType
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from whichlayer._guard.jobs import Job, unfinished
from whichlayer._guard.patches import patch
from whichlayer._tracing import HOST, ActiveRun, is_guarded, started_by

_MAPS = ("map", "map_async", "starmap", "starmap_async", "imap", "imap_unordered")

_lock = threading.RLock()
_loops: WeakSet[Any] = WeakSet()
"""Those that may hold a trial's task or timer."""
_threads: WeakSet[threading.Thread] = WeakSet()
"""Those that may still be inside a trial."""
_process_pools: WeakSet[Any] = WeakSet()
"""Those whose workers may have been born guarded, and must be told of the host's jobs."""
_scheduled: WeakKeyDictionary[Any, tuple[ActiveRun, Any]] = WeakKeyDictionary()
"""The tasks and timers of trials, each with its run and its loop."""
_this_thread = threading.local()


def has_unfinished_work() -> bool:
    with _lock:
        is_busy = any(t.is_alive() for t in _threads) or any(not x.is_closed() for x in _loops)
    return is_busy or bool(unfinished or _process_pools)


def wait_for_late_work(run: ActiveRun, seconds: float) -> None:
    """For the threads, jobs, tasks and timers of this run's trials, which may yet call a tool."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        # Another thread may change either collection as we read it.
        with suppress(RuntimeError):
            jobs = (job.origin for job in unfinished if isinstance(job, Job))
            waiting = (own for each, (own, loop) in _scheduled.items() if _is_due(each, loop))
            if not any(origin is run for origin in (*jobs, *waiting)):
                return
        time.sleep(0.02)


def _is_due(task_or_timer: Any, loop: Any) -> bool:
    """A timer that has run is no longer referred to."""
    is_over = getattr(task_or_timer, "done", task_or_timer.cancelled)
    return bool(loop.is_running() and not is_over())


def note_threads(threads: Iterable[threading.Thread]) -> None:
    with _lock:
        _threads.update(threads)


def note_running_loop() -> None:
    """For a trial on a loop, such as uvloop's, whose class is not patched."""
    with suppress(RuntimeError, KeyError), _lock:
        _loops.add(sys.modules["asyncio"].get_running_loop())


@contextmanager
def _starting_workers() -> Iterator[None]:
    # The process's id, since a worker that is forked in here never leaves.
    before, _this_thread.starts_workers = getattr(_this_thread, "starts_workers", 0), os.getpid()
    try:
        yield
    finally:
        _this_thread.starts_workers = before


def _is_a_worker() -> bool:
    return getattr(_this_thread, "starts_workers", 0) == os.getpid()


def _carried(function: Any, process_pool: object = None, *, once: bool = True) -> Any:
    if (run := started_by()) is not None and callable(function):
        function = Job(function, run, once)
    if process_pool is not None and is_guarded():
        _process_pools.add(process_pool)
    elif process_pool is not None and process_pool in _process_pools:
        function = Job(function, HOST, once)
    return function


def _start_thread(start: Any, thread: Any) -> Any:
    if (run := started_by()) is not None and not _is_a_worker():
        job = Job(thread.run, run)

        def run_job(thread: Any) -> None:
            try:
                job()
            finally:
                vars(thread).pop("run", None)

        # A method, since other libraries that wrap `run` take it apart as one.
        thread.run = MethodType(run_job, thread)
    return start(thread)


def _start_process(start: Any, process: Any) -> Any:
    if (run := started_by()) is None or _is_a_worker() or "run" in vars(process):
        return start(process)
    process.run = Job(process.run, run)
    try:
        return start(process)
    finally:
        del process.run


def _submit(in_processes: bool, submit: Any, pool: Any, job: Any, /, *args: Any, **kw: Any) -> Any:
    with _starting_workers():
        return submit(pool, _carried(job, pool if in_processes else None), *args, **kw)


def _make_pool(init: Any, pool: Any, /, *args: Any, **kwargs: Any) -> None:
    if is_guarded():
        _process_pools.add(pool)
    with _starting_workers():
        init(pool, *args, **kwargs)


def _give_pool(once: bool, give: Any, pool: Any, /, func: Any, *args: Any, **kwargs: Any) -> Any:
    for name in kwargs.keys() & {"callback", "error_callback"}:
        kwargs[name] = _carried(kwargs[name])
    return give(pool, _carried(func, pool, once=once), *args, **kwargs)


def _add_callback(add: Any, future: Any, /, fn: Any) -> Any:
    return add(future, _carried(fn))


def _run_in_executor(run: Any, loop: Any, /, executor: Any, func: Any, *args: Any) -> Any:
    """The loop's own executor may be of a class that has its own `submit`."""
    with _starting_workers():
        return run(loop, executor, _carried(func) if executor is None else func, *args)


def _schedule(schedule: Any, loop: Any, /, *args: Any, **kwargs: Any) -> Any:
    if (run := started_by()) is not None and loop not in _loops:
        with _lock:
            _loops.add(loop)
    made = schedule(loop, *args, **kwargs)
    if run is not None:
        _scheduled[made] = run, loop
    return made


def _hook_pools(module: Any) -> None:
    patch(module.Pool, "__init__", _make_pool)
    for name in ("apply_async", *_MAPS):
        patch(module.Pool, name, partial(_give_pool, name == "apply_async"))


def _hook_loops(module: Any) -> None:
    patch(module.BaseEventLoop, "run_in_executor", _run_in_executor)
    for name in ("create_task", "call_at", "call_soon_threadsafe"):
        patch(module.BaseEventLoop, name, _schedule)


HOOKS: dict[str, Callable[[Any], None]] = {
    "threading": lambda module: patch(module.Thread, "start", _start_thread),
    "concurrent.futures._base": lambda module: patch(
        module.Future, "add_done_callback", _add_callback
    ),
    "concurrent.futures.thread": lambda module: patch(
        module.ThreadPoolExecutor, "submit", partial(_submit, False)
    ),
    "concurrent.futures.process": lambda module: patch(
        module.ProcessPoolExecutor, "submit", partial(_submit, True)
    ),
    "multiprocessing.process": lambda module: patch(module.BaseProcess, "start", _start_process),
    "multiprocessing.pool": _hook_pools,
    "asyncio.base_events": _hook_loops,
}
