"""Measuring judges and the offline verifier against people's labels."""

from whichlayer_evaluators._calibration._calibrate import calibrate, compare_people
from whichlayer_evaluators._calibration._kept import Kept, calibrations_of, find_calibration, keep
from whichlayer_evaluators._calibration._label_files import labels_in_files
from whichlayer_evaluators._calibration._records import (
    Agreement,
    Calibration,
    CheckCalibration,
    Disagreement,
    JudgeAgreement,
    Labels,
    Threshold,
)
from whichlayer_evaluators._calibration._sample import draw_sample
from whichlayer_evaluators._calibration._scales import scale_of
from whichlayer_evaluators._calibration._stored_labels import labels_in_store

__all__ = [
    "Agreement",
    "Calibration",
    "CheckCalibration",
    "Disagreement",
    "JudgeAgreement",
    "Kept",
    "Labels",
    "Threshold",
    "calibrate",
    "calibrations_of",
    "compare_people",
    "draw_sample",
    "find_calibration",
    "keep",
    "labels_in_files",
    "labels_in_store",
    "scale_of",
]
