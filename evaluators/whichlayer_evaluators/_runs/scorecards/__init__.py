"""The scores of a run's trials, by column. Every figure of a run is worked out from them."""

from whichlayer_evaluators._runs.scorecards.column import CodedColumn
from whichlayer_evaluators._runs.scorecards.packing import packed, unpacked
from whichlayer_evaluators._runs.scorecards.scorecard import Scorecard, Scorekeeper
from whichlayer_evaluators._runs.scorecards.trial_scores import CheckScore, TrialScores, scores_of

__all__ = [
    "CheckScore",
    "CodedColumn",
    "Scorecard",
    "Scorekeeper",
    "TrialScores",
    "packed",
    "scores_of",
    "unpacked",
]
