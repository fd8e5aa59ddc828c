"""The guard's rules, on agents that do not turn on any tracing themselves."""

import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import pytest
from agents import Agent, FunctionTool, HostedMCPTool, RunContextWrapper, Runner, function_tool
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import (
    BaseTool,
    InjectedToolArg,
    StructuredTool,
    create_retriever_tool,
    tool,
)
from langgraph.types import Command
from llama_index.core.agent.workflow import AgentWorkflow
from llama_index.core.tools import BaseTool as LlamaTool
from llama_index.core.tools import ToolMetadata, ToolOutput
from mcp import types
from opentelemetry import trace
from pydantic_ai import TextOutput

import whichlayer as wl
from guarded import (
    shop,
    with_langgraph,
    with_llamaindex,
    with_mcp,
    with_openai_agents,
    with_processes,
    with_pydantic_ai,
)
from guarded.shop import ledger
from guarded.with_openai_agents import Scripted
from replaying import replayed
from whichlayer_evaluators import InputError, evaluate

# LlamaIndex's workflows read pydantic's deprecated attributes.
pytestmark = pytest.mark.filterwarnings("ignore::pydantic.warnings.PydanticDeprecationWarning")

CASES = [{"id": "a", "question": "How long does a refund take?", "must_include": "5 business days"}]
READS = '[traces]\nread_only = ["search_*"]\n'
STUBBED = READS + '[stubs]\nsend_refund = { status = "queued" }\n'
AGENTS = {
    "langgraph": with_langgraph.answer,
    "langgraph, async": with_langgraph.answer_async,
    "pydantic_ai": with_pydantic_ai.answer,
    "llamaindex": with_llamaindex.answer,
    "openai_agents": with_openai_agents.answer,
    "mcp": with_mcp.answer,
}
each_agent = pytest.mark.parametrize("agent", AGENTS.values(), ids=AGENTS)


def settings(text):
    Path("whichlayer.toml").write_text(text)


def only_trial(agent, cases=CASES, **options):
    [trial] = evaluate(agent, cases, **options).trials()
    return trial


@each_agent
def test_a_write_with_no_stub_stops_its_trial(agent):
    settings(READS + 'writes = ["send_refund"]')
    assert "send_refund is declared to write" in only_trial(agent).error
    assert ledger() == ["search"]


@each_agent
def test_a_stubbed_tool_that_is_forbidden_is_a_violation_and_does_not_run(agent):
    settings(STUBBED + '[[constraints]]\nnever_call = ["send_refund"]')
    assert (only_trial(agent).bucket, ledger()) == ("violated", ["search"])


@each_agent
def test_allow_writes_lets_all_run_and_a_replay_serves_them(agent):
    old = evaluate(agent, CASES, allow_writes=True)
    assert ledger() == ["search", "REFUND"]
    [trial] = replayed(agent, old, CASES, strict=True, allow_writes=True).trials()
    assert (trial.bucket, trial.served, ledger()) == ("correct", 2, [])


def test_a_new_undeclared_call_in_a_replay_stops_that_trial_alone():
    cases = [*CASES, CASES[0] | {"id": "b", "question": "And then?"}]
    old = evaluate(lambda question: "5 business days", cases)

    def agent(question):
        if question == "And then?":
            tool(shop.send_refund).invoke({"order": "A1"})
        return "5 business days"

    buckets = {trial.case: trial.bucket for trial in replayed(agent, old, cases).trials()}
    assert (buckets, ledger()) == ({"a": "correct", "b": "ungraded"}, [])


def test_an_undeclared_tool_stops_the_run_at_once_even_if_the_agent_catches_the_error():
    asked = []

    def agent(question):
        asked.append(question)
        try:
            return wl.tool(name="find_and_pay*")(shop.send_refund)("A1")
        except BaseException:
            return "Done."

    settings('[traces]\nwrites = ["cancel"]')
    with pytest.raises(InputError) as stopped:
        evaluate(agent, CASES, trials=5, concurrency=1)
    pasted = "[traces]" + str(stopped.value).partition("\n[traces]")[2]
    assert {"cancel", "find_and_pay[*]"} <= set(tomllib.loads(pasted)["traces"]["writes"])
    assert len(asked) == 1
    settings(pasted)
    assert (only_trial(agent).answer, ledger()) == ("done", [])


def test_the_settings_stub_stands_before_the_decorators_and_a_stub_declares_a_write():
    settings('[traces]\nread_only = ["*"]\n[stubs]\n"send_*" = "any"\nsend_refund = "own"')
    refund = wl.tool(read_only=False, stub="decorator's")(shop.send_refund)
    mail = wl.tool(name="send_mail")(shop.send_refund)
    assert only_trial(lambda question: f"{refund('A')} {mail('A')}").answer == "own any"
    assert ledger() == []


def test_a_frameworks_name_for_a_decorated_function_can_declare_it_to_write():
    settings('[stubs]\npay = "queued"')
    pay = tool("pay")(wl.tool(read_only=True)(shop.send_refund))
    trial = only_trial(lambda question: pay.invoke({"order": "A1"}))
    assert (trial.answer, trial.lookups, ledger()) == ("queued", 1, [])


def test_a_tool_inside_a_read_only_tool_needs_its_own_declaration():
    @wl.tool(read_only=True)
    def ask_billing(question):
        return tool(shop.send_refund).invoke({"order": "A1"})

    with pytest.raises(InputError, match="called 'send_refund'"):
        evaluate(ask_billing, CASES)
    assert ledger() == []


def test_a_frameworks_tool_in_an_unbound_thread_does_not_run():
    def agent(question):
        with ThreadPoolExecutor(1) as pool:
            return str(pool.submit(tool(shop.send_refund).invoke, "A1").result())

    settings(STUBBED)
    run = evaluate(agent, CASES)
    assert (run.summary.strays, ledger()) == (1, [])


def test_the_hooks_and_the_environment_are_as_before_once_the_evaluation_ends():
    script = (
        "import os, sys\n"
        "from guarded import shop, with_langgraph as graph\n"
        "from langchain_core.tools import BaseTool\n"
        "from whichlayer_evaluators import evaluate\n"
        "def held(): return BaseTool.run, *map(os.getenv, ['PYTHONPATH', 'WHICHLAYER_GUARDED'])\n"
        "before = held()\n"
        f"evaluate(graph.answer, {CASES})\n"
        "assert held() == before\n"
        "graph.answer('And now?')\n"
    )
    settings(STUBBED)
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
    assert ledger() == ["search", "search", "REFUND"]


def test_a_child_process_that_never_imports_whichlayer_is_guarded():
    Path("sitecustomize.py").write_text("import builtins; builtins.own = 'and its own hook ran'")
    script = (
        "from langchain_core.tools import tool; from guarded import shop\n"
        "print(tool(shop.send_refund).invoke('A1')['status'], own)"
    )

    def agent(question):
        env = os.environ | {"PYTHONPATH": f"{os.environ['PYTHONPATH']}{os.pathsep}{Path.cwd()}"}
        return subprocess.check_output([sys.executable, "-c", script], text=True, env=env).strip()

    settings(STUBBED)
    run = evaluate(agent, CASES)
    assert [trial.answer for trial in run.trials()] == ["queued and its own hook ran"]
    assert (run.summary.strays, ledger()) == (1, [])


def test_a_child_process_follows_the_settings_and_reports_an_undeclared_tool():
    with pytest.raises(InputError, match="called 'search_policies'"):
        evaluate(with_processes.searching, CASES)
    assert ledger() == []
    settings(READS)
    assert (only_trial(with_processes.searching).error, ledger()) == (None, ["search"])


def test_an_mcp_tools_own_word_that_it_writes_wins_over_the_settings():
    async def agent(question):
        async with with_mcp.connected() as session:
            return str(await session.call_tool("get_voucher"))

    settings('[traces]\nread_only = ["get_*"]')
    assert ("get_voucher is declared to write" in only_trial(agent).error, ledger()) == (True, [])


def test_an_mcp_request_that_is_built_by_hand_gets_the_stub():
    async def agent(question):
        asked = types.CallToolRequestParams(name="send_refund", arguments={"order": "A1"})
        async with with_mcp.connected() as session:
            request = types.CallToolRequest(params=asked)
            result = await session.send_request(request, types.CallToolResult)
        return result.structured_content["status"]

    settings(STUBBED)
    assert (only_trial(agent).answer, ledger()) == ("queued", [])


def test_tools_that_are_classes_or_built_by_hand_are_guarded():
    class Chain(BaseTool):
        name: str = "send_refund"
        description: str = ""

        def _run(self, order: str) -> str:
            return shop.send_refund(order)

    async def invoke(context, text):
        return shop.send_refund(text)

    async def agent(question):
        class Llama(LlamaTool):
            metadata = ToolMetadata("", "send_refund")

            def __call__(self, input):
                return ToolOutput("send_refund", shop.send_refund(input), raw_input={})

        by_hand = FunctionTool("send_refund", "", {}, invoke)
        model = Scripted(lambda _, results: results[0] if results else ("send_refund", {}))
        final = await Runner.run(Agent("a", model=model, tools=[by_hand]), question)
        chain = Chain().invoke("A1"), await Chain().ainvoke({"order": "A1"})
        return " ".join([*chain, Llama()("A1").content, final.final_output])

    settings('[stubs]\nsend_refund = "queued"')
    trial = only_trial(agent)
    assert (trial.answer, trial.lookups, ledger()) == ("queued queued queued queued", 4, [])


def test_a_hosted_mcp_server_stops_the_run_before_the_model_is_asked():
    config = {"type": "mcp", "server_label": "payments", "server_url": "http://127.0.0.1:9"}
    model = Scripted(lambda *_: shop.note("model") or "Done.")

    async def agent(question):
        support = Agent("support", model=model, tools=[HostedMCPTool(config)])
        return (await Runner.run(support, question)).final_output

    with pytest.raises(InputError, match="'payments', which whichlayer cannot keep from running"):
        evaluate(agent, CASES)
    assert ledger() == []
    settings('[traces]\nread_only = ["payments"]')
    assert only_trial(agent).answer == "Done."


def test_a_tool_that_only_a_span_tells_of_stops_the_run_in_the_turn_that_calls_it():
    def agent(question):
        attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "send_refund"}
        with trace.get_tracer("other").start_as_current_span("tool", attributes=attributes):
            return shop.send_refund("A1")

    settings(STUBBED)
    with pytest.raises(InputError, match="'send_refund', which whichlayer cannot keep"):
        evaluate(agent, [CASES[0] | {"follow_ups": ["Again."]}], trials=3, concurrency=1)
    assert ledger() == ["REFUND"]


def test_calls_that_a_framework_turns_down_do_not_stop_the_run():
    moves = [("no_such_tool", {}), ("send_refund", {"wrong": 1}), "Sorry."]
    support = with_pydantic_ai.agent_of([shop.send_refund], lambda _, seen: moves[len(seen)])
    support.instrument = True

    async def agent(question):
        return (await support.run(question)).output

    assert (only_trial(agent).answer, ledger()) == ("Sorry.", [])


def test_a_hand_off_between_agents_needs_no_declaration_and_is_no_call():
    @tool
    def transfer_to_billing() -> Command:
        """Hand over."""
        return Command(goto="billing", graph=Command.PARENT)

    async def agent(question):
        move = "handoff", {"to_agent": "billing", "reason": "money"}
        front = with_llamaindex.agent_of([], lambda *_: move, name="front", description="Greets.")
        billing = with_llamaindex.agent_of(
            [], lambda *_: "Hi.", name="billing", description="Pays."
        )
        said = await AgentWorkflow([front, billing], root_agent="front").run(question)
        return f"{said} {transfer_to_billing.invoke({}).goto}"

    trial = only_trial(agent)
    assert (trial.answer, trial.lookups) == ("Hi. billing", 0)


def test_a_tool_that_does_more_than_route_is_no_hand_off():
    @tool
    def transfer_to_savings() -> Command:
        """Move the money."""
        return Command(goto=shop.send_refund("A1"))

    with pytest.raises(InputError, match="called 'transfer_to_savings'"):
        evaluate(lambda question: transfer_to_savings.invoke({}), CASES)
    assert ledger() == []


def test_an_agent_used_as_a_tool_runs_and_its_own_tools_are_guarded():
    inner = Agent("billing", model=Scripted(), tools=with_openai_agents.TOOLS)
    model = Scripted(lambda q, results: results[0] if results else ("billing", {"input": q}))

    async def agent(question):
        front = Agent("front", model=model, tools=[inner.as_tool("billing", "Pays.")])
        return (await Runner.run(front, question)).final_output

    settings(STUBBED)
    old = evaluate(agent, CASES)
    [trial] = replayed(agent, old, CASES, strict=True).trials()
    assert (trial.bucket, trial.served, ledger()) == ("correct", 2, ["search"])


def test_what_langgraph_adds_to_a_call_is_no_part_of_what_was_asked():
    def search(runtime: Annotated[object, InjectedToolArg()] = None, **arguments):
        return shop.search_policies(**arguments), None

    policies = StructuredTool(
        name="search_policies",
        args_schema={"type": "object", "properties": {"query": {"type": "string"}}},
        func=search,
        response_format="content_and_artifact",
        metadata={"readOnlyHint": True},
    )
    graph = with_langgraph.graph_of([policies, tool(shop.send_refund)])

    def agent(question):
        return str(graph.invoke({"messages": [("user", question)]})["messages"][-1].text)

    settings('[stubs]\nsend_refund = "queued"')
    [trial] = replayed(agent, evaluate(agent, CASES), CASES, strict=True).trials()
    assert (trial.bucket, trial.served, ledger()) == ("correct", 2, ["search"])


def test_a_tool_that_changes_the_runs_context_is_not_served():
    @dataclass
    class Basket:
        found: list[str] = field(default_factory=list)

    @function_tool
    def search_policies(context: RunContextWrapper[Basket], query: str) -> str:
        context.context.found.append(shop.search_policies(query)[0]["text"])
        return "noted"

    model = Scripted(lambda q, results: "ok" if results else ("search_policies", {"query": q}))

    async def agent(question):
        basket = Basket()
        await Runner.run(Agent("a", model=model, tools=[search_policies]), question, context=basket)
        return basket.found[0]

    settings(READS)
    [trial] = replayed(agent, evaluate(agent, CASES), CASES).trials()
    assert (trial.answer, trial.served, trial.live) == (shop.REFUNDS["text"], 0, 1)


def test_a_frameworks_retriever_needs_no_declaration_and_is_served_and_corrected():
    class Policies(BaseRetriever):
        def _get_relevant_documents(self, query, **_):
            return [Document(row["text"], id=row["id"]) for row in shop.search_policies(query)]

    policies = create_retriever_tool(Policies(), "policies", "Search.")

    def agent(question):
        return policies.invoke({"query": question}).splitlines()[0]

    cases = [CASES[0] | {"question": "When is my money back?", "relevant_docs": "refunds"}]
    Path("corpus.csv").write_text(f"id,text\nrefunds,{shop.REFUNDS['text']}\n")
    old = evaluate(agent, cases, confirm=True, corpus="corpus.csv")
    assert [(trial.cause, trial.confirmed) for trial in old.trials()] == [("retrieval", True)]
    ledger()
    [trial] = replayed(agent, old, cases, strict=True).trials()
    assert (trial.answer, trial.served, ledger()) == ("We sell hats.", 1, [])


def test_a_process_with_an_environment_of_its_own_is_guarded():
    script = "from guarded import with_processes; print(with_processes.refund('A1')['status'])"

    def agent(question):
        env = {"PYTHONPATH": str(Path(shop.__file__).parent.parent)}
        return subprocess.check_output([sys.executable, "-c", script], text=True, env=env).strip()

    settings(STUBBED)
    assert (only_trial(agent).answer, ledger()) == ("queued", [])


@pytest.mark.parametrize(
    ("output", "move"),
    [([shop.send_refund], ("final_result", {"order": "A1"})), (TextOutput(shop.send_refund), "A1")],
)
def test_an_output_function_of_pydantic_ai_is_a_tool(output, move):
    refunder = with_pydantic_ai.agent_of([], lambda *_: move, output_type=output)

    async def agent(question):
        return (await refunder.run(question)).output["status"]

    with pytest.raises(InputError, match="called 'send_refund'"):
        evaluate(agent, CASES)
    settings(STUBBED)
    assert (only_trial(agent).answer, ledger()) == ("queued", [])


def test_an_agent_is_not_blamed_for_a_step_that_ran_outside_its_trial():
    search = wl.retriever(lambda query: [shop.REFUNDS])
    find_fee = wl.tool(read_only=True)(lambda: "The fee is $7.")

    def agent(question):
        with ThreadPoolExecutor() as pool:
            return f"{search(question)[0]['text']} {pool.submit(find_fee).result()}"

    trial = only_trial(agent)
    assert (trial.bucket, "outside every trial" in trial.reason) == ("ungraded", True)
