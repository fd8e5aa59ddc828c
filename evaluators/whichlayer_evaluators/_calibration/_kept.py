"""Saving each judge's agreement, and looking it up for a gate."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from whichlayer_evaluators._calibration._records import Calibration, JudgeAgreement
from whichlayer_evaluators._calibration._verdicts import Grader, graded
from whichlayer_evaluators._runs import Run

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_JUDGE = TypeAdapter(JudgeAgreement)


@dataclass(frozen=True, slots=True)
class Kept:
    run: str
    created_at: datetime
    found: JudgeAgreement


def keep(store: "Store", calibration: Calibration) -> None:
    from whichlayer_collector._store import CalibrationRecord

    store.calibrations.add(
        CalibrationRecord(
            check_name=check.check,
            judge=judge.judge,
            prompt_version=judge.prompt_version,
            run_id=calibration.run,
            data=_JUDGE.dump_python(judge, mode="json"),
        )
        for check in calibration.checks
        for judge in check.judges
        if calibration.run is not None
    )


def find_calibration(
    store: "Store", check: str, judge: str, prompt_version: str | None
) -> Kept | None:
    """The newest measurement, on whichever run it was made."""
    record = store.calibrations.latest(check, judge, prompt_version)
    if record is None:
        return None
    return Kept(record.run_id, record.created_at, _JUDGE.validate_python(record.data))


def calibrations_of(run: Run, check: str) -> dict[Grader, Kept | None]:
    """For each judge, panel or verifier that decided this check in the run. None if unmeasured."""
    verdicts = (v for trial in run.trials() for v in graded(trial, check, run._details.settings))
    deciders = dict.fromkeys(verdict.grader for verdict in verdicts if verdict.decides)
    return {grader: find_calibration(run._store, check, *grader) for grader in deciders}
