"""Scoring live traces as they arrive, and choosing those that people review."""

from whichlayer_evaluators._monitor._batch import BatchScorer
from whichlayer_evaluators._monitor._loop import Monitor
from whichlayer_evaluators._monitor._on_cluster import ClusterScorer
from whichlayer_evaluators._monitor._sampling import in_sample
from whichlayer_evaluators._monitor._score import NOTHING_CAME_BACK, score_live
from whichlayer_evaluators._monitor._tally import Tally
from whichlayer_evaluators._monitor._traffic import TRIAL, why_left_out

__all__ = [
    "NOTHING_CAME_BACK",
    "TRIAL",
    "BatchScorer",
    "ClusterScorer",
    "Monitor",
    "Tally",
    "in_sample",
    "score_live",
    "why_left_out",
]
