"""Alerts in Prometheus's format. Read from the store, as the monitor may be another process."""

from whichlayer_collector._store import Store
from whichlayer_evaluators._live.alerts.records import alert_states, length_of


def alert_metrics(store: Store) -> bytes:
    from prometheus_client import CollectorRegistry, Gauge, generate_latest

    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, *more: str) -> Gauge:
        labels = "alert", "topic", "window", *more
        return Gauge(f"whichlayer_alert_{name}", meaning, labels, registry=registry)

    firing = gauge("firing", "1 while the alert fires")
    waiting = gauge("waiting", "1 while there is too little data to tell")
    value = gauge("value", "The rule's metric over its window")
    checked = gauge("checked_timestamp_seconds", "When a monitor last tested the rule")
    info = gauge("info", "What a firing alert blames", "layer", "traces")
    # Where two alerts share their labels, the one that fires is set last.
    for state in reversed(alert_states(store)):
        labels = state.name, state.topic or "", length_of(state.window_ns)
        firing.labels(*labels).set(state.status == "firing")
        waiting.labels(*labels).set(state.status == "waiting")
        checked.labels(*labels).set(state.checked_ns / 1e9)
        if state.value is not None:
            value.labels(*labels).set(state.value)
        if notice := state.notice:
            traces = ",".join(sample.trace_id for sample in notice.samples)
            info.labels(*labels, notice.layer or "", traces).set(1)
    Gauge("whichlayer_alert_undelivered", "Notices that wait for a webhook", registry=registry).set(
        len(store.alerts.undelivered())
    )
    return generate_latest(registry)
