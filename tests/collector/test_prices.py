import subprocess
import sys
from dataclasses import replace

import pytest

from whichlayer import _attributes as names
from whichlayer_collector import Step, StepKind
from whichlayer_collector._dialects import Hints, Price, assemble
from whichlayer_collector._dialects.prices import list_cost, own_cost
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
