import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from whichlayer_app._cli._main import app
from whichlayer_app._demo import CASES
from whichlayer_evaluators import InputError

DEMO = "whichlayer_app._demo._agent:support", "--cases", str(CASES)


def whichlayer(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def report(name):
    return json.loads(whichlayer("report", name, "--format", "json"))


def test_a_replay_gives_the_same_verdicts_and_a_change_shows_what_it_could_not_serve():
    whichlayer("run", *DEMO, "--name", "old")
    whichlayer("run", *DEMO, "--name", "same", "--replay", "old", "--strict")
    old, same = report("old"), report("same")
    assert (old["replay"], same["buckets"], same["replay"]["live"]) == (None, old["buckets"], 0)
    assert f"{same['replay']['served']} calls served" in whichlayer("report", "same")

    change = "--replay", "old", "--set", "scrub_ids=true"
    whichlayer("run", *DEMO, "--name", "live", *change)
    whichlayer("run", *DEMO, "--name", "strict", *change, "--strict")
    whichlayer("score", "--run", "strict", "--name", "again")
    buckets = report("strict")["buckets"]
    assert report("live")["replay"]["live"] >= buckets["ungraded"] > 0
    assert report("again")["buckets"] == buckets


def test_strict_needs_a_replay():
    with pytest.raises(InputError, match="Give --replay RUN too"):
        whichlayer("run", *DEMO, "--strict")


def test_an_http_target_is_not_replayed():
    whichlayer("run", *DEMO, "--name", "old")
    Path("whichlayer.toml").write_text(
        '[targets.remote]\nurl = "http://127.0.0.1:9/ask"\nanswer = "answer"\n'
        'body = { q = "{question}" }'
    )
    with pytest.raises(InputError, match="neither served nor stopped"):
        whichlayer("run", "remote", *DEMO[1:], "--replay", "old")
