"""What the receiver counts, for Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "whichlayer_requests", "Trace requests, by HTTP status.", ["status"], registry=registry
        )
        spans = Counter(
            "whichlayer_spans", "Spans received, by outcome.", ["outcome"], registry=registry
        )
        self.stored = spans.labels("stored")
        self.repeated = spans.labels("repeated")
        self.rejected = spans.labels("rejected")
        self.commits = Counter("whichlayer_commits", "Transactions of spans.", registry=registry)
        self.held_bytes = Gauge(
            "whichlayer_held_bytes", "Size of the requests not yet answered.", registry=registry
        )
        self.seconds = Histogram(
            "whichlayer_request_seconds", "Time to answer a trace request.", registry=registry
        )
        # An alert on a rate misses the first rise of a series that did not exist before it.
        for status in 200, 400, 413, 415, 503:
            self.requests.labels(status)
