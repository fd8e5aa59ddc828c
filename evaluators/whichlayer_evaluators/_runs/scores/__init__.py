"""A run as comparisons and gates see it, from the store or from its JSON report."""

from whichlayer_evaluators._runs.scorecards import packed
from whichlayer_evaluators._runs.scores.report_reader import is_report
from whichlayer_evaluators._runs.scores.report_writer import json_report, save_report
from whichlayer_evaluators._runs.scores.reported_run import ReportedRun
from whichlayer_evaluators._runs.scores.scores import Scores, scorecard_of

__all__ = [
    "ReportedRun",
    "Scores",
    "is_report",
    "json_report",
    "packed",
    "save_report",
    "scorecard_of",
]
