"""Pure functions on numbers. The unit is the case, since its trials are alike."""

from whichlayer_evaluators._statistics.corrections import holm, regressions
from whichlayer_evaluators._statistics.grouped import Grouped
from whichlayer_evaluators._statistics.intervals import Interval, around, interval
from whichlayer_evaluators._statistics.paired_changes import Change, paired
from whichlayer_evaluators._statistics.power import Detectable, detectable
from whichlayer_evaluators._statistics.rater_agreement import Agreement, agreement, kappa
from whichlayer_evaluators._statistics.repeats import Icc, PassK, icc, pass_k

__all__ = [
    "Agreement",
    "Change",
    "Detectable",
    "Grouped",
    "Icc",
    "Interval",
    "PassK",
    "agreement",
    "around",
    "detectable",
    "holm",
    "icc",
    "interval",
    "kappa",
    "paired",
    "pass_k",
    "regressions",
]
