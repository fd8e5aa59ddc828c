"""`init(instrument=True)`, in production."""

import sys

import agents
import pytest
from langchain_core.language_models import FakeListChatModel
from openai import OpenAI
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import whichlayer as wl
from guarded.model import Model
from guarded.with_plain_loops import on_anthropic, on_openai, pay_back
from whichlayer._instrumentation import instrumentation
from whichlayer_collector import StepKind

QUESTION = "Refund card 4111111111111111?"
CARD = r"[0-9]{16}"


@pytest.fixture(autouse=True)
def _model(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    with Model() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield
    instrumentation.in_production(False)


@pytest.mark.parametrize("loop", [on_openai, on_anthropic])
def test_a_plain_loops_calls_and_tokens_are_recorded_and_redacted(loop, traces, written):
    wl.init(instrument=True, redact=CARD)
    wl.agent(lambda question: loop(question))(QUESTION)
    [made] = traces()
    assert [step.kind for step in made.steps] == [StepKind.MODEL, StepKind.TOOL, StepKind.MODEL]
    assert (made.input_tokens, made.gap, b"4111111111111111" in written()) == (200, None, False)


def test_a_framework_is_recorded_with_no_decorator_at_all(traces):
    wl.init(instrument=True)
    FakeListChatModel(responses=["Soon."]).invoke("When?")
    assert [(made.question, made.answer) for made in traces()] == [("When?", "Soon.")]


@pytest.mark.parametrize("agent", [on_openai, wl.agent(on_openai)], ids=["bare", "decorated"])
def test_a_trace_that_is_not_sampled_has_no_model_calls_either(agent, traces):
    wl.init(instrument=True, sample_rate=0)
    agent(QUESTION)
    assert traces() == []


def test_it_is_off_by_default_and_a_later_init_turns_it_off(traces):
    before = OpenAI.request
    on_openai(QUESTION)
    wl.init(instrument=True)
    wl.init()
    on_openai(QUESTION)
    assert (traces(), OpenAI.request) == ([], before)


def test_it_stays_on_after_an_evaluation_and_stops_no_tool(traces, trial):
    wl.init(instrument=True)
    assert trial(lambda question: on_openai(question, ())).input_tokens == 100
    wl.agent(on_openai)(QUESTION, [lambda query: [], pay_back])
    assert [made.input_tokens for made in traces()] == [300]


@pytest.mark.parametrize(("export", "sent"), [(True, 0), (False, 1)])
def test_the_applications_exporter_gets_model_calls_only_if_it_delivers_ours_and_then_redacted(
    export, sent, monkeypatch
):
    provider, vendor = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(vendor))
    wl.init(instrument=True, redact=CARD, export=export)
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    on_openai(QUESTION, ())
    spans = [span.to_json() for span in vendor.get_finished_spans()]
    assert ["Refund card" in each and "41111111" not in each for each in spans] == [True] * sent


def test_the_agents_sdk_keeps_its_processors_in_production_but_not_in_an_evaluation(trial):
    own = agents.tracing.processors.BatchTraceProcessor(
        agents.tracing.processors.ConsoleSpanExporter()
    )

    def has_it(question):
        return str(own in agents.tracing.get_trace_provider().get_processors())

    agents.set_trace_processors([own])
    try:
        assert trial(has_it).answer == "False"
        wl.init(instrument=True)
        assert (has_it(""), len(agents.tracing.get_trace_provider().get_processors())) == (
            "True",
            2,
        )
    finally:
        agents.set_trace_processors([])


def test_a_missing_package_is_named_once_when_its_library_is_used(monkeypatch, caplog):
    for library in "openai", "anthropic":
        monkeypatch.setitem(sys.modules, f"openinference.instrumentation.{library}", None)
    wl.init(instrument=True)
    on_openai(QUESTION)
    assert caplog.messages == [
        "whichlayer: to trace openai: pip install 'openinference-instrumentation-openai'"
    ]
