"""Starting, following and ending whichlayer's own child processes.

Each leads a process group, so that whatever an agent starts ends with it.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

OnLine = Callable[[bytes], object]

_IS_POSIX = os.name == "posix"
_PASSED_ON = ("SIGINT", "SIGTERM", "SIGHUP")
# A tenth of the share of an ordinary process. At 19, a child barely moves on a busy machine.
_NICENESS = 10
_SECONDS_FOR_LAST_LINES = 5


class Child:
    """`python -m module`. Its output goes to `on_output`, and its errors to `on_error` or ours.

    One in the `background` gives way to this process. It reads `request` from its input, which
    then stays open until it is to stop. So it stops however this process ends: see `on_stop`.
    """

    def __init__(
        self,
        module: str,
        *arguments: str,
        on_output: OnLine,
        on_error: OnLine | None = None,
        on_end: Callable[[int], object] | None = None,
        background: bool = False,
        request: bytes = b"",
    ) -> None:
        self.code: int | None = None
        """Its exit code, or minus the signal that ended it."""
        self._stop, self._ended = threading.Event(), threading.Event()
        self._process = process = subprocess.Popen(
            # -P, so that a file in the user's folder does not stand in for a library.
            [sys.executable, "-P", "-m", module, *arguments],
            stdin=subprocess.PIPE if background else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if on_error else None,
            # Linux shares time between sessions whatever their niceness.
            start_new_session=not background,
            process_group=0 if background and _IS_POSIX else None,
            creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0) if background else 0,
        )
        if background:
            if _IS_POSIX:
                with suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, process.pid, min(os.nice(0) + _NICENESS, 19))
            _in_thread(self._send, process.stdin, request)
        streams = (process.stdout, on_output), (process.stderr, on_error)
        readers = [_in_thread(_read, pipe, on_line) for pipe, on_line in streams if pipe]
        _in_thread(self._follow, readers, on_end)

    def wait(self, seconds: float | None = None) -> bool:
        """Whether it has ended, and its last line and `on_end` have been dealt with."""
        return self._ended.wait(seconds)

    def stop(self, seconds: float) -> None:
        """Ask a child in the background to end, and kill it if it is late. Returns at once."""
        self._stop.set()
        _in_thread(self._kill_after, seconds)

    def send_signal(self, number: int) -> None:
        self._process.send_signal(number)

    def _send(self, pipe: IO[bytes], request: bytes) -> None:
        with suppress(OSError), pipe:
            pipe.write(request)
            pipe.flush()
            self._stop.wait()

    def _follow(
        self, readers: Sequence[threading.Thread], on_end: Callable[[int], object] | None
    ) -> None:
        code = self._process.wait()
        self._kill()  # What it left running.
        self._stop.set()
        for reader in readers:
            reader.join(_SECONDS_FOR_LAST_LINES)
        self.code = code
        try:
            if on_end is not None:
                on_end(code)
        finally:
            self._ended.set()

    def _kill_after(self, seconds: float) -> None:
        if not self.wait(seconds):
            self._kill()

    def _kill(self) -> None:
        with suppress(OSError):
            if _IS_POSIX:
                os.killpg(self._process.pid, signal.SIGKILL)
            else:
                self._process.kill()


@contextmanager
def signals_passed_to(children: Sequence[Child]) -> Iterator[None]:
    """The terminal's Ctrl-C does not reach them, so each gets it once. A second drops trials."""

    def pass_on(number: int, _: object) -> None:
        for child in children:
            child.send_signal(number)

    with ExitStack() as stack:
        for name in _PASSED_ON if _IS_POSIX else ():
            if signal.getsignal(number := getattr(signal, name)) is not signal.SIG_IGN:
                stack.callback(signal.signal, number, signal.signal(number, pass_on))
        yield


def on_stop(input_file: int, stop: Callable[[], object]) -> None:
    """For a child in the background: call `stop`, in a thread, when asked to or left alone."""

    def wait() -> None:
        with suppress(OSError):
            os.read(input_file, 1)
        stop()

    _in_thread(wait)


def _read(pipe: IO[bytes], on_line: OnLine) -> None:
    with pipe:
        for line in pipe:
            on_line(line)


def _in_thread(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, name="whichlayer-child", daemon=True)
    thread.start()
    return thread
