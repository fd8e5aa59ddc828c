"""How well the judges that decided a run agreed with people, when that was last measured."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from whichlayer_evaluators._runs.graders import Grader, graded
from whichlayer_evaluators._runs.run import Run
from whichlayer_evaluators._statistics import Agreement

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_AGREEMENT = TypeAdapter(Agreement)


@dataclass(frozen=True, slots=True)
class KeptCalibration:
    run: str
    created_at: datetime
    agreement: Agreement


def find_calibration(
    store: "Store", check: str, judge: str, prompt_version: str | None
) -> KeptCalibration | None:
    """The newest measurement, on whichever run it was made."""
    record = store.calibrations.latest(check, judge, prompt_version)
    if record is None:
        return None
    return KeptCalibration(
        record.run_id, record.created_at, _AGREEMENT.validate_python(record.data["agreement"])
    )


def calibrations_of(run: Run, check: str) -> dict[Grader, KeptCalibration | None]:
    """For each judge, panel or verifier that decided this check in the run. None if unmeasured."""
    verdicts = (v for trial in run.trials() for v in graded(trial, check, run._details.settings))
    deciders = dict.fromkeys(verdict.grader for verdict in verdicts if verdict.decides)
    return {grader: find_calibration(run._store, check, *grader) for grader in deciders}
