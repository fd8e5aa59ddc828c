"""The store: spans as they arrived, summaries of their traces, and runs with their trials."""

from whichlayer_collector._store._database import StoreError
from whichlayer_collector._store._runs import RunRecord, RunStore, TrialRecord
from whichlayer_collector._store._spans import Added
from whichlayer_collector._store._store import Store

__all__ = ["Added", "RunRecord", "RunStore", "Store", "StoreError", "TrialRecord"]
