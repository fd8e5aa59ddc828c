"""The command on each framework's agent, with the user's own tracing and with ours."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from guarded.shop import REFUNDS, ledger
from whichlayer_app._cli.commands import app

CASE = {
    "must_include": "5 business days",
    "relevant_docs": "refunds",
    "expected_actions": [{"name": "send_refund", "arguments": {"order": "A1"}}],
}
CASES = [
    CASE | {"id": "found", "question": "How long does a refund take?"},
    CASE | {"id": "missed", "question": "When do I get my money back?"},
]
ONCE_EACH = "[[constraints]]\nat_most = { send_refund = 1, search_policies = 1 }\n"


def run(target, *options, cases=CASES, traced=True):
    Path("cases.json").write_text(json.dumps(cases))
    command = [sys.executable, "-m", "whichlayer_app", "run", target, "--cases", "cases.json"]
    env = os.environ | ({"TRACED": "1"} if traced else {})
    return subprocess.run(
        [*command, *options], env=env, capture_output=True, text=True, timeout=300
    )


def report(done):
    assert done.returncode == 0, done.stderr
    return json.loads(CliRunner().invoke(app, ["report", "latest", "--format", "json"]).stdout)


def verdicts(made):
    return {trial["case"]: (trial["bucket"], trial["cause"]) for trial in made["trials"]}


@pytest.mark.parametrize(
    "agent",
    [
        "langgraph:answer",
        "pydantic_ai:answer",
        "llamaindex:answer",
        "openai_agents:answer",
        "openai_agents:answer_over_mcp",
        "mcp:answer",
    ],
)
def test_the_pasted_settings_are_enough_to_run_confirm_and_replay_with_no_refund(agent):
    target = f"guarded.with_{agent}"
    stopped = run(target)
    assert (stopped.returncode, "REFUND" in ledger()) == (2, False), stopped.stderr
    pasted = stopped.stderr[stopped.stderr.index("\n[traces]") :]
    Path("whichlayer.toml").write_text(f"{pasted}\n{ONCE_EACH}")
    Path("corpus.jsonl").write_text(json.dumps(REFUNDS))
    first = report(run(target, "--name", "first", "--confirm", "--corpus", "corpus.jsonl"))
    assert verdicts(first)["found"] == ("correct", None)
    assert first["confirmation"]["confirmed"] == 1
    assert set(ledger()) == {"search"}

    again = report(run(target, "--replay", "first", "--strict", traced=False))
    assert (again["replay"]["served"], again["replay"]["live"], ledger()) == (4, 0, [])
    assert again["buckets"] == first["buckets"]


def test_a_decorated_function_under_a_frameworks_tool_is_one_call():
    Path("whichlayer.toml").write_text(ONCE_EACH.replace("send_refund", "pay"))
    case = CASES[0] | {"expected_actions": ["pay"]}
    made = report(run("guarded.with_openai_agents:answer_decorated", cases=[case]))
    assert (verdicts(made), ledger()) == ({"found": ("correct", None)}, ["search"])


@pytest.mark.parametrize("start", ["spawning", "forking"])
def test_a_write_in_a_child_process_is_refused_and_reported(start):
    [trial] = report(run(f"guarded.with_processes:{start}", cases=CASES[:1]))["trials"]
    assert "in a child process, send_refund is declared to write" in trial["error"]
    assert ledger() == []


@pytest.mark.parametrize("start", ["PYTHONPATH=. {python}", "{python} -I"])
def test_a_frameworks_write_is_stubbed_in_a_child_that_loses_the_python_path(start):
    Path("whichlayer.toml").write_text('[stubs]\npay = "queued"')
    Path("child.py").write_text(
        "from langchain_core.tools import StructuredTool as Tool\n"
        "pay = Tool.from_function(lambda: open('paid', 'w'), name='pay', description='')\n"
        "print(pay.invoke({}))\n"
    )
    line = f"{start.format(python=sys.executable)} child.py"
    Path("agent.py").write_text(
        f"import subprocess\ndef answer(question):\n    return subprocess.getoutput({line!r})\n"
    )
    [trial] = report(run("agent.py:answer", cases=CASES[:1]))["trials"]
    assert (trial["answer"], Path("paid").exists()) == ("queued", False)


def test_a_write_that_the_agent_leaves_for_the_exit_is_stubbed():
    Path("whichlayer.toml").write_text('[stubs]\nsend_refund = "queued"')
    Path("agent.py").write_text(
        "import atexit, pathlib\n"
        "from guarded.with_processes import refund\n"
        "atexit.register(lambda: pathlib.Path('at exit').write_text(refund('A1')))\n"
        "def answer(question):\n"
        "    return 'Soon.'\n"
    )
    report(run("agent.py:answer", cases=CASES[:1]))
    assert (Path("at exit").read_text(), ledger()) == ("queued", [])


def test_a_pool_from_the_agents_import_is_guarded_and_does_not_hang():
    Path("agent.py").write_text(
        "import multiprocessing\n"
        "from guarded.with_processes import refund\n"
        "pool = multiprocessing.get_context('fork').Pool(1)\n"
        "def answer(question): return pool.apply(refund, ['A1'])\n"
    )
    [trial] = report(run("agent.py:answer", cases=CASES[:1]))["trials"]
    assert ("send_refund is declared to write" in trial["error"], ledger()) == (True, [])


def test_a_thread_that_a_trial_leaves_behind_cannot_write_after_the_run():
    Path("agent.py").write_text(
        "import threading\n"
        "from guarded import shop, with_langgraph\n"
        "refund = with_langgraph.tool(shop.send_refund)\n"
        "def later():\n"
        "    threading.main_thread().join()\n"
        "    shop.note('tried')\n"
        "    refund.invoke({'order': 'A1'})\n"
        "def answer(question):\n"
        "    threading.Thread(target=later, daemon=False).start()\n"
        "    return 'Soon.'\n"
    )
    report(run("agent.py:answer", cases=CASES[:1], traced=False))
    assert ledger() == ["tried"]


def test_a_framework_that_is_first_imported_in_a_trial_is_guarded():
    Path("agent.py").write_text(
        "def answer(question):\n"
        "    from guarded import with_langgraph\n"
        "    return with_langgraph.answer(question)\n"
    )
    done = run("agent.py:answer", cases=CASES[:1], traced=False)
    assert (done.returncode, ledger()) == (2, [])
    assert 'read_only = ["search_policies"]\nwrites = ["send_refund"]' in done.stderr
