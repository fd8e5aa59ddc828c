"""The child processes that make runs, as the server sees them."""

import atexit
import os
import pickle
import secrets
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Literal

from pydantic import BaseModel, ValidationError

from whichlayer_app._web.launcher.form import Order
from whichlayer_evaluators import InputError

_MOST_AT_ONCE = 2
SECONDS_TO_STOP = 5
_REMEMBERED = 20
# A tenth of the share of an ordinary process. At 19, a run barely moves on a busy machine.
_NICE = 10


class Progress(BaseModel):
    """What a child reports, as one line of JSON each time."""

    state: Literal["starting", "running", "finished", "stopped", "failed"] = "starting"
    run_id: str | None = None
    planned: int = 0
    done: int = 0
    failed: int = 0
    ungraded: int = 0
    error: str | None = None

    @property
    def ended(self) -> bool:
        return self.state not in ("starting", "running")


class Launch:
    """One child. Its order goes down a pipe, so nothing that a page sent is on a command line.

    The child stops when that pipe closes, which happens however the server ends.
    """

    def __init__(self, order: Order) -> None:
        self.id = secrets.token_hex(8)
        self.name, self.target, self.values = order.name, order.target, order.values
        self.judges = [judge.label for judge in order.settings.judges]
        self.progress = self._reported = Progress()
        self._stop, self._ended = threading.Event(), threading.Event()
        self.stopping = False
        try:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "whichlayer_app._web.launcher.child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # Not a session of its own: Linux shares time between sessions whatever their nice.
                process_group=0 if os.name == "posix" else None,
                creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0),
            )
        except OSError as error:
            raise InputError(f"the run cannot be started: {error.strerror}.") from None
        if os.name == "posix":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._child.pid, min(os.nice(0) + _NICE, 19))
        _in_background(self._send, self._child.stdin, order)
        _in_background(self._follow)

    def stop(self) -> None:
        """Trials that have ended stay saved. A child that does not stop in time is killed."""
        if not self.stopping and not self.progress.ended:
            self.stopping = True
            self._stop.set()
            _in_background(self._kill_when_late)

    def wait(self, seconds: float) -> bool:
        return self._ended.wait(seconds)

    def _send(self, pipe: IO[bytes], order: Order) -> None:
        with suppress(OSError), pipe:
            pickle.dump(order, pipe)
            pipe.flush()
            self._stop.wait()

    def _listen(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in pipe:
                # Python itself may print as it starts, before the child has claimed the pipe.
                with suppress(ValidationError):
                    self._reported = Progress.model_validate_json(line)
                if not self._reported.ended and not self._ended.is_set():
                    self.progress = self._reported

    def _follow(self) -> None:
        listening = _in_background(self._listen, self._child.stdout)
        code = self._child.wait()
        self._kill()  # What the agent left running.
        self._stop.set()
        listening.join(SECONDS_TO_STOP)
        last = self._reported
        if not last.ended and self.stopping:
            last = last.model_copy(update={"state": "stopped"})
        elif not last.ended:
            how = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
            error = f"The agent's process {how}. What it printed is in the server's log."
            last = last.model_copy(update={"state": "failed", "error": error})
        self.progress = last
        self._ended.set()

    def _kill_when_late(self) -> None:
        if not self.wait(SECONDS_TO_STOP):
            self._kill()

    def _kill(self) -> None:
        with suppress(OSError):
            if os.name == "posix":
                os.killpg(self._child.pid, signal.SIGKILL)
            else:
                self._child.kill()


class Launcher:
    def __init__(self) -> None:
        self._launches: list[Launch] = []
        self._starting = threading.Lock()
        atexit.register(self.close)

    @property
    def launches(self) -> list[Launch]:
        """The newest first."""
        return self._launches[::-1]

    def find(self, id: str) -> Launch | None:
        return next((launch for launch in self.launches if launch.id == id), None)

    def start(self, make_order: Callable[[set[str]], Order]) -> Launch:
        """`make_order` is given the names of the runs in progress."""
        with self._starting:
            active = [each for each in self._launches if not each.progress.ended]
            if len(active) >= _MOST_AT_ONCE:
                raise InputError(
                    f"{_MOST_AT_ONCE} runs are in progress, which is the most at once."
                    " Wait for one to end, or stop it."
                )
            launch = Launch(make_order({each.name for each in active}))
            kept = [*active, *self._launches[-_REMEMBERED:]]
            self._launches = [*(each for each in self._launches if each in kept), launch]
            return launch

    def close(self) -> None:
        for launch in self.launches:
            launch.stop()
        for launch in self.launches:
            launch.wait(2 * SECONDS_TO_STOP)


def _in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
