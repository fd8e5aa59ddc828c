"""Asks an example its questions, with the stock exporters on.

Usage: send.py SWITCH MODULE:AGENT QUESTION...

It runs in the framework's own environment, and imports nothing of ours.
"""

import asyncio
import inspect
import pkgutil
import sys

import tracing
from opentelemetry import _logs, trace
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor


async def ask_in_one_loop(agent, questions):
    for question in questions:
        await agent(question)


def main(switch, target, *questions):
    spans, logs = TracerProvider(), LoggerProvider()
    spans.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
    trace.set_tracer_provider(spans)
    _logs.set_logger_provider(logs)
    getattr(tracing, switch)()
    agent = pkgutil.resolve_name(target)
    if inspect.iscoroutinefunction(agent):
        asyncio.run(ask_in_one_loop(agent, questions))
        return
    if switch == "openai":
        # A bare client has no span around its calls. A web framework's span would be this one.
        agent = spans.get_tracer("shop").start_as_current_span("POST /ask")(agent)
    for question in questions:
        agent(question)


if __name__ == "__main__":
    main(*sys.argv[1:])
