"""How the time for a page of traces changes as a store grows to a million spans.

python benchmarks/search.py [--spans N] [--db URL_OF_AN_EMPTY_DATABASE]
"""

import argparse
import json
import random
import tempfile
import time
import timeit
from functools import partial

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from whichlayer import _attributes as names
from whichlayer_collector._store import Search, Store

SPANS_A_TRACE = 10
PAGE = 50
WORDS = ["fee", "payout", "refund", "merchant", "policy", "limit", "card", "dispute", "the", "of"]


def batch(numbers: range) -> ExportTraceServiceRequest:
    rng = random.Random(numbers.start)
    request = ExportTraceServiceRequest()
    spans = request.resource_spans.add().scope_spans.add().spans
    for number in numbers:
        trace_id, root = rng.randbytes(16), rng.randbytes(8)
        agent = spans.add(trace_id=trace_id, span_id=root, start_time_unix_nano=number + 1)
        agent.name = f"agent{number % 20}"
        agent.status.code = Status.STATUS_CODE_OK if number % 100 else Status.STATUS_CODE_ERROR
        for key, value in {
            names.KIND: "agent",
            names.INPUT_MESSAGES: message("user", rng.choices(WORDS, k=15)),
            names.OUTPUT_MESSAGES: message("assistant", rng.choices(WORDS, k=70)),
            names.TAGS: json.dumps({"plan": str(number % 100)}),
        }.items():
            agent.attributes.add(key=key).value.string_value = value
        for _ in range(SPANS_A_TRACE - 1):
            spans.add(trace_id=trace_id, span_id=rng.randbytes(8), parent_span_id=root)
    return request


def message(role: str, words: list[str]) -> str:
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": " ".join(words)}]}])


def milliseconds(store: Store) -> dict[str, float]:
    pages = {
        "newest": (Search(), None, PAGE),
        "the last page": (Search(), (PAGE + 1, ""), PAGE),
        "by name": (Search(name="agent7"), None, PAGE),
        "by ending": (Search(ending="error"), None, PAGE),
        "by tag": (Search(tags=(("plan", "7"),)), None, PAGE),
        "by id": (Search(id=store.summaries.newest(1)[0].trace_id[:12]), None, 1),
        "a common word": (Search(words=("refund",)), None, PAGE),
        "a word in no trace": (Search(words=("zebra",)), None, 0),
    }
    taken = {}
    for label, (search, after, expected) in pages.items():
        page = partial(store.summaries.newest, PAGE, search, after)
        assert len(page()) == expected, label
        taken[label] = 1000 * min(timeit.repeat(page, number=1, repeat=5))
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, default=1_000_000, help="at least 500000")
    parser.add_argument("--db")
    options = parser.parse_args()
    large = options.spans // SPANS_A_TRACE
    results = []
    with (
        tempfile.TemporaryDirectory() as folder,
        Store.open(options.db or f"sqlite:///{folder}/store.db") as store,
    ):
        for start, stop in (0, large // 10), (large // 10, large):
            for first in range(start, stop, 1000):
                store.add_requests([batch(range(first, min(first + 1000, stop)))])
            began = time.perf_counter()
            rate = store.summaries.refresh() / (time.perf_counter() - began)
            print(f"{store.counts()[0]:,} spans: summarised {rate:,.0f} traces a second")
            results.append(milliseconds(store))
    for label in results[0]:
        small, big = (result[label] for result in results)
        print(f"{label:<20} {small:7.1f} ms {big:7.1f} ms {big / small:5.1f}x")


if __name__ == "__main__":
    main()
