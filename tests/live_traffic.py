"""Live traces as the SDK sends them, and a monitor with a clock that a test sets."""

import json
import time

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from whichlayer import _attributes as names
from whichlayer_collector._otlp import Feedback, encode_feedback
from whichlayer_evaluators._live.monitor import BatchScorer, Monitor
from whichlayer_evaluators._settings import Settings

FACT = "The payout fee for M-4821 is 2.9%."


def hex_id(number):
    return f"{number:032x}"


def _said(role, text):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


def _span(trace, number, parent, attributes, error=None):
    made = Span(
        trace_id=trace.to_bytes(16),
        span_id=number.to_bytes(8),
        parent_span_id=parent,
        name=attributes[names.NAME],
        start_time_unix_nano=trace * 1000 + number,
        end_time_unix_nano=trace * 1000 + 100 - number,
        status=Status(code=Status.STATUS_CODE_ERROR, message=error) if error else None,
    )
    for key, value in attributes.items():
        field = "int_value" if isinstance(value, int) else "string_value"
        if value is not None:
            setattr(made.attributes.add(key=key).value, field, value)
    return made


def asked(trace, *, query="fee M-4821", answer=FACT, ending=None, error=None, parent="", **tags):
    """The spans of an agent and of its one search. It starts at 1000 ns times its number."""
    agent = {
        names.KIND: "agent",
        names.NAME: "support",
        names.SPAN_COUNT: 2,
        names.INPUT_MESSAGES: _said("user", "What is the payout fee for M-4821?"),
        names.OUTPUT_MESSAGES: answer and _said("assistant", answer),
        names.ENDING: ending,
        names.CONVERSATION: tags.get("session"),
        names.TAGS: json.dumps(tags),
    }
    search = {
        names.KIND: "retrieval",
        names.NAME: "search",
        names.QUERY: query,
        names.RETRIEVED: json.dumps([{"id": "fees", "content": FACT}]),
    }
    return [
        _span(trace, 1, bytes.fromhex(parent), agent, error),
        _span(trace, 2, (1).to_bytes(8), search, error),
    ]


def send(store, *traces):
    request = ExportTraceServiceRequest()
    request.resource_spans.add().scope_spans.add(spans=[s for spans in traces for s in spans])
    store.add_requests([request])


def rate(store, trace, thumb="down", comment=None, at=None):
    """A user's thumb on the trace with this number or id, as the SDK sends it."""
    id = trace if isinstance(trace, str) else hex_id(trace)
    return store.add_spans(encode_feedback([Feedback(id, thumb, comment, at or time.time_ns())]))


def monitor_of(store, *after, ahead=0, around=lambda score: score, batch_size=200, **settings):
    """Its clock is `ahead` by so many seconds. `around` wraps the scoring of a batch."""
    chosen = Settings(**settings)

    def clock():
        return time.time_ns() + ahead * 10**9

    scorer = around(BatchScorer(store, chosen))
    return Monitor(store, chosen, scorer, after, batch_size=batch_size, clock=clock)


def monitored(store, **options):
    monitor = monitor_of(store, **options)
    monitor.once()
    return monitor.tally


def in_queue(store, why):
    return {int(each.trace_id, 16) for each in store.queue.newest(why, 10_000)}
