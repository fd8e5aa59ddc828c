"""Measuring judges and the offline verifier against people's labels."""

from whichlayer_evaluators._curation.calibration.label_files import labels_in_files
from whichlayer_evaluators._curation.calibration.measuring import (
    calibrate,
    calibrate_check,
    compare_people,
)
from whichlayer_evaluators._curation.calibration.records import (
    Calibration,
    CheckCalibration,
    Disagreement,
    PersonsLabel,
    Refit,
)
from whichlayer_evaluators._curation.calibration.sample import draw_items
from whichlayer_evaluators._curation.calibration.saving import keep
from whichlayer_evaluators._curation.calibration.sheet import (
    draw_sample,
    expected_of,
    named_results,
    sheet_row,
)
from whichlayer_evaluators._curation.calibration.shown_evidence import shown_evidence
from whichlayer_evaluators._curation.calibration.stored_labels import (
    blind_kind,
    labels_in_store,
    lineage_of,
)

__all__ = [
    "Calibration",
    "CheckCalibration",
    "Disagreement",
    "PersonsLabel",
    "Refit",
    "blind_kind",
    "calibrate",
    "calibrate_check",
    "compare_people",
    "draw_items",
    "draw_sample",
    "expected_of",
    "keep",
    "labels_in_files",
    "labels_in_store",
    "lineage_of",
    "named_results",
    "sheet_row",
    "shown_evidence",
]
