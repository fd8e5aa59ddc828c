"""The small view of a run that comparisons, gates and samples work on."""

from whichlayer_evaluators._runs.scores.column import Column
from whichlayer_evaluators._runs.scores.packing import packed
from whichlayer_evaluators._runs.scores.report_reader import is_report
from whichlayer_evaluators._runs.scores.report_writer import json_report, save_report
from whichlayer_evaluators._runs.scores.reported_run import ReportedRun
from whichlayer_evaluators._runs.scores.scorecard import Scorecard, Scorekeeper
from whichlayer_evaluators._runs.scores.scores import Scores, scorecard_of
from whichlayer_evaluators._runs.scores.trial_scores import CheckScore, TrialScores, scores_of

__all__ = [
    "CheckScore",
    "Column",
    "ReportedRun",
    "Scorecard",
    "Scorekeeper",
    "Scores",
    "TrialScores",
    "is_report",
    "json_report",
    "packed",
    "save_report",
    "scorecard_of",
    "scores_of",
]
