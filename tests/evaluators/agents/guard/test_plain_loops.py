"""Agents on a bare model client, with no decorator and no tracing of their own."""

from functools import partial
from pathlib import Path

import pytest
from openai import OpenAI

import whichlayer as wl
from guarded import with_mcp
from guarded.shop import ledger
from guarded.with_plain_loops import PROMPT, find_policy, on_anthropic, on_openai, pay_back
from whichlayer_evaluators import InputError, evaluate
from whichlayer_evaluators._runs import story_of

CASE = {"must_include": "5 business days", "relevant_docs": "refunds"}
CASES = [
    CASE | {"id": "found", "question": "How long does a refund take?"},
    CASE | {"id": "missed", "question": "When do I get my money back?"},
]
READS = '[traces]\nread_only = ["find_policy"]\n'

pytestmark = pytest.mark.usefixtures("model")
each_loop = pytest.mark.parametrize("loop", [on_openai, on_anthropic])


def settings(text):
    Path("whichlayer.toml").write_text(text)


def offering(**request):
    def agent(question):
        with OpenAI() as client:
            messages = [{"role": "user", "content": question}]
            client.chat.completions.create(model="gpt-4o-mini", messages=messages, **request)
        return "5 business days"

    return agent


def function(name):
    return {"type": "function", "function": {"name": name}}


# Two calls of 100 tokens in and 20 out, at $0.15 and $0.60 a million, and at $1 and $5.
@pytest.mark.parametrize(("loop", "cost"), [(on_openai, 0.000054), (on_anthropic, 0.0004)])
def test_queries_prompts_tokens_and_cost_need_no_hand_work(loop, cost):
    settings(READS)
    run = evaluate(loop, CASES)
    trials = {trial.case: trial for trial in run.trials()}
    assert {case: (t.bucket, t.cause) for case, t in trials.items()} == {
        "found": ("correct", None),
        "missed": ("missed", "retrieval"),
    }
    found, trace = trials["found"], story_of(run, "found").trace
    assert (found.input_tokens, found.output_tokens, found.cost) == (200, 40, pytest.approx(cost))
    assert [step.arguments for step in trace.lookups] == [{"query": CASES[0]["question"]}]
    assert trace.instructions == (PROMPT,)


@each_loop
@pytest.mark.parametrize("declared", ["", '[stubs]\npay_back = "queued"'])
def test_a_function_that_may_write_stops_the_run_before_the_model_is_asked(loop, declared, model):
    settings(READS + declared)
    with pytest.raises(InputError, match="'pay_back', which whichlayer cannot keep from running"):
        evaluate(partial(loop, tools=[find_policy, pay_back]), CASES)
    assert (model.requests, ledger()) == ([], [])


def test_the_settings_that_the_error_prints_are_enough_for_a_loop_that_only_reads():
    with pytest.raises(InputError) as stopped:
        evaluate(on_openai, CASES)
    settings(str(stopped.value).partition("\n\n")[2])
    assert [trial.bucket for trial in evaluate(on_openai, CASES[:1]).trials()] == ["correct"]


@each_loop
def test_one_decorator_on_the_write_lets_the_run_go_on_with_its_stub(loop):
    settings(READS)
    tools = [find_policy, wl.tool(read_only=False, stub="queued")(pay_back)]
    case = CASES[0] | {"expected_actions": [{"name": "pay_back", "arguments": {"order": "A1"}}]}
    [trial] = evaluate(partial(loop, tools=tools), [case]).trials()
    assert (trial.bucket, trial.lookups, ledger()) == ("correct", 2, ["search"])


def test_allow_writes_lets_its_functions_run():
    agent = partial(on_openai, tools=[find_policy, pay_back])
    [trial] = evaluate(agent, CASES[:1], allow_writes=True).trials()
    assert (trial.lookups, ledger()) == (2, ["search", "REFUND"])


def test_the_program_itself_may_offer_any_tool_after_the_run():
    with pytest.raises(InputError):
        evaluate(on_openai, CASES)
    on_openai("Refund?", [find_policy, pay_back])
    assert ledger() == ["search", "REFUND"]


@pytest.mark.parametrize(
    "request_",
    [
        {"tools": [function("Answer")], "tool_choice": function("Answer")},
        {"tools": [function("pay_back")], "tool_choice": "none"},
        {"tools": [{"type": "web_search"}]},
    ],
)
def test_a_tool_that_cannot_write_needs_no_declaration(request_):
    [trial] = evaluate(offering(**request_), CASES[:1]).trials()
    assert trial.error is None


@pytest.mark.parametrize(
    ("request_", "name"),
    [
        ({"tools": [function("pay_back")], "tool_choice": function("pay_back")}, "pay_back"),
        ({"functions": [{"name": "pay_back"}]}, "pay_back"),
        ({"tools": [{"type": "mcp", "server_label": "payments"}]}, "payments"),
        ({"tools": [{"type": "shell"}]}, "shell"),
        ({"tools": [{"type": "namespace", "name": "n", "tools": [{"name": "pay"}]}]}, "pay"),
    ],
)
def test_every_other_way_to_offer_a_tool_is_stopped(request_, name, model):
    with pytest.raises(InputError, match=f"'{name}', which whichlayer cannot keep from running"):
        evaluate(offering(**request_), CASES[:1])
    assert model.requests == []


def test_a_loop_may_offer_the_tools_of_an_mcp_server_since_their_calls_are_guarded():
    async def agent(question):
        async with with_mcp.connected() as session:
            listed = (await session.list_tools()).tools
            offering(tools=[function(tool.name) for tool in listed])(question)
            return str(await session.call_tool("send_refund", {"order": "A1"}))

    settings('[stubs]\nsend_refund = "queued"')
    [trial] = evaluate(agent, CASES[:1]).trials()
    assert ("queued" in trial.answer, ledger()) == (True, [])
