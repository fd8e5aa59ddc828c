import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from whichlayer_app._cli.commands import app
from whichlayer_evaluators import InputError

AGENT = """
import os, time
from whichlayer_collector._store import Store

def ask(question, fee=15):
    print("noise")
    if "day" in question and os.path.exists("stop"):
        with Store.open() as store:
            while not store.runs.done(store.runs.find("latest").id):
                time.sleep(0.05)
        os._exit(9)
    return f"The fee is ${fee}."
"""


@pytest.fixture(autouse=True)
def _files(_empty_folder):
    Path("agent.py").write_text(AGENT)
    Path("cases.csv").write_text("id,question,must_include\na,What fee?,$15\nb,What day?,Friday\n")


def process(*arguments):
    """For commands that take over standard output, and for exit codes."""
    command = [sys.executable, "-m", "whichlayer_app", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)


def printed(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def buckets(run="latest"):
    trials = json.loads(printed("report", run, "--format", "json"))["trials"]
    return {trial["case"]: trial["bucket"] for trial in trials}


def test_a_run_is_reported_listed_explained_and_scored_again():
    done = process("run", "agent.py:ask", "--cases", "cases.csv", "--name", "one", "--set", "fee=9")
    assert done.returncode == 0
    assert "noise" in done.stderr
    assert done.stdout == printed("report", "one")
    assert buckets() == {"a": "wrong", "b": "wrong"}
    assert printed("runs").splitlines()[1].startswith("one ")
    assert "The fee is $9." in printed("explain", "one", "What day?")
    printed("report", "--output", "out/one.md")
    assert Path("out/one.md").read_text(encoding="utf-8").startswith("# Run one")
    with pytest.raises(InputError, match="no case 'z'"):
        printed("explain", "one", "z")

    Path("agent.py").unlink()
    Path("cases.csv").write_text("id,question,must_include\na,What fee?,$9\nb,When?,Friday\n")
    assert process("score", "--run", "one", "--cases", "cases.csv").returncode == 0
    assert buckets() == {"a": "correct", "b": "ungraded"}
    assert buckets("one") == {"a": "wrong", "b": "wrong"}


def test_a_case_that_an_answers_file_lacks_is_ungraded_and_not_dropped():
    Path("vendor.csv").write_text("id,answer\na,It costs 15 dollars.\n")
    done = process("score", "--cases", "cases.csv", "--answers", "vendor.csv")
    assert done.returncode == 0
    assert "50% to 100% (1 passed, 0 failed, 1 ungraded" in done.stdout
    assert buckets() == {"a": "correct", "b": "ungraded"}


def test_a_killed_run_says_that_it_is_stopped_and_can_be_resumed():
    Path("stop").touch()
    killed = process("run", "agent.py:ask", "--cases", "cases.csv", "--concurrency", "1")
    assert killed.returncode == 9
    assert printed("report").startswith("Stopped")
    Path("stop").unlink()
    assert process("run", "--resume").returncode == 0
    assert buckets("ask-1") == {"a": "correct", "b": "wrong"}


def test_bad_input_exits_with_2_and_one_line():
    done = process("run", "agent.py:ask", "--cases", "absent.csv")
    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    assert "absent.csv" in line


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report"], "no runs here yet"),
        (["report", "--format", "pdf"], "no report format 'pdf'"),
        (["score"], "either --answers"),
        (["run", "agent.py:ask"], "no golden set"),
        (["run", "--resume", "--trials", "2"], "Leave out the other options"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        printed(*arguments)
