"""Rules over live traffic: when they fire, who is told, and the rates behind them."""

from whichlayer_evaluators._live.alerts.looks import UNSORTED
from whichlayer_evaluators._live.alerts.metrics import alert_metrics
from whichlayer_evaluators._live.alerts.rate_history import History, history, recent_history
from whichlayer_evaluators._live.alerts.records import (
    AlertState,
    alert_states,
    length_of,
    recent_notices,
)
from whichlayer_evaluators._live.alerts.watcher import ABANDONED_NS, Watcher

__all__ = [
    "ABANDONED_NS",
    "UNSORTED",
    "AlertState",
    "History",
    "Watcher",
    "alert_metrics",
    "alert_states",
    "history",
    "length_of",
    "recent_history",
    "recent_notices",
]
