"""Saving each judge's agreement with people."""

from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from whichlayer_evaluators._curation.calibration.records import Calibration, JudgeAgreement

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_JUDGE = TypeAdapter(JudgeAgreement)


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
