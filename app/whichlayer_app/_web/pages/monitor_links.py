"""From a figure of the Monitor page to the traces behind it."""

from whichlayer_app._reports.html import url
from whichlayer_evaluators._live.alerts import UNSORTED, AlertState
from whichlayer_evaluators._model.metrics import FAILED

_CAUSE = "cause."
_FILTERS: dict[str, dict[str, str]] = {
    "traces": {"outcome": "scored"},
    "failed": {"outcome": "failed"},
    "unmeasured": {"outcome": "unmeasured"},
    "escalated": {"bucket": "escalated"},
    "crashed": {"bucket": "crashed"},
    "thumbs_down": {"thumb": "down"},
    "thumbs_up": {"thumb": "up"},
}


def traces_url(metric: str, since_ns: int, until_ns: int, **more: str | None) -> str:
    """The traces of a window that count toward a metric. For a check, those that it failed."""
    filters = _FILTERS.get(metric, {"check": metric.removeprefix(FAILED)})
    if metric.startswith(_CAUSE):
        filters = {"layer": metric.removeprefix(_CAUSE)}
    since_ns = max(since_ns, 0)
    given = {name: value for name, value in more.items() if value}
    if "thumb" in filters:
        return url("/traces", **filters | given, rated_since=since_ns, rated_until=until_ns)
    return url("/traces", **filters | given, since=since_ns, until=until_ns)


def alert_url(alert: AlertState) -> str | None:
    """The traces that went wrong in its last window. None for an alert on stopped traffic."""
    if alert.metric in ("", "traces"):
        return None
    metric = "thumbs_down" if alert.metric == "thumbs_up" else alert.metric
    # Other alerts may name a layer that their traces are not blamed on.
    layer = alert.notice.layer if alert.notice and metric in ("failed", "crashed") else None
    topic = None if alert.topic == UNSORTED or metric == "thumbs_down" else alert.topic
    window = alert.checked_ns - alert.window_ns, alert.checked_ns
    return traces_url(metric, *window, layer=layer, topic=topic)
