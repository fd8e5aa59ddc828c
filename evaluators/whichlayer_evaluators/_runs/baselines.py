"""Which run a gate may use as its baseline, and marking one as that."""

from itertools import dropwhile
from typing import TYPE_CHECKING

from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._runs.run import MARKED, Run, all_runs, find_run
from whichlayer_evaluators._runs.verdicts import verdict_of

if TYPE_CHECKING:
    from whichlayer_collector._store import Store


def mark_baseline(run: Run, *, force: bool = False) -> None:
    """In place of the run that was marked. `force` accepts one that has not passed its gate."""
    if not run.finished:
        raise InputError(f"run '{run.name}' is {run.state}. Only a finished run can be a baseline.")
    if (is_held := held_by_its_gate(run)) and not force:
        raise InputError(
            f"run '{run.name}' has not passed its gate, so its faults would pass in later runs."
            " To make it the baseline all the same, add --force."
        )
    run._store.runs.set_baseline(run.id, {"despite_its_gate": is_held})


def clear_baseline(store: "Store") -> None:
    store.runs.set_baseline(None)


def is_usable_mark(run: Run) -> bool:
    """Whether it is marked, and has not been stopped by a gate since."""
    mark = run._record.baseline
    return mark is not None and (mark["despite_its_gate"] or not held_by_its_gate(run))


def require_usable_mark(run: Run) -> Run:
    if not is_usable_mark(run):
        raise InputError(
            f"run '{run.name}' is marked as the baseline, and has not passed its gate since. Mark"
            f" another, or keep it with `whichlayer runs --set-baseline {run.id} --force`."
        )
    return run


def find_baseline(
    store: "Store", reference: str, gated_name: str | None = None, newest: Run | None = None
) -> Run:
    """The newest run of this name, or of all for `latest`, that is whole and was not held back.

    An id means its run whatever the verdict. So does a name that one run alone has, unless the
    run to be gated has that name too. `newest` is what the reference meant when it was looked up,
    if that was earlier. Runs made since then do not count.
    """
    newest = newest or find_run(store, reference)
    if reference == newest.id:
        return newest
    if reference == MARKED != newest.name:
        return require_usable_mark(newest)
    runs = [run for run in all_runs(store) if reference in ("latest", run.name)]
    runs = list(dropwhile(lambda run: run.id != newest.id, runs))
    if len(runs) == 1 and reference not in ("latest", gated_name):
        return newest
    for run in runs:
        if run.finished and not held_by_its_gate(run):
            return run
    if not newest.finished:
        return newest
    raise InputError(
        f"no run that '{reference}' could mean has passed its gate, so there is no baseline."
        f" To accept the newest all the same, give --baseline {newest.id}."
    )


def held_by_its_gate(run: Run) -> bool:
    """Whether it was gated and did not pass. A run scored again has its source's verdict."""
    while (verdict := verdict_of(run)) is None and run._details.scored_from is not None:
        if (record := run._store.runs.find(run._details.scored_from)) is None:
            break
        run = Run(run._store, record)
    return verdict is not None and verdict.state != "passed"
