"""Confirming that an agent skipped a read, where the tool is a framework's."""

import json
from pathlib import Path

import pytest
from agents import function_tool
from langchain_core.tools import tool
from pydantic_ai import RunContext

import whichlayer as wl
from guarded import (
    shop,
    with_langgraph,
    with_llamaindex,
    with_mcp,
    with_openai_agents,
    with_pydantic_ai,
)
from guarded.shop import ledger
from whichlayer._tracing import state
from whichlayer_evaluators import evaluate

# LlamaIndex's workflows read pydantic's deprecated attributes.
pytestmark = pytest.mark.filterwarnings("ignore::pydantic.warnings.PydanticDeprecationWarning")

CASE = {
    "question": "How long does a refund take?",
    "must_include": "5 business days",
    "expected_tools": [{"name": "search_policies", "arguments": {"query": "refund"}}],
}


@pytest.fixture(autouse=True)
def _no_decorated_tools(monkeypatch):
    monkeypatch.setattr(state, "readers", {})


def lazy_model(history):
    """It calls no tool, and answers from a result that is in its history."""

    def next_move(*_):
        shop.note("model")
        return shop.REFUNDS["text"] if shop.REFUNDS["text"] in json.dumps(history) else "A week."

    return next_move


def with_a_graph(question, history):
    graph = with_langgraph.graph_of([tool(shop.search_policies)], lazy_model(history))
    return str(graph.invoke({"messages": [("user", question)]})["messages"][-1].text)


async def with_an_async_graph(question, history):
    graph = with_langgraph.graph_of([tool(shop.search_policies)], lazy_model(history))
    return str((await graph.ainvoke({"messages": [("user", question)]}))["messages"][-1].text)


async def with_pydantic(question, history):
    def search_policies(context: RunContext[object], query: str):
        return context.deps(query)

    agent = with_pydantic_ai.agent_of([search_policies], lazy_model(history))
    return (await agent.run(question, deps=shop.search_policies)).output


async def with_llama(question, history):
    agent = with_llamaindex.agent_of([shop.search_policies], lazy_model(history))
    return str(await agent.run(question))


async def with_openai(question, history):
    model, tools = with_openai_agents.Scripted(lazy_model(history)), [shop.search_policies]
    agent = with_openai_agents.Agent("a", model=model, tools=list(map(function_tool, tools)))
    return (await with_openai_agents.Runner.run(agent, question)).final_output


FRAMEWORKS = [with_a_graph, with_an_async_graph, with_pydantic, with_llama, with_openai]


def confirmed(agent, settings='[traces]\nread_only = ["search_*"]', case=CASE):
    Path("whichlayer.toml").write_text(settings)
    [trial] = evaluate(agent, [case], confirm=True).trials()
    return trial


@pytest.mark.parametrize("agent", FRAMEWORKS)
def test_the_read_is_made_with_a_tool_that_lives_only_while_the_agent_runs(agent, monkeypatch):
    # With no tracing, only the guard knows that tools were on offer.
    monkeypatch.setenv("OTEL_PYTHON_DISABLED_INSTRUMENTATIONS", "*")
    trial = confirmed(agent)
    assert (trial.cause, trial.confirmed, trial.proof.cure) == ("routing", True, ("routing",))
    ran = ledger()
    # Making the read asks no model.
    assert (ran.count("search"), ran.count("model")) == (1, 1 + trial.proof.replays)


@pytest.mark.parametrize("agent", [with_a_graph, with_openai])
@pytest.mark.parametrize("settings", ["", '[stubs]\nsearch_policies = "5 business days"'])
def test_a_tool_that_may_write_is_not_called(agent, settings):
    trial = confirmed(agent, settings)
    assert (trial.confirmed, trial.proof.gap, "search" in ledger()) == (
        None,
        "no correction",
        False,
    )
    assert "is not declared to only read" in trial.proof.reason


def test_a_read_that_raises_proves_nothing():
    wrong = CASE | {"expected_tools": [{"name": "search_policies", "arguments": {"q": "refund"}}]}
    trial = confirmed(with_openai, case=wrong)
    assert (trial.confirmed, "'search_policies' raised" in trial.proof.reason) == (None, True)


def test_a_langchain_tool_of_a_loop_that_is_no_graph_is_found():
    def agent(question, history):
        with wl.step("model"):
            return lazy_model(history)()

    agent.tools = [tool("search_rules")(shop.search_policies)]
    wl.tool("another", read_only=True)
    case = CASE | {"expected_tools": [{"name": "search_rules", "arguments": {"query": "refund"}}]}
    assert confirmed(wl.agent(agent), case=case).confirmed is True


def test_an_mcp_servers_tool_is_found_in_the_agents_own_session():
    async def agent(question, history):
        async with with_mcp.in_process():
            return lazy_model(history)()

    assert confirmed(agent, "").confirmed is True


def test_an_mcp_servers_tool_is_found_in_the_setups_session():
    wl.tool("another", read_only=True)
    agent = wl.agent(lambda question, history: lazy_model(history)())
    assert confirmed(agent, 'setup = "guarded.with_mcp:in_process"').confirmed is True
