"""Stopping a run as Ctrl-C does, on SIGTERM or when a page or another command asks."""

import _thread
import os
import signal
from types import FrameType
from typing import Self

import typer

from whichlayer_app._cli.exit_codes import INTERRUPTED
from whichlayer_app._cli.streams import tell


class OrderlyStop:
    """While it is entered, SIGTERM saves the trials that have ended, and says how to go on."""

    def __init__(self) -> None:
        self._pid = os.getpid()
        self._was_asked = self._was_signalled = False

    def __enter__(self) -> Self:
        self._previous = signal.signal(signal.SIGTERM, self._on_sigterm)
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        signal.signal(signal.SIGTERM, self._previous or signal.SIG_DFL)
        stopped = isinstance(error, typer.Exit) and error.exit_code == INTERRUPTED
        if stopped or isinstance(error, KeyboardInterrupt):
            if self._was_asked:
                tell("The stop came from a page, or from `whichlayer runs --stop`.")
            elif self._was_signalled:
                raise typer.Exit(128 + signal.SIGTERM)

    def interrupt(self) -> None:
        """For another thread. Not by SIGINT, which a job in the background ignores."""
        self._was_asked = True
        if os.name == "posix":
            os.kill(self._pid, signal.SIGTERM)
        else:
            _thread.interrupt_main(signal.SIGTERM)

    def _on_sigterm(self, number: int, frame: FrameType | None) -> None:
        if os.getpid() != self._pid:
            # The agent forked this process, and means to end it.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        self._was_signalled = True
        if not callable(on_ctrl_c := signal.getsignal(signal.SIGINT)):
            raise KeyboardInterrupt
        on_ctrl_c(signal.SIGINT, frame)
