"""The shares of live traffic, which has no labels and so no buckets."""

from whichlayer_evaluators._model.metrics.metric import UNKNOWN, Metric

TRAFFIC_SHARES = (
    Metric("failed", lambda failed: UNKNOWN if failed is None else failed, "share", True),
    # A trace whose content is hidden does not show whether it handed off.
    Metric("escalated", lambda escalated: escalated, "share", True),
    Metric("crashed", lambda crashed: crashed, "share", True),
    Metric("unmeasured", lambda failed: failed is None, "share", True),
    # Of the traces that a user rated.
    Metric("thumbs_down", lambda thumb: {"down": True, "up": False}.get(thumb), "share", True),
    Metric("thumbs_up", lambda thumb: {"down": False, "up": True}.get(thumb), "share"),
)
