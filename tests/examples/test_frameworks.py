"""Each framework's example, through `run` and as a program that sends its own traces."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from servers import collector
from whichlayer_app._cli.commands import app
from whichlayer_collector._store import Store
from whichlayer_evaluators import score
from whichlayer_evaluators._runs import find_run, story_of

QUESTION = "What does express shipping cost?"
CASE = {
    "question": QUESTION,
    "must_include": "12 euros",
    "relevant_docs": "shipping",
    "expected_sources": "policies",
}
SOUND = {"": ("correct", None), "retrieval": ("missed", "retrieval")}
TOOL_LOOP = SOUND | {
    "routing": ("missed", "routing"),
    "rewrite": ("missed", "rewrite"),
    "generation": ("wrong", "generation"),
}
PLANTED = {
    "langgraph_agent": TOOL_LOOP,
    "pydantic_ai_agent": TOOL_LOOP | {"tool": ("missed", "tool")},
    "llamaindex_agent": SOUND
    | {"context": ("missed", "context"), "generation": ("unsupported", "generation")},
}


def python(*arguments, **env):
    command = [sys.executable, *map(str, arguments)]
    env = {**os.environ, "LANGSMITH_TRACING": "false", **env}
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


def diagnoses():
    report = CliRunner().invoke(app, ["report", "latest", "--format", "json"])
    trials = json.loads(report.stdout)["trials"]
    return {(t["case"], t["trial"]): (t["bucket"], t["cause"]) for t in trials}


@pytest.mark.parametrize("example", PLANTED)
def test_run_names_each_planted_fault(example, repository):
    cases = [CASE | {"id": f"-{fault}", "inputs": {"fault": fault}} for fault in PLANTED[example]]
    cases.append({"id": "-none", "question": "Who founded this company?", "should_escalate": True})
    Path("cases.json").write_text(json.dumps(cases))
    target = f"{repository}/examples/{example}.py:answer"
    python("-m", "whichlayer_app", "run", target, "--cases", "cases.json")
    found = {case[1:]: diagnosis for (case, _), diagnosis in diagnoses().items()}
    assert found == PLANTED[example] | {"none": ("escalated", None)}
    if example == "langgraph_agent":
        with Store.open() as store:
            steps = story_of(find_run(store, "latest"), "-").trace.steps
        assert [step.name for step in steps if step.kind == "step"] == ["model", "tools", "model"]


@pytest.mark.parametrize("example", PLANTED)
def test_traces_sent_to_the_collector_name_each_planted_fault(example, repository):
    with collector() as server:
        script = repository / "examples" / f"{example}.py"
        python(script, QUESTION, *PLANTED[example], OTEL_EXPORTER_OTLP_ENDPOINT=server.url)
    Path("cases.json").write_text(json.dumps([CASE]))
    score(traces="store", cases="cases.json")
    assert [found for _, found in sorted(diagnoses().items())] == list(PLANTED[example].values())
