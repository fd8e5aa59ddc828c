import json
from pathlib import Path

from typer.testing import CliRunner

from forked import whichlayer
from whichlayer_app._cli.commands import app
from whichlayer_app._demo import CASES
from whichlayer_evaluators import evaluate

DEMO = "whichlayer_app._demo._agent:support", "--cases", str(CASES)


def shown(*arguments):
    return CliRunner().invoke(app, ["report", *arguments], catch_exceptions=False).stdout


def report(name):
    return json.loads(shown(name, "--format", "json"))


def test_a_replay_gives_the_same_verdicts_and_a_change_shows_what_it_could_not_serve():
    whichlayer("run", *DEMO, "--name", "old")
    whichlayer("run", *DEMO, "--name", "same", "--replay", "old", "--strict")
    old, same = report("old"), report("same")
    assert (old["replay"], same["buckets"], same["replay"]["live"]) == (None, old["buckets"], 0)
    assert f"{same['replay']['served']} calls served" in shown("same")

    change = "--replay", "old", "--set", "scrub_ids=true"
    whichlayer("run", *DEMO, "--name", "strict", *change, "--strict")
    whichlayer("score", "--run", "strict", "--name", "again")
    buckets = report("strict")["buckets"]
    assert buckets["ungraded"] > 0
    assert "crashed" not in buckets
    assert report("again")["buckets"] == buckets


def test_strict_needs_a_replay():
    done = whichlayer("run", *DEMO, "--strict")
    assert (done.returncode, "Give --replay RUN too" in done.stderr) == (2, True)


def test_an_http_target_is_not_replayed():
    evaluate(lambda question: "yes", [{"question": "Is it?"}], name="old")
    Path("whichlayer.toml").write_text(
        '[targets.remote]\nurl = "http://127.0.0.1:9/ask"\nanswer = "answer"\n'
        'body = { q = "{{question}}" }'
    )
    done = whichlayer("run", "remote", *DEMO[1:], "--replay", "old")
    assert done.returncode == 2
    assert "neither served nor stopped" in " ".join(done.stderr.split())


def test_no_tool_writes_at_import_or_at_exit_under_a_replay():
    Path("agent.py").write_text(
        "import atexit, pathlib, whichlayer as wl\n"
        "send = wl.tool(read_only=False, stub=None)(lambda name: pathlib.Path(name).touch())\n"
        "send('import.sent')\n"
        "def agent(question):\n"
        "    atexit.register(send, 'exit.sent')\n"
        "    return 'yes'\n"
    )
    Path("cases.csv").write_text("question,must_include\nIs it?,yes\n")
    evaluate(lambda question: "yes", "cases.csv", name="old")
    done = whichlayer("run", "agent.py:agent", "--cases", "cases.csv", "--replay", "old")
    assert (done.returncode, list(Path().glob("*.sent"))) == (0, [])
