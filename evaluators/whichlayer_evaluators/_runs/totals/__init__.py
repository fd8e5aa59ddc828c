"""Adding trials up into a run's summary."""

from whichlayer_evaluators._runs.totals.adding import Totals, summarize
from whichlayer_evaluators._runs.totals.patterns import patterns_of
from whichlayer_evaluators._runs.totals.reliability import Reliability
from whichlayer_evaluators._runs.totals.stages import stages_of
from whichlayer_evaluators._runs.totals.summary import (
    Amount,
    CheckTotal,
    Example,
    OutcomeCost,
    Rate,
    Summary,
    UnknownId,
    many_ungraded,
)

__all__ = [
    "Amount",
    "CheckTotal",
    "Example",
    "OutcomeCost",
    "Rate",
    "Reliability",
    "Summary",
    "Totals",
    "UnknownId",
    "many_ungraded",
    "patterns_of",
    "stages_of",
    "summarize",
]
