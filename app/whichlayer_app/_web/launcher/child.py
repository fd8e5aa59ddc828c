"""The process that makes one run. Its order comes on standard input, and progress goes out."""

import atexit
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import NoReturn

from whichlayer_app._web.launcher.form import Order
from whichlayer_app._web.launcher.processes import SECONDS_TO_STOP, Progress
from whichlayer_collector._store import Store, StoreError
from whichlayer_evaluators import InputError
from whichlayer_evaluators._evaluation import RunOptions, Target, make_run
from whichlayer_evaluators._evaluation.sources import TargetSource
from whichlayer_evaluators._runs import Run

_SECONDS_TO_EXIT = 2


class _Reporter:
    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self.progress = Progress()

    def start(self, run: Run) -> None:
        self.progress = Progress(
            state="running", run_id=run.id, planned=run._details.planned_trials
        )

    def advance(self, counts: tuple[int, int, int]) -> None:
        self.progress.done, self.progress.failed, self.progress.ungraded = counts
        self.send()

    def send(self) -> None:
        with suppress(OSError):
            os.write(self._pipe, f"\n{self.progress.model_dump_json()}\n".encode(errors="replace"))


def main() -> None:
    # The agent may read and print as it likes: it gets no input, and prints to the server's log.
    orders, reporter = os.dup(0), _Reporter(os.dup(1))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # A server that was started in the background hands down an ignored Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    closed = threading.Event()
    # Registered first, so that it comes after the agent's own handlers.
    atexit.register(lambda: closed.is_set() and _end_all())
    try:
        with os.fdopen(orders, "rb", closefd=False) as stream:
            order = pickle.load(stream)
        threading.Thread(target=_stop_when_closed, args=[orders, closed], daemon=True).start()
        _run(order, reporter)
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


def _run(order: Order, reporter: _Reporter) -> None:
    target = Target.find(order.target, order.settings)
    source = TargetSource(target, order.golden, values=order.values, scenarios=order.scenarios)
    # The store comes first, since loading the agent may change the working folder.
    with Store.open() as store:
        options = RunOptions(
            settings=order.settings,
            store=store,
            name=order.name,
            on_start=reporter.start,
            on_progress=reporter.advance,
        )
        make_run(source, options)


def _printable(message: str) -> str:
    return message.encode(errors="replace").decode()


def _stop_when_closed(pipe: int, closed: threading.Event) -> None:
    os.read(pipe, 1)
    closed.set()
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
