"""Finding runs by what a user calls them: a name, an id, `latest` or the path of a JSON report."""

import os
import warnings
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._runs.run import Run, all_runs, find_run
from whichlayer_evaluators._runs.scores import ReportedRun, Scores, is_report
from whichlayer_evaluators._runs.verdicts import why_outdated

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

RunOrName: TypeAlias = Run | str | os.PathLike[str]


def load_run(run: str | os.PathLike[str] = "latest") -> Run:
    """Open a run that was made earlier, from Python or by a command.

    Args:
        run: A run's id, a name (the newest run that has it), "latest", "baseline" (the
            run that is marked as that), or the path of a JSON report. The store is the one that
            the commands use: `WHICHLAYER_DB`, or else the project's own. A report needs no store.

    Returns:
        The run. One from a report has all that the report holds, which leaves out the traces.
        It warns if a later command set out to make this run and made none.

    Raises:
        InputError: There is no such run, or the report cannot be read.

    Example:
        >>> base = load_run("nightly")
        >>> base.summary.rates["pass_rate"].mean
        0.82
    """
    if not _needs_store(run):
        return resolve_run(run, None)
    store = _opened()
    closer = _Closer(store)
    found = resolve_run(run, store)
    if not isinstance(found, ReportedRun):
        found._closer = closer
        if outdated := why_outdated(found, os.fspath(run)):
            warnings.warn(outdated, stacklevel=2)
    return found


def list_runs() -> list[Run]:
    """List the runs in the store, as `whichlayer runs` does.

    Returns:
        Every run, the newest first. Running and stopped ones are among them.

    Example:
        >>> [run.name for run in list_runs() if run.finished]
        ['nightly', 'support-1']
    """
    store = _opened()
    closer, runs = _Closer(store), all_runs(store)
    for run in runs:
        run._closer = closer
    return runs


class _Closer:
    """Closes a store when the last run that holds this is gone."""

    def __init__(self, store: "Store") -> None:
        weakref.finalize(self, store.close)


def _opened() -> "Store":
    from whichlayer_collector._store import Store

    return Store.open()


@contextmanager
def store_for(runs: Sequence[RunOrName]) -> Iterator["Store | None"]:
    """The store to look these up in. None if all are reports, so that none is created."""
    own = [run._store for run in runs if isinstance(run, Run) and not isinstance(run, ReportedRun)]
    if any(map(_needs_store, runs)):
        with _opened() as store:
            yield store
    else:
        yield own[0] if own else None


def _needs_store(run: RunOrName) -> bool:
    if not isinstance(run, Run | str | os.PathLike):
        raise InputError(
            f"a {type(run).__name__} is no run. Give a Run, a run's name or id, 'latest', or the"
            " path of a JSON report."
        )
    return isinstance(run, str) and not is_report(run)


def resolve_run(run: RunOrName, store: "Store | None") -> Run:
    """A name that no run has may be that of a report with another ending."""
    if isinstance(run, Run):
        return run
    reference = os.fspath(run)
    if store is None or not _needs_store(run):
        return ReportedRun(reference)
    try:
        found = find_run(store, reference)
    except InputError:
        if not Path(reference).is_file():
            raise
        return ReportedRun(reference)
    found._asked_as = reference
    return found


def scores_of_run(run: Run, store: "Store | None") -> Scores:
    """`store` is asked whether it has the run of a report."""
    if not isinstance(run, ReportedRun):
        return Scores.of(run)
    is_stored = None if store is None else store.runs.find(run.id) is not None
    return replace(run.scores, origin=run.scores.origin.model_copy(update={"is_stored": is_stored}))
