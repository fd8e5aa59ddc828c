"""The monitor of `serve --monitor`. In a thread, scoring would take turns with receiving spans."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

import typer

from whichlayer_app._cli.exit_codes import COULD_NOT
from whichlayer_app._processes import Child, on_stop

_READY = "the monitor is ready"
_SECONDS_BEFORE_RESTART = 2
_SECONDS_TO_FINISH = 10


@contextmanager
def monitor_process(say: Callable[[str], None]) -> Iterator[None]:
    """Start it, and start it again whenever it dies. Exits with 2 if it cannot start at all."""
    ready, closed, starting = threading.Event(), threading.Event(), threading.Lock()

    def hear(line: bytes) -> None:
        if _READY.encode() in line:
            ready.set()

    def start() -> Child:
        return Child("whichlayer_app", "monitor", "--inside-serve", on_output=hear, background=True)

    child = start()

    def keep_alive() -> None:
        nonlocal child
        while child.wait() and not closed.wait(_SECONDS_BEFORE_RESTART):
            with starting:
                if not closed.is_set():
                    say(f"The monitor ended with code {child.code}. Starting it again.")
                    child = start()

    try:
        while not ready.wait(0.05):
            if child.wait(0) and not ready.is_set():
                say("The monitor could not start, so the server did not.")
                raise typer.Exit(COULD_NOT)
        threading.Thread(target=keep_alive, name="whichlayer-monitor", daemon=True).start()
        yield
    finally:
        with starting:
            closed.set()
        child.stop(_SECONDS_TO_FINISH if ready.is_set() else 0)
        child.wait()


def follow_server(output: TextIO, stop: Callable[[], None]) -> None:
    """The child's side: stop when the server does, even if it is killed."""
    on_stop(0, stop)
    print(_READY, file=output, flush=True)
