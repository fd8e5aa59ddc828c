"""Scoring live traces as they arrive, and choosing those that people review."""

from whichlayer_evaluators._live.monitor.batch import BatchScorer
from whichlayer_evaluators._live.monitor.loop import Monitor
from whichlayer_evaluators._live.monitor.on_cluster import ClusterScorer
from whichlayer_evaluators._live.monitor.score import NOTHING_CAME_BACK
from whichlayer_evaluators._live.monitor.tally import Tally
from whichlayer_evaluators._live.monitor.traffic import TRIAL, why_left_out

__all__ = [
    "NOTHING_CAME_BACK",
    "TRIAL",
    "BatchScorer",
    "ClusterScorer",
    "Monitor",
    "Tally",
    "why_left_out",
]
