"""The verdict that a run keeps, and whether a gate may take a name to mean that run."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

from whichlayer_evaluators._runs.run import Run
from whichlayer_evaluators._runs.trial_sets import Place, TrialSet
from whichlayer_evaluators._settings import GateSettings


class KeptFinding(BaseModel):
    model_config = ConfigDict(frozen=True)

    requirement: str
    state: Literal["passed", "failed", "cannot tell"]
    detail: str
    layer: str | None = None
    behind: TrialSet | None = None


class KeptVerdict(BaseModel):
    model_config = ConfigDict(frozen=True)

    state: Literal["passed", "failed", "cannot tell", "pending"]
    """It is pending from the start of a gated run until the gate is applied."""
    why: str = ""
    baseline: str | None = None
    baseline_id: str | None = None
    missed: tuple[str, ...] = ()
    """The requirements that it failed."""
    findings: tuple[KeptFinding, ...] = ()
    """Up to 100 requirements with their values, those that were not met first."""
    settings: GateSettings | None = None
    """What was required, so that it can be applied after a resumption or new grades."""


def verdict_of(run: Run) -> KeptVerdict | None:
    """None for a run that was never gated."""
    data = run._store.verdicts.get(run.id)
    return None if data is None else KeptVerdict.model_validate(data)


def verdicts_of(runs: Sequence[Run]) -> dict[str, KeptVerdict]:
    """By id, of those of one store's runs that were gated."""
    found = runs[0]._store.verdicts.get_many([run.id for run in runs]) if runs else {}
    return {id: KeptVerdict.model_validate(data) for id, data in found.items()}


def places_behind(run: Run) -> dict[str, Sequence[Place]]:
    """By requirement, the trials behind each unmet one that no filter can find."""
    findings = verdict.findings if (verdict := verdict_of(run)) else ()
    return {f.requirement: f.behind.places for f in findings if f.behind and f.behind.places}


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
