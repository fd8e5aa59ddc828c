"""What an evaluation turns on: each model call is seen once, and only while it lasts."""

import json
import subprocess
import sys
from pathlib import Path

import agents
import pydantic_ai
import pytest
from anthropic.resources.messages import Messages
from langchain_core.callbacks import BaseCallbackManager
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableLambda
from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.llms.callbacks import llm_completion_callback
from openai import AsyncOpenAI, OpenAI
from openinference.instrumentation import TraceConfig
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry import trace
from opentelemetry.instrumentation.instrumentor import BaseInstrumentor
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

import whichlayer as wl
from guarded import with_openai_agents  # noqa: F401 (it keeps the SDK's traces from OpenAI)
from guarded.with_plain_loops import on_anthropic, on_openai
from whichlayer_collector import StepKind
from whichlayer_evaluators import evaluate
from whichlayer_evaluators._runs import story_of

CASES = [{"id": "a", "question": "How long does a refund take?", "must_include": "5 business days"}]

pytestmark = [
    pytest.mark.usefixtures("model"),
    pytest.mark.filterwarnings("ignore::pydantic.warnings.PydanticDeprecationWarning"),
]


def ask(question):
    return on_openai(question, tools=())


def ask_anthropic(question):
    return on_anthropic(question, tools=())


def traced(agent, **options):
    return story_of(evaluate(agent, CASES, **options), "a").trace


def model_calls(made):
    return [step for step in made.steps if step.kind is StepKind.MODEL]


class Chat(BaseChatModel):
    _llm_type = "chat"

    def _generate(self, messages, *args, **kwargs):
        usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
        said = AIMessage(ask_anthropic(messages[-1].text), usage_metadata=usage)
        return ChatResult(generations=[ChatGeneration(message=said)])


class Llama(CustomLLM):
    @property
    def metadata(self):
        return LLMMetadata()

    @llm_completion_callback()
    def complete(self, prompt, formatted=False, **kwargs):
        return CompletionResponse(text=ask(prompt), raw={"usage": {"prompt_tokens": 100}})

    def stream_complete(self, *args, **kwargs):
        raise NotImplementedError


async def on_agents_sdk(question, **config):
    async with AsyncOpenAI() as client:
        support = agents.Agent("a", model=agents.OpenAIChatCompletionsModel("gpt-4o-mini", client))
        done = await agents.Runner.run(support, question, run_config=agents.RunConfig(**config))
    return done.final_output


async def on_agents_sdk_with_its_tracing_off(question):
    return await on_agents_sdk(question, tracing_disabled=True)


async def on_pydantic_ai(question):
    async with AsyncOpenAI() as client:
        model = OpenAIChatModel("gpt-4o-mini", provider=OpenAIProvider(openai_client=client))
        return (await pydantic_ai.Agent(model).run(question)).output


def on_langchain(question):
    return Chat().invoke(question).text


def on_a_client_inside_langchain(question):
    return RunnableLambda(ask).invoke(question)


def on_llamaindex(question):
    return Llama().complete(question).text


@pytest.mark.parametrize(
    "agent",
    [
        ask_anthropic,
        on_agents_sdk,
        on_agents_sdk_with_its_tracing_off,
        on_pydantic_ai,
        on_langchain,
        on_a_client_inside_langchain,
        on_llamaindex,
    ],
)
def test_a_model_call_under_a_framework_counts_once(agent):
    made = traced(agent)
    [call] = model_calls(made)
    assert (CASES[0]["question"] in call.prompt, made.input_tokens) == (True, 100)


def test_what_was_turned_on_is_turned_off():
    def held():
        processors = agents.tracing.get_trace_provider().get_processors()
        wrapped = OpenAI.request, Messages.create, BaseCallbackManager.__init__
        return *wrapped, processors, pydantic_ai.Agent._instrument_default

    before, during = held(), []
    evaluate(lambda question: during.extend(held()) or "Done.", CASES)
    assert [a is b for a, b in zip(before, during, strict=True)] == [False] * 5
    assert held() == before


@pytest.mark.parametrize("when", ["before", "in the agent"])
def test_the_users_own_call_of_the_instrumentor_holds_and_stays_on(when):
    def instrument():
        OpenAIInstrumentor().instrument(config=TraceConfig(hide_inputs=True))

    def agent(question):
        if when == "in the agent":
            instrument()
        return ask(question)

    if when == "before":
        instrument()
    try:
        [call] = model_calls(traced(agent))
        assert CASES[0]["question"] not in (call.prompt or "")
        assert OpenAIInstrumentor().is_instrumented_by_opentelemetry
    finally:
        OpenAIInstrumentor().uninstrument()


def test_a_library_with_another_instrumentor_is_left_to_it():
    class Other(BaseInstrumentor):
        def instrumentation_dependencies(self):
            return ["openai>=0.27"]

        def _uninstrument(self):
            pass

    Other().instrument()
    try:
        assert model_calls(traced(ask)) == []
    finally:
        Other().uninstrument()
    assert len(model_calls(traced(ask))) == 1


def test_a_call_inside_the_users_own_span_for_it_counts_once():
    def agent(question):
        attributes = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 7}
        with trace.get_tracer("own").start_as_current_span("chat", attributes=attributes):
            return ask(question)

    assert [call.input_tokens for call in model_calls(traced(agent))] == [7]


@pytest.mark.parametrize(
    ("statements", "tokens", "cost"),
    [
        ([{"model": "gpt-4o-mini", "input_tokens": 100, "cost": 0.5}] * 2, 200, 1.0),
        ([{"input_tokens": 200, "cost": 0.5}], 200, 0.5),
        ([{"model": "another", "input_tokens": 7, "cost": 0.5}], 207, 0.500054),
    ],
    ids=["each call", "their total", "another model"],
)
def test_usage_by_hand_takes_the_place_of_the_calls_that_it_tells_of(statements, tokens, cost):
    def agent(question):
        answer = ask(ask(question))
        for statement in statements:
            wl.usage(**statement)
        return answer

    made = traced(agent)
    assert (made.input_tokens, made.cost, made.gap) == (tokens, pytest.approx(cost), None)


def test_the_standard_variable_leaves_a_library_alone(monkeypatch):
    monkeypatch.setenv("OTEL_PYTHON_DISABLED_INSTRUMENTATIONS", "redis, openai")
    assert model_calls(traced(ask)) == []


def test_only_the_missing_packages_of_libraries_that_a_trial_used_are_named(monkeypatch, caplog):
    for library in "openai", "anthropic", "langchain":
        monkeypatch.setitem(sys.modules, f"openinference.instrumentation.{library}", None)
    evaluate(on_pydantic_ai, CASES)
    assert "pip install" not in caplog.text
    evaluate(on_a_client_inside_langchain, CASES)
    command = "pip install openinference-instrumentation-langchain"
    assert f"{command} openinference-instrumentation-openai\n" in caplog.text


def test_libraries_imported_in_trials_are_traced_and_the_applications_exporter_gets_none_of_it():
    Path("agent.py").write_text(
        "from opentelemetry import trace\n"
        "from opentelemetry.sdk.trace import TracerProvider\n"
        "from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor\n"
        "from guarded.with_plain_loops import on_anthropic, on_openai\n"
        "provider = TracerProvider()\n"
        "exporter = ConsoleSpanExporter(out=open('vendor.txt', 'w'))\n"
        "provider.add_span_processor(SimpleSpanProcessor(exporter))\n"
        "trace.set_tracer_provider(provider)\n"
        "def answer(question):\n"
        "    from langchain_core.language_models import FakeListChatModel\n"
        "    provider.get_tracer('own').start_span('its own span').end()\n"
        "    said = on_anthropic(on_openai(question, ()), ())\n"
        "    return FakeListChatModel(responses=[said]).invoke('Say it.').text\n"
    )
    script = (
        "import agent\n"
        "from whichlayer_evaluators import evaluate\n"
        "from whichlayer_evaluators._runs import story_of\n"
        f"cases = [{CASES[0]} | {{'id': id}} for id in 'abcd']\n"
        "run = evaluate(agent.answer, cases, concurrency=4)\n"
        "steps = [story_of(run, id).trace.steps for id in 'abcd']\n"
        "print([sum(step.kind == 'model' for step in each) for each in steps])\n"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stderr, json.loads(done.stdout or "null")) == ("", [3, 3, 3, 3])
    sent = Path("vendor.txt").read_text()
    assert (sent.count("its own span"), "refund" in sent) == (4, False)
