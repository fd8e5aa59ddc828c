"""A load of OTLP traces, and a sender of it over HTTP to a server on this machine.

    python benchmarks/otlp_load.py http://127.0.0.1:4318/v1/traces --spans 20000

Each trace is 8 OpenInference spans: a rewrite, two retrievals of 5 documents, a tool, a model call,
an answer, its citations and, last, the agent. The text comes from a word-bigram model of Python's
own documentation. No two documents are equal, but the prompt quotes five of them. One seed and one
version of Python always give the same bytes, which are made before the clock starts.
Prints one JSON object, and exits with 1 unless every span was acknowledged.
"""

import argparse
import http.client
import json
import random
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass
from itertools import pairwise
from pydoc_data.topics import topics
from typing import Any
from urllib.parse import urlsplit

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

Batches = list[tuple[int, bytes]]
"""Serialised requests, each after its number of spans."""
Attributes = dict[str, str | int | float]

SPANS_A_TRACE = 8
MOST_SPANS = 1_000_000
FIRST_START_NS = 1_790_000_000 * 10**9
RETRYABLE = (429, 502, 503, 504)
MOST_ATTEMPTS = 20


class Prose:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        corpus = " ".join(topics.values()).split()
        self._words = [w for w in corpus if w.isascii() and w.strip('.,:;"()').isalpha()]
        self._after: defaultdict[str, list[str]] = defaultdict(list)
        for word, following in pairwise([*self._words, self._words[0]]):
            self._after[word].append(following)

    def __call__(self, letters: int) -> str:
        word, words = self._rng.choice(self._words), []
        left = letters * self._rng.uniform(0.8, 1.2)
        while left > 0:
            words.append(word)
            left -= len(word) + 1
            word = self._rng.choice(self._after[word])
        return " ".join(words)


def make_batches(spans: int, batch: int = 512, seed: int = 1) -> Batches:
    """Both numbers are rounded down to whole traces."""
    rng = random.Random(seed)
    text, batches = Prose(rng), []
    traces, traces_a_batch = spans // SPANS_A_TRACE, max(1, batch // SPANS_A_TRACE)
    for first in range(0, traces, traces_a_batch):
        request = ExportTraceServiceRequest()
        by_resource = request.resource_spans.add()
        resource: Attributes = {
            "service.name": "bench-agent",
            "openinference.project.name": "bench",
        }
        add_attributes(by_resource.resource.attributes, resource)
        by_scope = by_resource.scope_spans.add()
        by_scope.scope.name = "otlp_load"
        for number in range(first, min(first + traces_a_batch, traces)):
            add_trace(by_scope.spans, rng, text, FIRST_START_NS + number * 10**8)
        batches.append((len(by_scope.spans), request.SerializeToString()))
    return batches


def add_trace(spans: Any, rng: random.Random, text: Prose, start_ns: int) -> None:
    question, query, answer = text(90), text(70), text(450)
    session = f"session-{rng.randrange(2000)}"
    steps = make_steps(rng, text, question, query, answer)
    trace_id, root_id, now = rng.randbytes(16), rng.randbytes(8), start_ns

    def add(name: str, kind: str, attributes: Attributes, /, **fields: Any) -> None:
        span = spans.add(trace_id=trace_id, name=name, kind=Span.SPAN_KIND_INTERNAL, **fields)
        span.status.code = Status.STATUS_CODE_OK
        add_attributes(span.attributes, {"openinference.span.kind": kind, **attributes})

    for step in steps:
        times = {"start_time_unix_nano": now}
        times["end_time_unix_nano"] = now = now + rng.randint(10**6, 3 * 10**8)
        add(*step, span_id=rng.randbytes(8), parent_span_id=root_id, **times)
    root: Attributes = {"input.value": question, "output.value": answer, "session.id": session}
    add(
        "agent",
        "AGENT",
        root,
        span_id=root_id,
        start_time_unix_nano=start_ns,
        end_time_unix_nano=now,
    )


def make_steps(
    rng: random.Random, text: Prose, question: str, query: str, answer: str
) -> list[tuple[str, str, Attributes]]:
    documents = [text(400) for _ in range(10)]
    tokens_in, tokens_out = rng.randint(450, 650), rng.randint(80, 140)

    def retrieval(found: list[str]) -> Attributes:
        attributes: Attributes = {"input.value": query}
        for index, document in enumerate(found):
            prefix = f"retrieval.documents.{index}.document"
            attributes[f"{prefix}.id"] = f"doc-{rng.randrange(10**6)}"
            attributes[f"{prefix}.content"] = document
            attributes[f"{prefix}.score"] = rng.random()
        return attributes

    dense, keyword = retrieval(documents[:5]), retrieval(documents[5:])
    tool: Attributes = {
        "tool.name": "lookup",
        "input.value": json.dumps({"q": text(30), "limit": rng.randint(1, 9)}),
        "input.mime_type": "application/json",
        "output.value": text(200),
    }
    model: Attributes = {
        "llm.model_name": "gpt-4o-mini",
        "llm.provider": "openai",
        "llm.input_messages.0.message.role": "system",
        "llm.input_messages.0.message.content": "Answer from the context. Cite your sources.",
        "llm.input_messages.1.message.role": "user",
        "llm.input_messages.1.message.content": "\n\n".join([*rng.sample(documents, 5), question]),
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": answer,
        "llm.token_count.prompt": tokens_in,
        "llm.token_count.completion": tokens_out,
        "llm.token_count.total": tokens_in + tokens_out,
    }
    return [
        ("rewrite", "CHAIN", {"input.value": question, "output.value": query}),
        ("retrieve_dense", "RETRIEVER", dense),
        ("retrieve_keyword", "RETRIEVER", keyword),
        ("lookup", "TOOL", tool),
        ("generate", "LLM", model),
        ("answer", "CHAIN", {"input.value": question, "output.value": answer}),
        ("cite", "CHAIN", {"input.value": answer[:80], "output.value": text(60)}),
    ]


def add_attributes(pairs: Any, attributes: Attributes) -> None:
    for key, value in attributes.items():
        field = {str: "string_value", int: "int_value", float: "double_value"}[type(value)]
        setattr(pairs.add(key=key).value, field, value)


@dataclass(frozen=True)
class Sent:
    spans: int
    acknowledged: int
    seconds: float
    spans_a_second: float
    statuses: dict[str, int]
    """How often each HTTP status, or each error of a connection, came."""


def send(
    url: str,
    batches: Batches,
    headers: Mapping[str, str] | None = None,
    *,
    senders: int = 1,
    most_seconds: float = 60,
) -> Sent:
    """Send each batch, again where the server asks for that. None starts after `most_seconds`."""
    began = time.perf_counter()

    def send_one(batch: tuple[int, bytes]) -> tuple[int, list[str]]:
        count, body = batch
        statuses: list[str] = []
        while len(statuses) < MOST_ATTEMPTS and time.perf_counter() < began + most_seconds:
            try:
                status, reply = post(url, body, headers or {})
            except (OSError, http.client.HTTPException) as error:
                return 0, [*statuses, type(error).__name__]
            statuses.append(str(status))
            if status == 200:
                partial = ExportTraceServiceResponse.FromString(reply).partial_success
                return count - partial.rejected_spans, statuses
            if status not in RETRYABLE:
                break
            time.sleep(0.5)
        return 0, statuses

    with ThreadPoolExecutor(senders) as pool:
        results = list(pool.map(send_one, batches))
    seconds = time.perf_counter() - began
    acknowledged = sum(count for count, _ in results)
    seen = Counter(status for _, statuses in results for status in statuses)
    spans = sum(count for count, _ in batches)
    return Sent(spans, acknowledged, seconds, acknowledged / seconds, dict(seen))


def post(url: str, body: bytes, headers: Mapping[str, str]) -> tuple[int, bytes]:
    """Once, on a new connection, with no proxy and no redirect."""
    target = urlsplit(url)
    if target.scheme != "http" or target.hostname not in ("127.0.0.1", "localhost", "::1"):
        raise ValueError(f"not an http:// URL of this machine: {url}")
    with closing(
        http.client.HTTPConnection(target.hostname, target.port, timeout=60)
    ) as connection:
        all_headers = {"Content-Type": "application/x-protobuf", **headers}
        connection.request("POST", target.path or "/v1/traces", body, all_headers)
        response = connection.getresponse()
        return response.status, response.read()


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("url")
    parser.add_argument("--spans", type=int, default=20_000)
    parser.add_argument("--batch", type=int, default=512)
    parser.add_argument("--seed", type=int, default=1, help="another gives other ids and text")
    parser.add_argument("--senders", type=int, default=1, choices=range(1, 17), metavar="1..16")
    parser.add_argument("--most-seconds", type=float, default=60)
    parser.add_argument("-H", "--header", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    if not SPANS_A_TRACE <= given.spans <= MOST_SPANS:
        parser.error(f"--spans must be between {SPANS_A_TRACE} and {MOST_SPANS}")
    batches = make_batches(given.spans, given.batch, given.seed)
    try:
        headers = dict(header.split("=", 1) for header in given.header)
        sent = send(
            given.url, batches, headers, senders=given.senders, most_seconds=given.most_seconds
        )
    except ValueError as error:
        parser.error(str(error))
    print(json.dumps(asdict(sent)))
    return int(sent.acknowledged != sent.spans)


if __name__ == "__main__":
    sys.exit(main())
