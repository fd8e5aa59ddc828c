"""Fuzz OTLP decoding, from the bytes of a request or a file through to assembled traces.

    python benchmarks/fuzz_otlp.py CORPUS_FOLDER -max_total_time=600

Needs `pip install atheris`. Options are libFuzzer's. The folder gets seeds for each dialect and
keeps what the fuzzer learns; a crash is saved beside it, and replays when given in its place.
The only exception allowed is OtlpError, and whatever parses must come back from the store's
encoding and from our JSON.
"""

import ast
import io
import json
import random
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import atheris
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

with atheris.instrument_imports(include=["whichlayer_collector"]):
    from whichlayer import _attributes
    from whichlayer_collector import _dialects
    from whichlayer_collector._otlp import (
        LOGS,
        SPANS,
        OtlpError,
        decode_spans,
        embed_logs,
        parse_request,
        read_trace_file,
        split_with_logs,
    )
    from whichlayer_collector._otlp.json_form import parse_json, to_json

KINDS = {
    "whichlayer.kind": ["agent", "retrieval", "tool", "rerank", "route", "rewrite", "step"],
    "gen_ai.operation.name": ["invoke_agent", "retrieval", "execute_tool", "chat"],
    "openinference.span.kind": ["AGENT", "RETRIEVER", "TOOL", "LLM", "RERANKER", "CHAIN"],
    "traceloop.span.kind": ["agent", "workflow", "task", "tool"],
    "langfuse.observation.type": ["agent", "retriever", "tool", "generation"],
    "mlflow.spanType": ['"AGENT"', '"RETRIEVER"', '"TOOL"', '"CHAT_MODEL"'],
    "ai.operationId": ["ai.generateText", "ai.toolCall", "ai.generateText.doGenerate"],
}
INDEXED = [
    f"{group}.0.{field}"
    for groups, fields in [
        (
            ["retrieval.documents", "reranker.output_documents"],
            ["document.id", "document.content", "document.score", "document.metadata"],
        ),
        (["llm.input_messages", "llm.output_messages"], ["message.role", "message.content"]),
        (["gen_ai.prompt", "gen_ai.completion"], ["role", "content"]),
    ]
    for group in groups
    for field in fields
]
ODD: list[Any] = [None, "", "fee", "gpt-4o-mini", 0, -1, 7, 2**63 - 1, 10**400, 0.5, 1e308, True]
ODD += [float("nan"), float("inf"), "\ud83d", "\0", "²", "9" * 5000, "[" * 2000, "user", "text"]
SHAPES: list[Any] = [
    [{"id": "d1", "content": "The fee is 2.9%.", "score": 0.5, "metadata": {"source": "faq"}}],
    [{"role": "user", "content": "Fee?"}, {"role": "assistant", "content": "2.9% [d1]"}],
    [{"role": "assistant", "parts": [{"type": "text", "content": "2.9%"}]}],
    {"messages": [{"type": "human", "data": {"content": [{"type": "text", "text": "Fee?"}]}}]},
    {"choices": [{"message": {"role": "assistant", "content": "2.9%"}}]},
    {"args": ["Fee?"], "kwargs": {"query": "fee"}},
    {"input_tokens": 10, "output_tokens": 5, "total": 15},
]
EXPORTS: list[Any] = [
    {
        "processes": {"p1": {"serviceName": "desk"}},
        "spans": [{"traceID": "a", "spanID": "b", "operationName": "ask", "startTime": 1}],
    },
    {
        "trace": {"id": "a", "timestamp": "2026-01-01", "input": "Fee?"},
        "observations": [{"id": "b", "type": "TOOL", "startTime": "2026-01-01", "metadata": "{}"}],
    },
    [{"context.trace_id": "a", "context.span_id": "b", "start_time": 1, "attributes.x": [{}]}],
    [{"traceId": "a", "id": "b", "timestamp": 1, "duration": 1, "events": [{"time": [1, 2]}]}],
]


def names_in_dialects() -> list[str]:
    """The attribute names and JSON keys in the dialects' source, so a new dialect is covered."""
    files = [*Path(_dialects.__file__).parent.rglob("*.py"), Path(_attributes.__file__)]
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    return sorted(text for text in texts if re.fullmatch(r"[A-Za-z][\w.]+", text))


NAMES = names_in_dialects()
ATTRIBUTES = [name for name in NAMES if "." in name] + INDEXED


def twisted(value: Any, rng: random.Random) -> Any:
    if rng.random() < 0.15:
        return rng.choice(rng.choice([ODD, SHAPES, NAMES]))
    if isinstance(value, list):
        return [twisted(item, rng) for item in value]
    if isinstance(value, dict):
        keys = (key if rng.random() < 0.85 else rng.choice(NAMES) for key in value)
        return {key: twisted(item, rng) for key, item in zip(keys, value.values(), strict=True)}
    return value


def add_attribute(span: Any, rng: random.Random) -> None:
    # Mostly a name of the span's own dialect, since the others are never read.
    own = [
        name for name in ATTRIBUTES if span.attributes and name[:4] == span.attributes[0].key[:4]
    ]
    target = span.attributes.add(key=rng.choice(rng.choice([own or INDEXED, ATTRIBUTES]))).value
    value = twisted(rng.choice(rng.choice([ODD, SHAPES])), rng)
    field = {bool: "bool", int: "int", float: "double", str: "string"}.get(type(value))
    try:
        setattr(target, f"{field}_value", value)
    except (AttributeError, ValueError):
        target.string_value = json.dumps(value)


def seeds() -> Iterator[bytes]:
    rng = random.Random(0)
    for key, kinds in KINDS.items():
        request = ExportTraceServiceRequest()
        spans = request.resource_spans.add().scope_spans.add().spans
        for number, kind in enumerate(kinds, 1):
            span = spans.add(trace_id=b"t" * 16, span_id=number.to_bytes(8), name=kind)
            span.parent_span_id = (number // 2).to_bytes(8)
            span.start_time_unix_nano, span.end_time_unix_nano = number, 100 - number
            span.attributes.add(key=key).value.string_value = kind
            for _ in range(4):
                add_attribute(span, rng)
        yield request.SerializeToString()
        yield to_json(request)
        logs = LOGS.request()
        logs.resource_logs.add().scope_logs.add().log_records.add(
            trace_id=b"t" * 16, span_id=spans[0].span_id, attributes=spans[0].attributes
        ).body.string_value = "Fee?"
        yield request.SerializeToString() + embed_logs(logs.SerializeToString())
    yield from (json.dumps(export).encode() for export in EXPORTS)


def mutate(data: bytes, max_size: int, seed: int) -> bytes:
    """Changing bytes mostly breaks the framing, so half the time change an attribute instead."""
    rng = random.Random(seed)
    if rng.random() < 0.5:
        with suppress(OtlpError, IndexError):
            request = parse_request(data)
            span = rng.choice(request.resource_spans[0].scope_spans[0].spans)
            if len(span.attributes) > rng.randrange(4, 12):
                del span.attributes[rng.randrange(1, len(span.attributes))]
            add_attribute(span, rng)
            changed: bytes = request.SerializeToString()
            if len(changed) <= max_size:
                return changed
    return bytes(atheris.Mutate(data, max_size))


def check(data: bytes) -> None:
    requests = []
    with suppress(OtlpError):
        requests.append(parse_request(data))
    with suppress(OtlpError):
        requests += parse_json(data)
    # The round trip is most of the cost, so only some inputs make it.
    for request in requests if len(data) % 8 == 0 else []:
        text = to_json(request)
        assert [to_json(again) for again in parse_json(text)] == [text]
    requests += (
        part for part in read_trace_file(io.BytesIO(data)) if not isinstance(part, OtlpError)
    )
    with suppress(OtlpError):
        check_stored(b"".join(request.SerializeToString() for request in requests))


def check_stored(request: bytes) -> None:
    spans, *logs = split_with_logs(request)
    assert spans.signal is SPANS
    for trace_id, fragment in spans.fragments.items():
        own = (each.fragments[trace_id].encode() for each in logs if trace_id in each.fragments)
        try:
            decoded = decode_spans(fragment.encode() + b"".join(map(embed_logs, own)))
        except OtlpError as error:
            raise AssertionError("what was taken cannot be read back") from error
        assert len(decoded) == len(fragment.records)
        _dialects.assemble(decoded)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    corpus = Path(sys.argv[1])
    if corpus.is_file():
        check(corpus.read_bytes())
        return
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    defaults = ["-max_len=16384", "-timeout=20", f"-artifact_prefix={corpus}-"]
    atheris.Setup([sys.argv[0], *defaults, *sys.argv[1:]], check, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
