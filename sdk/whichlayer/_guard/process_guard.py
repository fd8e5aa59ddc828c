"""The process's one guard: it holds the frameworks' hooks and the folder for child processes."""

import atexit
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from whichlayer._guard import job_queues, late_work
from whichlayer._guard.hooks import HOOKS, hook_frameworks, unhook_frameworks
from whichlayer._guard.subprocesses import STARTUP
from whichlayer._tracing import (
    FOLDER_VARIABLE,
    GUARDED_VARIABLE,
    WriteBlocked,
    become_child,
    open_trials,
    publish,
    reports,
    state,
)

_VARIABLES = (FOLDER_VARIABLE, GUARDED_VARIABLE, "PYTHONPATH")


class ProcessGuard:
    _folder: Path | None
    _read_to: int

    def __init__(self) -> None:
        self._forget()

    @contextmanager
    def ready(self, *, ends_process: bool = False) -> Iterator[None]:
        """Have the hooks in place, and let processes started from now on learn of each run.

        Nothing is stopped until a run begins. With `ends_process`, nothing but the evaluation
        happens in this process, so no thread that a trial started is ever free to write.
        """
        with self._lock:
            if not self._holders:
                self._open()
            self._holders += 1
            job_queues.evaluating_threads.add(threading.current_thread())
            self._enders += ends_process
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                self._enders -= ends_process
                if not self._holders:
                    self._close()

    @property
    def ends_process(self) -> bool:
        return self._enders > 0

    def publish(self) -> None:
        """Tell child processes of the runs that are now in progress."""
        with self._lock:
            if self._folder is not None:
                publish(self._folder, state.runs)
            if any(not run.allow_writes for run in state.runs):
                os.environ[GUARDED_VARIABLE] = "1"
            else:
                self._restore(GUARDED_VARIABLE)

    def collect(self) -> None:
        """Take in what child processes reported. Call it before a trial opens or closes.

        A process does not know which trial it works for, so a refusal stops all that are open.
        """
        with self._lock:
            if self._folder is None:
                return
            new, self._read_to = reports(self._folder, self._read_to)
            trials = list(open_trials.copy().values())
        for outcome, text in new:
            for run in state.runs:
                run.strays += outcome == "called"
                if outcome == "undeclared":
                    run.undeclared_tools.add(text)
            for trial in trials if outcome in ("blocked", "refused") else ():
                reason = f"in a child process, {text}"
                if outcome == "blocked" and len(trials) == 1:
                    trial.blocked = trial.blocked or WriteBlocked(reason)
                else:
                    trial.refusal = trial.refusal or reason

    def remove_folder(self) -> None:
        """Call it before `os._exit`, which runs no exit handler."""
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder = None

    def forked(self) -> None:
        if self._folder is not None and self._holders:
            become_child(self._folder)
        self._forget()

    def _forget(self) -> None:
        self._lock = threading.RLock()
        self._holders = self._enders = self._read_to = 0
        self._folder = None
        self._before: dict[str, str | None] = {}

    def _open(self) -> None:
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="whichlayer-guard-"))
            atexit.register(self.remove_folder)
        self._before = {name: os.environ.get(name) for name in _VARIABLES}
        os.environ[FOLDER_VARIABLE] = str(self._folder)
        path = filter(None, [STARTUP, self._before["PYTHONPATH"]])
        os.environ["PYTHONPATH"] = os.pathsep.join(path)
        hook_frameworks()

    def _close(self) -> None:
        for name in _VARIABLES:
            self._restore(name)
        if not (late_work.has_unfinished_work() or state.child_of_replay or state.parent_folder):
            unhook_frameworks()

    def _restore(self, name: str) -> None:
        if (value := self._before.get(name)) is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


# Added here, since a job that reaches another process sets the hooks there.
HOOKS.update(late_work.HOOKS | job_queues.HOOKS)

guard = ProcessGuard()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=guard.forked)
