"""The process that makes one run. Its request comes on standard input, and progress goes out."""

import atexit
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from whichlayer._guard import guard
from whichlayer._runtime import replay_until_exit
from whichlayer_app._processes import on_stop
from whichlayer_app._web.launcher.form import RunRequest
from whichlayer_app._web.launcher.launches import SECONDS_TO_STOP, LaunchProgress
from whichlayer_app._web.launcher.resuming import ResumeRequest
from whichlayer_collector._store import Store, StoreError
from whichlayer_evaluators import InputError
from whichlayer_evaluators._decisions import gate_again
from whichlayer_evaluators._evaluation import RunOptions, Target, make_run
from whichlayer_evaluators._evaluation.sources import (
    Source,
    TargetSource,
    UnfinishedRunSource,
    find_unfinished,
)
from whichlayer_evaluators._runs import Run

_SECONDS_TO_EXIT = 2


class _Reporter:
    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self.progress = LaunchProgress()

    def start(self, run: Run) -> None:
        self.progress = LaunchProgress(state="running", planned=run._details.planned_trials)

    def advance(self, counts: tuple[int, int, int]) -> None:
        self.progress.done, self.progress.failed, self.progress.ungraded = counts
        self.send()

    def send(self) -> None:
        with suppress(OSError):
            os.write(self._pipe, f"\n{self.progress.model_dump_json()}\n".encode(errors="replace"))


def main() -> None:
    # The agent may read and print as it likes: it gets no input, and prints to the server's log.
    input_file, reporter = os.dup(0), _Reporter(os.dup(1))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # A server that was started in the background hands down an ignored Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    closed = threading.Event()
    # Registered first, so that it comes after the agent's own handlers.
    atexit.register(lambda: closed.is_set() and _end_all())
    try:
        with os.fdopen(input_file, "rb", closefd=False) as stream:
            request = pickle.load(stream)
        on_stop(input_file, closed.set)
        threading.Thread(target=_stop_when, args=(closed,), daemon=True).start()
        _run(request, reporter, closed.set)
        reporter.progress.state = "finished"
    except KeyboardInterrupt:
        reporter.progress.state = "stopped"
    except (InputError, StoreError) as error:
        reporter.progress.state, reporter.progress.error = "failed", _printable(str(error))
    except Exception as error:
        traceback.print_exc()
        reporter.progress.state = "failed"
        reporter.progress.error = f"{type(error).__name__}. The server's log has the details."
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    reporter.send()
    # Threads that the agent left running would keep the process, and its place, for ever.
    timer = threading.Timer(_SECONDS_TO_EXIT, _end_all)
    timer.daemon = True
    timer.start()


def _run(
    request: RunRequest | ResumeRequest, reporter: _Reporter, interrupt: Callable[[], object]
) -> None:
    source: Source
    # The store comes first, since loading the agent may change the working folder.
    with Store.open() as store, guard.ready(ends_process=True):
        if isinstance(request, ResumeRequest):
            stopped = find_unfinished(store, request.id)
            source = rest = UnfinishedRunSource(stopped)
            settings = rest.settings
            if stopped._details.replay_of is not None:
                replay_until_exit()
        else:
            target, settings = Target.find(request.target, request.settings), request.settings
            source = TargetSource(
                target, request.golden, values=request.values, scenarios=request.scenarios
            )
        options = RunOptions(
            settings=settings,
            store=store,
            name=request.name,
            id=request.id,
            on_start=reporter.start,
            on_progress=reporter.advance,
            interrupt=interrupt,
        )
        gate_again(make_run(source, options))


def _printable(message: str) -> str:
    return message.encode(errors="replace").decode()


def _stop_when(closed: threading.Event) -> None:
    closed.wait()
    if os.name == "posix":
        os.kill(os.getpid(), signal.SIGINT)
    else:
        signal.raise_signal(signal.SIGINT)
    time.sleep(SECONDS_TO_STOP)
    _end_all()


def _end_all() -> NoReturn:
    """End this process and the agent's own, for which the server may no longer be there."""
    if os.name == "posix" and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


if __name__ == "__main__":
    main()
