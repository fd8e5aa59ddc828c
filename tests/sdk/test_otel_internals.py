"""Each test fails when OpenTelemetry changes a private name that the SDK relies on."""

import asyncio
import contextvars
import re

import pytest
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.instrumentation.instrumentor import BaseInstrumentor
from opentelemetry.instrumentation.utils import is_instrumentation_enabled
from opentelemetry.sdk.trace import SpanLimits, TracerProvider, export, sampling
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from whichlayer import _otel_internals as internals


def test_no_other_file_names_anything_private_of_opentelemetrys(repository):
    private = re.compile(
        r"opentelemetry[\w.]*(\._| import .*\b_)|\b(trace|provider|span)\._[a-zA-Z]"
    )
    files = (repository / "sdk").rglob("*.py")
    assert [f.name for f in files if private.search(f.read_text("utf-8"))] == ["_otel_internals.py"]


def test_a_stand_in_is_the_global_provider_and_leaves_the_application_its_turn(monkeypatch):
    for name in "_TRACER_PROVIDER", "_TRACER_PROVIDER_SET_ONCE":
        monkeypatch.setattr(trace, name, getattr(trace, name))
    ours, theirs, told = trace.ProxyTracerProvider(), trace.NoOpTracerProvider(), []
    internals.stand_in_as_global_provider(ours, lambda: told.append(trace.get_tracer_provider()))
    assert trace.get_tracer_provider() is ours
    trace.set_tracer_provider(theirs)
    assert told == [theirs]


def test_a_wrapped_sampler_decides_for_tracers_that_already_exist():
    provider = TracerProvider(sampling.TraceIdRatioBased(0), shutdown_on_exit=False)
    tracer = provider.get_tracer("library")
    internals.wrap_sampler(provider.sampler, lambda _: sampling.ALWAYS_ON.should_sample)
    assert tracer.start_span("s").is_recording()


@pytest.mark.parametrize("processor", [export.BatchSpanProcessor, export.SimpleSpanProcessor])
def test_the_url_of_the_applications_exporter_is_found(monkeypatch, processor):
    provider, url = TracerProvider(shutdown_on_exit=False), "http://collector.invalid/v1/traces"
    provider.add_span_processor(processor(OTLPSpanExporter(url)))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    found = internals.exported_to()
    provider.shutdown()
    assert found == {url}


def test_a_span_from_elsewhere_reaches_a_providers_exporter():
    provider, exporter = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    span = TracerProvider(shutdown_on_exit=False).get_tracer("library").start_span("s")
    internals.export_through(provider, span)
    assert exporter.get_finished_spans() == (span,)


def test_an_instrumentor_is_listed_while_it_is_on():
    class Own(BaseInstrumentor):
        instrumentation_dependencies = _uninstrument = staticmethod(list)

    Own().instrument()
    assert Own() in internals.active_instrumentors()
    Own().uninstrument()
    assert Own() not in internals.active_instrumentors()


def test_instrumentations_see_that_they_are_suppressed():
    context = contextvars.copy_context()
    context.run(internals.suppress_instrumentation)
    assert (context.run(is_instrumentation_enabled), is_instrumentation_enabled()) == (False, True)


def test_the_context_manager_spans_the_whole_of_a_coroutine():
    events = []

    @internals.span_context_manager
    def span():
        yield
        events.append("ended")

    @span()
    async def work():
        events.append("ran")

    asyncio.run(work())
    assert events == ["ran", "ended"]


def test_attributes_skip_the_check_unless_a_limit_applies(monkeypatch):
    def span_under(**limits):
        provider = TracerProvider(span_limits=SpanLimits(**limits), shutdown_on_exit=False)
        return provider.get_tracer("library").start_span("s")

    free, limited = span_under(), span_under(max_attribute_length=2)
    monkeypatch.setattr(free, "set_attributes", None)
    for span in free, limited:
        internals.set_scalar_attributes(span, {"a": "text"})
    assert (free.attributes, limited.attributes) == ({"a": "text"}, {"a": "te"})
