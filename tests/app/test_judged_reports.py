import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from judge_server import JudgeServer
from judging import graded, ranked, verdict, verdicts
from whichlayer_app._cli.commands import app

SETTINGS = """
[judging]
agent_models = ["judge-b"]

[[judges]]
model = "judge-a"
base_url = "{url}"
repeats = 3

[[judges]]
model = "judge-b"
base_url = "{url}"
weight = 2

[[rubrics]]
name = "polite"
criteria = "Is it courteous?"
version = 2
"""
ROW = {
    "id": "q1",
    "question": "What is the fee?",
    "full_marks": "Gives the fee and the deadline",
    "answer": "The fee is 15 euros [fees].",
    "documents": [{"id": "fees", "text": "The fee is 15 euros."}],
}


def reply(request):
    system = request["messages"][0]["content"]
    if "each claim" in system:
        return verdicts(*(verdict(id, ("d1", "fee is 15")) for id in ("c1", "c2")))
    if "search result" in system:
        return ranked(3)
    if "Rubric:" in system:
        return "Sure, happy to help"
    if request["model"] == "judge-a":
        return graded("A", "[bold]Tout y est.[/bold]")
    return graded("B", "It lacks the deadline.")


def printed(*arguments):
    done = CliRunner().invoke(app, list(arguments))
    assert done.exit_code == 0, done.output
    return done.stdout


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("judged")
    (folder / "answers.json").write_text(json.dumps([ROW]))
    own = ("WHICHLAYER_", "OTEL_", "OPENAI_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    with JudgeServer(reply) as server:
        (folder / "whichlayer.toml").write_text(SETTINGS.format(url=server.url))
        command = [sys.executable, "-m", "whichlayer_app", "score", "--answers", "answers.json"]
        subprocess.run(command, cwd=folder, env=env, check=True, timeout=120)
    return folder


@pytest.fixture(autouse=True)
def _in_its_folder(_empty_folder, scored, monkeypatch):
    monkeypatch.chdir(scored)


def test_an_explanation_gives_each_judges_reasoning_as_text():
    text = " ".join(printed("explain", "latest", "q1").split())
    assert "correctness 0.67, the judges disagree" in text
    assert "judge-a: A (median, spread 0.00). [bold]Tout y est.[/bold]" in text
    assert "judge-b: B (weight 2). It lacks the deadline." in text
    assert "it sent: Sure, happy to help" in text


@pytest.mark.parametrize("format", ["text", "md"])
def test_a_report_says_who_decided_and_why_to_doubt_them(format):
    text = " ".join(printed("report", "latest", "--format", format).replace("\\", "").split())
    assert "panel (judge-a, judge-b)" in text
    assert "the judges disagree on 1 trial" in text
    assert "'judge-b' is the agent's own model" in text


def test_the_json_report_keeps_opinions_versions_and_unread_replies():
    report = json.loads(printed("report", "latest", "--format", "json"))
    checks = report["trials"][0]["checks"]
    assert [o["grade"] for o in checks["correctness"]["opinions"]] == ["A", "B"]
    assert checks["correctness"]["disagreement"] is True
    assert checks["polite"]["prompt_version"].startswith("polite/2/")
    assert checks["polite"]["raw_reply"] == "Sure, happy to help"
    assert report["metrics"]["correctness"]["disagreements"] == 1
    assert len(report["warnings"]) == 1
