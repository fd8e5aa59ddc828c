"""A run's progress, on standard error."""

import sys
import time
from typing import Self

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from whichlayer_app._cli.exit_codes import INTERRUPTED
from whichlayer_app._cli.streams import tell
from whichlayer_app._reports import resume_command
from whichlayer_evaluators import _evaluation
from whichlayer_evaluators._runs import Run

_SECONDS_BETWEEN_LINES = 10


class RunProgress:
    """A bar on a terminal, and elsewhere a line now and then. After Ctrl-C, says how to go on."""

    def __init__(self) -> None:
        self._run: Run | None = None
        self._last_line = time.monotonic()
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.fields[failed]} failed"),
            TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            disable=not sys.stderr.isatty(),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()
        if kind is KeyboardInterrupt and (run := self._run) is not None:
            # Other processes may have saved trials that were not yet counted.
            tell(f"Stopped. {_trials_of(run, len(run._store.runs.done(run.id)))} are saved.")
            if remedy := resume_command(run):
                tell(f"To finish it: {remedy}")
            raise typer.Exit(INTERRUPTED)

    def start(self, run: Run) -> None:
        self._run = run
        self._task = self._bar.add_task(run.name, total=run._details.planned_trials, failed=0)
        self._bar.start()

    def show(self, progress: _evaluation.Progress) -> None:
        self._bar.update(self._task, completed=progress.saved, failed=progress.failed)
        due = time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES
        if self._bar.disable and due and self._run is not None:
            self._last_line = time.monotonic()
            tell(f"{_trials_of(self._run, progress.saved)} done, {progress.failed:,} failed")


def _trials_of(run: Run, count: int) -> str:
    return f"{count:,} of the {run._details.planned_trials:,} trials of '{run.name}'"
