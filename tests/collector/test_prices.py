import subprocess
import sys
from dataclasses import replace

import pytest

from whichlayer import _attributes as names
from whichlayer_collector import Step, StepKind
from whichlayer_collector._dialects import Hints, Price, assemble
from whichlayer_collector._dialects.steps.prices import list_cost, own_cost
from whichlayer_collector._span import Span

JANUARY_2025 = 1_736_000_000 * 10**9
MILLION = 10**6
CALL = Step(kind=StepKind.MODEL, name="", input_tokens=MILLION, output_tokens=MILLION)


def usage(id, model, **more):
    attributes = {names.KIND: "model", names.MODEL: model, **more}
    attributes |= {names.INPUT_TOKENS: MILLION, names.OUTPUT_TOKENS: MILLION}
    return Span(trace_id="t", span_id=id, start_ns=JANUARY_2025, attributes=attributes)


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        (None, "gpt-4o-mini"),
        ("openai", "gpt-4o-mini-2024-07-18"),
        ("openai.responses", "gpt-4o-mini"),
        ("gateway", "openai/gpt-4o-mini"),
    ],
)
def test_a_known_model_costs_its_list_price(provider, model):
    call = replace(CALL, provider=provider, model=model)
    assert list_cost(call, JANUARY_2025) == pytest.approx(0.15 + 0.60)
    cached = replace(call, cache_read_tokens=MILLION // 2)
    assert list_cost(cached, JANUARY_2025) == pytest.approx(0.075 + 0.0375 + 0.60)


@pytest.mark.parametrize(
    "changes",
    [
        {"model": "our-own-model"},
        {"model": None},
        {"provider": "our-own-cluster"},
        {"input_tokens": None},
        {"output_tokens": None},
    ],
)
def test_an_unknown_price_or_count_gives_no_cost(changes):
    assert list_cost(replace(CALL, **{"model": "gpt-4o-mini", **changes}), JANUARY_2025) is None


def test_one_call_with_no_price_leaves_the_trace_without_a_cost():
    known, unknown = usage("1", "gpt-4o-mini"), usage("2", "our-own-model")
    assert assemble([known])[0].cost == pytest.approx(0.75)
    assert assemble([known, unknown])[0].cost is None


def test_the_users_table_beats_the_list_and_a_stated_cost_beats_both():
    hints = Hints(prices={"GPT-4o-mini": Price(input=0, output=0)})
    assert assemble([usage("1", "openai/gpt-4o-mini-2024-07-18")], hints)[0].cost == 0
    assert assemble([usage("1", "gpt-4o-mini", **{names.COST: 3.0})], hints)[0].cost == 3


def test_a_price_is_not_lent_to_a_model_with_a_longer_name():
    assert own_cost(replace(CALL, model="big-mini"), {"big": Price(input=1, output=1)}) is None


def test_cached_tokens_have_their_own_prices_or_else_that_of_input():
    call = replace(CALL, model="m", cache_read_tokens=500_000, cache_write_tokens=100_000)
    prices = {"m": Price(input=10, output=20, cache_read=1, cache_write=30)}
    assert own_cost(call, prices) == pytest.approx(4 + 0.5 + 3 + 20)
    assert own_cost(replace(call, input_tokens=400_000), prices) == pytest.approx(4 + 0.5 + 3 + 20)
    assert own_cost(call, {"m": Price(input=10, output=20)}) == pytest.approx(30)


def test_the_table_is_not_loaded_before_a_call_needs_it():
    code = "import sys, whichlayer_collector._dialects; sys.exit('genai_prices' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0


@pytest.mark.parametrize(
    ("provider", "model", "seller", "name"),
    [
        ("strands-agents", "gpt-4o-mini", "openai", "gpt-4o-mini"),
        ("gcp.vertex.agent", "openai/gpt-4o-mini", "openai", "gpt-4o-mini"),
        ("gcp.gen_ai", "gemini-2.0-flash", "google", "gemini-2.0-flash"),
        ("gcp.gemini", "models/gemini-2.0-flash", "google", "gemini-2.0-flash"),
        (None, "models/gemini-2.0-flash", "google", "gemini-2.0-flash"),
        ("x_ai", "grok-3", "x-ai", "grok-3"),
        (None, "amazon.nova-lite-v1:0", "aws", "amazon.nova-lite-v1:0"),
        (None, "meta.llama3-1-70b-instruct-v1:0", "aws", "meta.llama3-1-70b-instruct-v1:0"),
        ("strands-agents", "us.anthropic.claude-sonnet-4-20250514-v1:0", "aws", None),
    ],
)
def test_other_names_of_a_provider_or_a_model_get_its_list_price(provider, model, seller, name):
    listed = list_cost(replace(CALL, provider=seller, model=name or model), JANUARY_2025)
    assert listed > 0
    assert list_cost(replace(CALL, provider=provider, model=model), JANUARY_2025) == listed


def genai_counts(**counts):
    named = {f"gen_ai.usage.{key.replace('__', '.')}": value for key, value in counts.items()}
    return {names.INPUT_TOKENS: 2000, names.OUTPUT_TOKENS: 50, names.MODEL: "m"} | named


def inference_counts(**counts):
    counts = {"prompt": 2000, "completion": 50} | counts
    named = {f"llm.token_count.{key.replace('__', '.')}": value for key, value in counts.items()}
    return {"openinference.span.kind": "LLM", "llm.model_name": "m"} | named


@pytest.mark.parametrize(
    ("attributes", "fresh", "cached", "made"),
    [
        (genai_counts(cache_read_tokens=1500), 500, 1500, 50),
        (genai_counts(details__cache_read_tokens=1500, details__input_tokens=500), 500, 1500, 50),
        (genai_counts(cache_read__input_tokens=1500, total_tokens=3550), 2000, 1500, 50),
        (genai_counts(cache_read__input_tokens=9000), 2000, 9000, 50),
        (genai_counts(experimental__reasoning_tokens=400), 2000, 0, 450),
        (genai_counts(experimental__reasoning_tokens_limit=400), 2000, 0, 50),
        (genai_counts(reasoning__output_tokens=30), 2000, 0, 50),
        (genai_counts(details__thoughts_tokens=30, total_tokens=2080), 2000, 0, 80),
        (genai_counts(reasoning_tokens=30, cached_tokens=30, total_tokens=2080), 1970, 30, 80),
        (inference_counts(total=2450), 2000, 0, 450),
        (inference_counts(total=2450, prompt_details__cache_read=100), 1900, 100, 450),
        (inference_counts(total=2050, completion_details__reasoning=30), 2000, 0, 50),
    ],
)
def test_cached_and_reasoning_tokens_are_paid_for_once(attributes, fresh, cached, made):
    hints = Hints(prices={"m": Price(input=4, output=20, cache_read=1)})
    [trace] = assemble([Span(trace_id="t", span_id="1", attributes=attributes)], hints)
    assert (trace.input_tokens, trace.output_tokens) == (fresh + cached, made)
    assert trace.cost == pytest.approx((fresh * 4 + cached + made * 20) / MILLION)
