"""The store: spans as they arrived, summaries of their traces, and runs with their trials."""

from whichlayer_collector._otlp import Feedback
from whichlayer_collector._store.backlog import Lease, Packed, Scored
from whichlayer_collector._store.calibrations import CalibrationRecord
from whichlayer_collector._store.database import StoreError
from whichlayer_collector._store.feedback import ThumbCount
from whichlayer_collector._store.importing import Imported
from whichlayer_collector._store.labels import Label
from whichlayer_collector._store.live import LiveCheck, LiveQuestion, LiveScore
from whichlayer_collector._store.live_counts import LiveCount
from whichlayer_collector._store.queue import WHYS, Why
from whichlayer_collector._store.runs import RunRecord, TrialRecord
from whichlayer_collector._store.score_search import ScoreSearch, ThumbSearch
from whichlayer_collector._store.search import Search, words_of
from whichlayer_collector._store.store import Store
from whichlayer_collector._store.summaries import TraceSummary
from whichlayer_collector._store.values import to_json
from whichlayer_collector._store.writing import Added

__all__ = [
    "WHYS",
    "Added",
    "CalibrationRecord",
    "Feedback",
    "Imported",
    "Label",
    "Lease",
    "LiveCheck",
    "LiveCount",
    "LiveQuestion",
    "LiveScore",
    "Packed",
    "RunRecord",
    "ScoreSearch",
    "Scored",
    "Search",
    "Store",
    "StoreError",
    "ThumbCount",
    "ThumbSearch",
    "TraceSummary",
    "TrialRecord",
    "Why",
    "to_json",
    "words_of",
]
