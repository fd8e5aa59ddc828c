"""What the receiver counts, for Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from whichlayer_collector._store import Added


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "whichlayer_requests", "OTLP requests, by HTTP status.", ["status"], registry=registry
        )
        spans = Counter(
            "whichlayer_spans", "Spans received, by outcome.", ["outcome"], registry=registry
        )
        logs = Counter(
            "whichlayer_logs", "Log records received, by outcome.", ["outcome"], registry=registry
        )
        outcomes = "stored", "repeated", "rejected"
        self._by_field = {outcome: spans.labels(outcome) for outcome in outcomes}
        self._by_field |= {f"logs_{outcome}": logs.labels(outcome) for outcome in outcomes}
        self._by_field["feedback"] = Counter(
            "whichlayer_feedback", "Users' thumbs received.", registry=registry
        )
        self._commits = Counter("whichlayer_commits", "Transactions of spans.", registry=registry)
        self.held_bytes = Gauge(
            "whichlayer_held_bytes", "Size of the requests not yet answered.", registry=registry
        )
        self.seconds = Histogram(
            "whichlayer_request_seconds", "Time to answer an OTLP request.", registry=registry
        )
        # An alert on a rate misses the first rise of a series that did not exist before it.
        for status in 200, 400, 413, 415, 503:
            self.requests.labels(status)

    def count_commit(self, added: Added) -> None:
        self._commits.inc()
        for field, counter in self._by_field.items():
            if count := getattr(added, field):
                counter.inc(count)
