"""Two stored runs: which two by default, how their agents differ, and their trials of a case."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from whichlayer_evaluators._decisions.comparison.records import CaseChange
from whichlayer_evaluators._model import Trial
from whichlayer_evaluators._runs import Run


class SetupDifference(NamedTuple):
    what: str
    base: str
    new: str


def runs_to_compare(
    runs: Sequence[Run], base: Run | None, new: Run | None
) -> tuple[Run | None, Run | None]:
    """Fills in the newest run, and the one before it, from `runs`, which has the newest first.

    Finished runs are preferred, since an unfinished one is worked out again on every visit.
    """
    others = [run for run in runs if base is None or run.id != base.id]
    later = new or min(others, key=lambda run: not run.finished, default=None)
    if base is not None or later is None:
        return base, later
    began, others = later.created_at, [run for run in runs if run.id != later.id]
    return min(others, key=lambda r: (not r.finished, r.created_at > began), default=None), later


def setup_differences(base: Run, new: Run) -> list[SetupDifference]:
    """What the runs record of the agent, where it is not the same."""
    before, after = _setup(base), _setup(new)
    rows = (
        SetupDifference(k, before.get(k, "not set"), after.get(k, "not set"))
        for k in before | after
    )
    return [row for row in rows if row.base != row.new]


def _setup(run: Run) -> dict[str, str]:
    details = run._details
    setup = {"Target": details.target, "Trials a case": str(details.settings.trials)}
    if commit := details.commit:
        setup["Commit"] = commit.id[:12] + (", with uncommitted changes" if commit.dirty else "")
    values = details.values.items()
    return setup | {f"Value {k}": json.dumps(v, ensure_ascii=False) for k, v in values}


def side_by_side(base: Run, new: Run, change: CaseChange) -> tuple[Trial, Trial]:
    """The failing trial of the run that did worse, and a passing one of the other."""
    fell = change.new_passed * change.base_graded < change.base_passed * change.new_graded
    better, worse = (base, new) if fell else (new, base)
    good = min(better.trials(change.case), key=lambda trial: not trial.passed)
    bad = next(trial for trial in worse.trials(change.case) if trial.trial == change.trial)
    return (good, bad) if fell else (bad, good)
