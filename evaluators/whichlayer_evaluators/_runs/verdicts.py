"""The verdict that a run keeps, and which run a gate may mean by a name."""

from itertools import dropwhile
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict

from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._runs.run import Run, all_runs, find_run

if TYPE_CHECKING:
    from whichlayer_collector._store import Store


class KeptFinding(BaseModel):
    model_config = ConfigDict(frozen=True)

    requirement: str
    state: Literal["passed", "failed", "cannot tell"]
    detail: str
    layer: str | None = None


class KeptVerdict(BaseModel):
    model_config = ConfigDict(frozen=True)

    state: Literal["passed", "failed", "cannot tell", "pending"]
    """It is pending from the start of a gated run until the gate is applied."""
    why: str = ""
    baseline: str | None = None
    missed: tuple[str, ...] = ()
    """The requirements that it failed."""
    findings: tuple[KeptFinding, ...] = ()
    """Up to 100 requirements with their values, those that were not met first."""


def verdict_of(run: Run) -> KeptVerdict | None:
    """None for a run that was never gated."""
    data = run._store.verdicts.get(run.id)
    return None if data is None else KeptVerdict.model_validate(data)


def put_verdict(run: Run, verdict: KeptVerdict) -> None:
    run._store.verdicts.put(run.id, verdict.model_dump(mode="json"))


def why_outdated(run: Run, reference: str) -> str | None:
    """Why this run, which was found by `reference`, is not the last that was asked for."""
    name = None if reference == "latest" else reference
    if reference == run.id or not run._store.starts.any_since(run.id, name):
        return None
    return (
        f"the last command that set out to make {'a run' if name is None else repr(name)} has"
        f" made none, so '{reference}' is an earlier run. Mend that command and run it again,"
        f" or give the earlier run's id, {run.id}."
    )


def find_baseline(
    store: "Store", reference: str, gated_name: str | None = None, newest: Run | None = None
) -> Run:
    """The newest run of this name, or of all for `latest`, that is whole and was not stopped.

    An id means its run whatever the verdict. So does a name that one run alone has, unless the
    run to be gated has that name too. `newest` is what the reference meant when it was looked up,
    if that was earlier. Runs made since then do not count.
    """
    newest = newest or find_run(store, reference)
    if reference == newest.id:
        return newest
    runs = [run for run in all_runs(store) if reference in ("latest", run.name)]
    runs = list(dropwhile(lambda run: run.id != newest.id, runs))
    if len(runs) == 1 and reference not in ("latest", gated_name):
        return newest
    for run in runs:
        if run.finished and not _was_stopped(run):
            return run
    if not newest.finished:
        return newest
    raise InputError(
        f"no run that '{reference}' could mean has passed its gate, so there is no baseline."
        f" To accept the newest all the same, give --baseline {newest.id}."
    )


def _was_stopped(run: Run) -> bool:
    """Scoring a run again does not clear it: the new run has its verdict until it gets its own."""
    while (verdict := verdict_of(run)) is None and run._details.scored_from is not None:
        if (record := run._store.runs.find(run._details.scored_from)) is None:
            break
        run = Run(run._store, record)
    return verdict is not None and verdict.state != "passed"
