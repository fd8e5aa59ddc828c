"""The small view of a run that comparisons, gates and samples work on."""

from whichlayer_evaluators._runs.scores.column import Column
from whichlayer_evaluators._runs.scores.packing import packed
from whichlayer_evaluators._runs.scores.saved_report import (
    REPORT_FORMAT,
    is_report,
    read_report,
    read_scores,
)
from whichlayer_evaluators._runs.scores.scorecard import Scorecard, Scorekeeper
from whichlayer_evaluators._runs.scores.scores import Scores, scorecard_of
from whichlayer_evaluators._runs.scores.trial_scores import CheckScore, TrialScores, scores_of

__all__ = [
    "REPORT_FORMAT",
    "CheckScore",
    "Column",
    "Scorecard",
    "Scorekeeper",
    "Scores",
    "TrialScores",
    "is_report",
    "packed",
    "read_report",
    "read_scores",
    "scorecard_of",
    "scores_of",
]
