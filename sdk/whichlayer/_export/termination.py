"""Saving spans on SIGTERM, which ends a process with no exit handler run.

A server such as uvicorn catches the signal, finishes its requests, puts back the handler that it
found and raises the signal again. Ours goes in front of whichever handler is there, so it runs
whether it was set before the server's or after.
"""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any


class _Handler:
    def __init__(self, save: Callable[[], None], previous: Any) -> None:
        self._save = save
        self.previous = previous

    def __call__(self, number: int, frame: FrameType | None) -> None:
        with suppress(Exception):
            self._save()
        if callable(self.previous):
            self.previous(number, frame)
        # A later handler that passes the signal on to ours does not mean to end the process.
        elif signal.getsignal(number) is self:
            signal.signal(number, signal.SIG_DFL)
            os.kill(os.getpid(), number)


def save_on_sigterm(save: Callable[[], None]) -> bool:
    """False where no handler can be set: off the main thread, or over one that was set in C."""
    previous = signal.getsignal(signal.SIGTERM)
    if isinstance(previous, _Handler) or previous is signal.SIG_IGN:
        return True
    if previous is None:
        return False
    try:
        signal.signal(signal.SIGTERM, _Handler(save, previous))
    except ValueError:
        return False
    return True


def leave_sigterm() -> None:
    """For a forked child, which keeps nothing in memory and must be quick to stop."""
    if isinstance(handler := signal.getsignal(signal.SIGTERM), _Handler):
        with suppress(ValueError):
            signal.signal(signal.SIGTERM, handler.previous)
