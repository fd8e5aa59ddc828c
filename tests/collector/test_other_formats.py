"""Other tools' exports of one invented trace all read as that trace."""

import io
import json
import random

import pandas as pd
import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from opentelemetry.trace import StatusCode

from whichlayer_collector._dialects import assemble
from whichlayer_collector._otlp import OtlpError, read_trace_file
from whichlayer_collector._otlp.formats.fields import time_ns_of
from whichlayer_collector._store import Store

TRACE = "0" * 28 + "abc0"
QUESTION, ANSWER = "What does a day pass cost in Zürich?", "It costs $9."
START_S, START = 1_790_000_000, "2026-09-21T14:13:20"
DOCUMENT = {"document.id": "fares", "document.content": "A day pass is $9.", "document.score": 0.5}
FOUND = {f"retrieval.documents.0.{key}": value for key, value in DOCUMENT.items()}
STEPS = [
    ("desk", "AGENT", {"input.value": QUESTION, "output.value": ANSWER, "session.id": "s1"}),
    ("search", "RETRIEVER", {"input.value": "day pass", **FOUND}),
    ("fare", "TOOL", {"input.value": '{"zone": 1}'}),
    ("write", "LLM", {"llm.token_count.prompt": 12, "llm.token_count.completion": 3}),
]
"""The first is the root, and `fare` fails. Step N starts N seconds in."""


def attributes_of(kind, attributes):
    return {"openinference.span.kind": kind, **attributes}


def iso(number, ending="+00:00"):
    return f"{START[:-1]}{number}{ending}"


def jaeger():
    def tags(values):
        kinds = {str: "string", int: "int64", float: "float64", bool: "bool"}
        return [{"key": k, "type": kinds[type(v)], "value": v} for k, v in values.items()]

    failure = {"error": True, "otel.status_description": "no zone"}
    spans = [
        {
            "traceID": "abc0",
            "spanID": f"{n + 1:x}",
            "operationName": name,
            "references": [{"refType": "CHILD_OF", "traceID": "abc0", "spanID": "1"}] if n else [],
            "startTime": (START_S + n) * 10**6,
            "duration": 10**6 if n else 5 * 10**6,
            "tags": tags(attributes_of(kind, values) | (failure if name == "fare" else {})),
            "logs": [{"timestamp": START_S * 10**6, "fields": tags({"event": "begun", "n": 1})}],
            "processID": "p1",
            "warnings": None,
        }
        for n, (name, kind, values) in enumerate(STEPS)
    ]
    trace = {"traceID": "abc0", "spans": spans, "processes": {"p1": {"serviceName": "desk"}}}
    return {"data": [trace], "total": 0, "errors": None}


def phoenix():
    return [
        {
            "id": "U3Bhbjox",
            "name": name,
            "context": {"trace_id": TRACE, "span_id": f"{n + 1:016x}"},
            "span_kind": kind,
            "parent_id": f"{1:016x}" if n else None,
            "start_time": iso(n),
            "end_time": iso(n + 1 if n else 5),
            "status_code": "ERROR" if name == "fare" else "OK",
            "status_message": "no zone" if name == "fare" else "",
            "attributes": values,
            "events": [],
        }
        for n, (name, kind, values) in enumerate(STEPS)
    ]


def phoenix_frame():
    rows = phoenix()
    rows[1]["attributes"] = {"input": {"value": "day pass"}, "retrieval": {"documents": [DOCUMENT]}}
    frame = pd.json_normalize(rows).set_index("context.span_id", drop=False)
    return frame.assign(**{key: pd.to_datetime(frame[key]) for key in ("start_time", "end_time")})


def langfuse(ids=("1", "2", "3", "4")):
    documents = [{"id": "fares", "text": "A day pass is $9."}]
    parts = [
        {"type": "SPAN", "input": json.dumps(QUESTION), "output": ANSWER, "sessionId": "s1"},
        {"type": "RETRIEVER", "input": {"query": "day pass"}, "output": documents},
        {"type": "TOOL", "input": '{"zone": 1}', "level": "ERROR", "statusMessage": "no zone"},
        {"type": "GENERATION", "model": "mine", "usageDetails": {"input": 12, "output": 3}},
    ]
    return [
        {
            "id": ids[n],
            "traceId": TRACE,
            "parentObservationId": ids[0] if n else None,
            "name": STEPS[n][0],
            "startTime": iso(n, ".000Z"),
            "endTime": iso(n + 1 if n else 5, ".000Z"),
            "metadata": "{}",
            **part,
        }
        for n, part in enumerate(parts)
    ]


def langfuse_download(observations):
    trace = {"id": TRACE, "name": "desk", "timestamp": iso(0, "Z"), "sessionId": "s1"}
    trace |= {"input": json.dumps(QUESTION), "output": json.dumps(ANSWER), "observations": []}
    return {"trace": trace, "observations": observations}


def langfuse_blob_storage():
    names = {"traceId": "trace_id", "parentObservationId": "parent_observation_id"}
    names |= {"startTime": "start_time", "endTime": "end_time", "model": "provided_model_name"}
    rows = [{names.get(key, key): value for key, value in each.items()} for each in langfuse()]
    for row in rows:
        row["parent_observation_id"] = row["parent_observation_id"] or ""
        row["start_time"] = row["start_time"].replace("T", " ").removesuffix("Z")
    return "\n".join(map(json.dumps, rows))


def zipkin():
    return [
        [
            {
                "traceId": "abc0",
                "id": f"{n + 1:016x}",
                **({"parentId": f"{1:016x}"} if n else {}),
                "name": name,
                "timestamp": (START_S + n) * 10**6,
                "duration": 10**6 if n else 5 * 10**6,
                "localEndpoint": {"serviceName": "desk"},
                "tags": {key: str(value) for key, value in attributes_of(kind, values).items()}
                | ({"error": "no zone"} if name == "fare" else {}),
            }
            for n, (name, kind, values) in enumerate(STEPS)
        ]
    ]


def console():
    """From the real exporter."""
    out, provider = io.StringIO(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=out)))
    tracer = provider.get_tracer("shop")
    (name, *root), *steps = STEPS
    with tracer.start_as_current_span(
        name, attributes=attributes_of(*root), start_time=START_S * 10**9
    ):
        for n, (name, *step) in enumerate(steps, 1):
            with tracer.start_span(
                name, None, attributes=attributes_of(*step), start_time=(START_S + n) * 10**9
            ) as made:
                if name == "fare":
                    made.set_status(StatusCode.ERROR, "no zone")
    return out.getvalue()


def otlp_spans():
    """As Phoenix's /spans/otlpv1 gives them: OTLP's spans, with no resource around them."""
    kinds = {str: "string_value", int: "int_value", float: "double_value"}
    spans = [
        {
            "trace_id": TRACE,
            "span_id": f"{n + 1:016x}",
            "parent_span_id": f"{1:016x}" if n else None,
            "name": name,
            "start_time_unix_nano": (START_S + n) * 10**9,
            "end_time_unix_nano": (START_S + (n + 1 if n else 5)) * 10**9,
            "status": {"code": 2, "message": "no zone"} if name == "fare" else None,
            "attributes": [
                {"key": key, "value": {kinds[type(value)]: value}}
                for key, value in attributes_of(kind, values).items()
            ],
        }
        for n, (name, kind, values) in enumerate(STEPS)
    ]
    return {"data": spans, "next_cursor": None}


UUIDS = [f"9b2f6a1e-0000-4000-8000-00000000000{n}" for n in range(4)]
ROOTLESS = [each | {"parentObservationId": None} for each in langfuse(UUIDS)[1:]]
EXPORTS = {
    "jaeger": jaeger,
    "jaeger, one trace": lambda: jaeger()["data"][0],
    "phoenix's api": lambda: {"data": phoenix(), "next_cursor": None},
    "phoenix's command": lambda: [{"traceId": TRACE, "spans": phoenix(), "duration": 5000}],
    "phoenix's frame by row": lambda: phoenix_frame().to_json(
        orient="records", lines=True, date_format="iso"
    ),
    "phoenix's frame by column": lambda: phoenix_frame().to_json(date_format="iso"),
    "langfuse's download": lambda: langfuse_download(langfuse()),
    "langfuse's download with no root": lambda: langfuse_download(ROOTLESS),
    "langfuse's api": lambda: {"data": langfuse(UUIDS), "meta": {}},
    "langfuse's blob storage": langfuse_blob_storage,
    "zipkin": zipkin,
    "console": console,
    "otlp spans": otlp_spans,
}


def file_of(export):
    return io.BytesIO(
        (export if isinstance(export, str) else json.dumps(export, indent=1)).encode()
    )


def errors_in(export):
    return [str(part) for part in read_trace_file(file_of(export)) if isinstance(part, OtlpError)]


@pytest.fixture(scope="module")
def store():
    with Store.open("sqlite://") as opened:
        yield opened


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_reads_as_the_trace_and_imports_once(store, name):
    store.prune(before_ns=None, keep=0)
    export = EXPORTS[name]()
    imported = store.import_file(file_of(export))
    assert (imported.errors, imported.added.stored) == ([], 4)
    assert store.import_file(file_of(export)).added.repeated == 4
    [trace_id] = imported.trace_ids
    assert name == "console" or trace_id == TRACE
    [trace] = assemble(store.spans(trace_id))
    assert (trace.question, trace.answer, trace.gap) == (QUESTION, ANSWER, None)
    assert (trace.start_ns, trace.tags["session"]) == (START_S * 10**9, "s1")
    search, fare, write = trace.steps
    assert (search.query, [found.id for found in search.documents]) == ("day pass", ["fares"])
    assert (fare.name, fare.arguments, fare.error) == ("fare", {"zone": 1}, "no zone")
    assert (write.input_tokens, write.output_tokens) == (12, 3)


def test_jaegers_logs_are_events_and_its_process_is_the_resource(store):
    store.prune(before_ns=None, keep=0)
    store.import_file(file_of(jaeger()))
    root = store.spans(TRACE)[0]
    assert (root.events[0].name, root.events[0].attributes) == ("begun", {"n": 1})
    assert (root.resource, root.end_ns - root.start_ns) == ({"service.name": "desk"}, 5 * 10**9)


def test_phoenixs_metadata_is_one_object_again(store):
    store.prune(before_ns=None, keep=0)
    root = phoenix()[0] | {"attributes": {"metadata.case": "q1", "metadata.plan": "pro"}}
    store.import_file(file_of(root))
    assert json.loads(store.spans(TRACE)[0].attributes["metadata"]) == {"case": "q1", "plan": "pro"}


@pytest.mark.parametrize("observations", [{}, {"observations": ["an-id"]}])
def test_a_langfuse_trace_without_its_steps_is_refused(observations):
    trace = {"id": TRACE, "timestamp": iso(0), "input": QUESTION, **observations}
    [error] = errors_in({"data": [trace]})
    assert "Export the observations" in error


def test_a_bad_span_is_named_and_costs_no_other():
    spans = phoenix()
    spans[2]["start_time"] = "yesterday"
    parts = list(read_trace_file(file_of(spans)))
    assert [isinstance(part, OtlpError) for part in parts] == [False, False, True, False]
    assert "Phoenix" in str(parts[2])
    assert "yesterday" in str(parts[2])


@pytest.mark.parametrize(
    "given",
    [
        *(START_S * 10**power + 10**power // 2 for power in (3, 6, 9)),
        START_S + 0.5,
        str(START_S * 1000 + 500),
        f"{START}.5Z",
        f"{START}.500000000",
        "2026-09-21 16:13:20.5+02:00",
    ],
)
def test_a_time_is_read_in_any_unit_or_zone(given):
    assert time_ns_of(given) == START_S * 10**9 + 5 * 10**8


def test_a_value_of_the_wrong_type_anywhere_is_read_or_refused_and_never_raises():
    def twisted(value):
        if rng.random() < 0.03:
            return rng.choice(
                [None, "", "x\ud83d", -1, 1e400, 10**30, True, [], [[1]], {}, {"a": 1}]
            )
        if isinstance(value, list):
            return [twisted(item) for item in value]
        return {k: twisted(v) for k, v in value.items()} if isinstance(value, dict) else value

    rng = random.Random(0)
    exports = [export for make in EXPORTS.values() if not isinstance(export := make(), str)]
    refused = sum(bool(errors_in([twisted(export)])) for export in exports for _ in range(40))
    assert 0 < refused < 40 * len(exports)
