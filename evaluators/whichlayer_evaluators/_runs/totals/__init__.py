"""Adding trials up into a run's summary."""

from whichlayer_evaluators._runs.totals.adding import Totals, summarize
from whichlayer_evaluators._runs.totals.measured import (
    best_first,
    is_ranking,
    people_could_grade,
    was_measured,
)
from whichlayer_evaluators._runs.totals.patterns import patterns_of
from whichlayer_evaluators._runs.totals.reliability import Reliability
from whichlayer_evaluators._runs.totals.stages import stages_of
from whichlayer_evaluators._runs.totals.summary import (
    Amount,
    CauseTotal,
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
    "CauseTotal",
    "CheckTotal",
    "Example",
    "OutcomeCost",
    "Rate",
    "Reliability",
    "Summary",
    "Totals",
    "UnknownId",
    "best_first",
    "is_ranking",
    "many_ungraded",
    "patterns_of",
    "people_could_grade",
    "stages_of",
    "summarize",
    "was_measured",
]
