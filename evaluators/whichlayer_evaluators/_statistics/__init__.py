"""Pure functions on numbers. The unit is the case, since its trials are alike."""

from whichlayer_evaluators._statistics._corrections import holm, regressions
from whichlayer_evaluators._statistics._grouped import ByCase, Grouped
from whichlayer_evaluators._statistics._intervals import Interval, around, interval
from whichlayer_evaluators._statistics._paired import Change, paired
from whichlayer_evaluators._statistics._power import Detectable, detectable
from whichlayer_evaluators._statistics._repeats import Icc, PassK, icc, pass_k

__all__ = [
    "ByCase",
    "Change",
    "Detectable",
    "Grouped",
    "Icc",
    "Interval",
    "PassK",
    "around",
    "detectable",
    "holm",
    "icc",
    "interval",
    "paired",
    "pass_k",
    "regressions",
]
