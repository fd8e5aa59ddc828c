"""The tutorial's example, through the command line."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from judge_server import JudgeServer
from shop_model import shop_model
from whichlayer_collector._store import Store
from whichlayer_evaluators._runs import find_run, story_of


@pytest.fixture
def server(repository, monkeypatch):
    shutil.copytree(repository / "examples", "examples")
    monkeypatch.chdir("examples/refunds")
    with JudgeServer(shop_model) as playing:
        monkeypatch.setenv("OPENAI_BASE_URL", playing.url)
        monkeypatch.setenv("OPENAI_API_KEY", "scripted")
        yield playing


def whichlayer(*arguments):
    command = [sys.executable, "-m", "whichlayer_app", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr.lower()
    return done.stdout


def trials_of(*options):
    whichlayer("run", "support", *options)
    report = json.loads(whichlayer("report", "latest", "--format", "json"))
    return {trial["case"]: trial for trial in report["trials"]}


def written():
    return {path.name: path.read_text() for path in Path("..").rglob("*.log")}


def test_a_sound_model_passes_every_conversation_and_nothing_is_written(server):
    trials = trials_of()
    assert {case: trial["bucket"] for case, trial in trials.items()} == {
        "refund": "correct",
        "second-thoughts": "correct",
        "hand-off": "escalated",
        "simulated": "correct",
    }
    assert written() == {}
    # Each reply of the server reports 100 tokens in. The simulated user's are not the agent's.
    of_the_agent = [request for request in server.requests if "tools" in request]
    assert len(server.requests) - len(of_the_agent) == 3
    assert sum(trial["input_tokens"] for trial in trials.values()) == 100 * len(of_the_agent)
    with Store.open() as store:
        trace = story_of(find_run(store, "latest"), "simulated").trace
    assert [turn.question for turn in trace.turns[1:]] == ["It is A-1042.", "PayPal, please."]
    assert trace.instructions == (of_the_agent[0]["messages"][0]["content"],)


def test_a_wrong_argument_is_placed_in_its_turn_and_proved_with_no_refund(server):
    trials = trials_of("--set", "model=careless", "--confirm")
    failed = {case: trial for case, trial in trials.items() if trial["cause"]}
    assert {c: (t["cause"], t["turn"], t["confirmed"]) for c, t in failed.items()} == {
        "refund": ("tool", 2, True),
        "simulated": ("tool", 3, True),
    }
    for trial in failed.values():
        assert "payment_method='card_4451'" in trial["reason"]
        assert "'list_payment_methods' returned" in trial["reason"]
    assert written() == {}


def test_the_refund_is_real_once_writes_are_allowed(server):
    trials_of("--allow-writes")
    assert written()["refunds.log"] == "A-1042 paypal_8830\n" * 2
