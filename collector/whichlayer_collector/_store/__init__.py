"""The store: spans as they arrived, summaries of their traces, and runs with their trials."""

from whichlayer_collector._store._backlog import Claim, Packed, Scored
from whichlayer_collector._store._calibrations import CalibrationRecord
from whichlayer_collector._store._database import StoreError
from whichlayer_collector._store._labels import Label
from whichlayer_collector._store._live import LiveCheck, LiveQuestion, LiveScore
from whichlayer_collector._store._live_counts import LiveCount
from whichlayer_collector._store._queue import WHYS, Why
from whichlayer_collector._store._runs import RunRecord, RunStore, TrialRecord
from whichlayer_collector._store._search import Search, words_of
from whichlayer_collector._store._spans import Added
from whichlayer_collector._store._store import Store
from whichlayer_collector._store._summaries import Summary
from whichlayer_collector._store._values import to_json

__all__ = [
    "WHYS",
    "Added",
    "CalibrationRecord",
    "Claim",
    "Label",
    "LiveCheck",
    "LiveCount",
    "LiveQuestion",
    "LiveScore",
    "Packed",
    "RunRecord",
    "RunStore",
    "Scored",
    "Search",
    "Store",
    "StoreError",
    "Summary",
    "TrialRecord",
    "Why",
    "to_json",
    "words_of",
]
