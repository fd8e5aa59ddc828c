"""The monitor of `serve --monitor`. In a thread, scoring would take turns with receiving spans."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

import typer

from whichlayer_app._cli.exit_codes import COULD_NOT

_READY = "the monitor is ready\n"
_NICENESS = 10
_SECONDS_BEFORE_RESTART = 2
_SECONDS_TO_FINISH = 10


@contextmanager
def monitor_process(say: Callable[[str], None]) -> Iterator[None]:
    """Start it, and start it again whenever it dies. Exits with 2 if it cannot start at all."""
    child = _start()
    if child.stdout is None or not any(line.endswith(_READY) for line in child.stdout):
        child.communicate()
        say("The monitor could not start, so the server did not.")
        raise typer.Exit(COULD_NOT)
    closed, turn = threading.Event(), threading.Lock()

    def keep_alive() -> None:
        nonlocal child
        while (code := child.wait()) is not None and not closed.wait(_SECONDS_BEFORE_RESTART):
            with turn:
                if not closed.is_set():
                    say(f"The monitor ended with code {code}. Starting it again.")
                    child.communicate()
                    child = _start()

    threading.Thread(target=keep_alive, name="whichlayer-monitor", daemon=True).start()
    try:
        yield
    finally:
        with turn:
            closed.set()
        try:
            child.communicate(timeout=_SECONDS_TO_FINISH)
        except subprocess.TimeoutExpired:
            child.kill()
            child.communicate()


def follow_server(output: TextIO, stop: Callable[[], None]) -> None:
    """The child's side: give way to the server, and stop when it does, even if it is killed."""
    if hasattr(os, "nice"):
        os.nice(_NICENESS)

    def wait() -> None:
        with suppress(OSError):
            os.read(0, 1)
        stop()

    threading.Thread(target=wait, name="whichlayer-server", daemon=True).start()
    output.write(_READY)
    output.flush()


def _start() -> "subprocess.Popen[str]":
    # -P, so that a file in the user's folder does not stand in for a library.
    command = [sys.executable, "-P", "-m", "whichlayer_app", "monitor", "--inside-serve"]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, errors="replace"
    )
