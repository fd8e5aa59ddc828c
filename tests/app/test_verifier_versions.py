"""Runs that different verifiers graded."""

import json
import shlex
import shutil
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest.mock import patch

import pytest
from typer.testing import CliRunner

from making import resume, run_agent
from whichlayer_app._cli import running
from whichlayer_app._cli import score as score_command
from whichlayer_app._cli.commands import app
from whichlayer_collector._store import Store
from whichlayer_evaluators import InputError
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._runs import all_runs
from whichlayer_evaluators._scoring.verifier import OfflineVerifier
from whichlayer_evaluators._settings import Settings

RUN = ("run", "fees.py:agent", "--cases", "golden.csv", "--set", "fee=5")
GATE = ("gate", "new", "--max-drop", "0.1", "--baseline")


@pytest.fixture(autouse=True)
def _project():
    Path("fees.py").write_text("def agent(question, fee=0):\n    return f'The fee is ${fee}.'\n")
    Path("golden.csv").write_text("id,question,must_include\na,Fee?,$5\nb,The fee?,$5\n")


@contextmanager
def earlier_verifier():
    with patch.object(OfflineVerifier, "version", "earlier"):
        yield


@pytest.fixture(autouse=True)
def _in_process(monkeypatch):
    for module in running, score_command:
        monkeypatch.setattr(module, "reserved_output", lambda: nullcontext(sys.stdout))


def command(*arguments):
    done = CliRunner().invoke(app, list(arguments), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def make_runs():
    with earlier_verifier():
        command(*RUN, "--name", "my base")
    command("report", "my base", "--output", "base.json")
    command(*RUN, "--name", "new")


def follow(printed):
    (line,) = (line for line in printed.splitlines() if line.startswith("whichlayer "))
    for each in line.split(" && "):
        command(*shlex.split(each)[1:])
    return line


def test_a_report_names_its_verifier_and_one_that_names_none_had_the_first():
    command(*RUN, "--name", "new")
    report = json.loads(command("report", "new", "--format", "json"))
    assert report.pop("verifier") == OfflineVerifier().version
    Path("old.json").write_text(json.dumps(report | {"name": "old"}))
    assert "'old' was graded by verifier 1;" in command("compare", "old.json", "new")


def test_every_form_says_it_first_with_the_command():
    make_runs()
    for arguments, then in [
        (("compare", "my base", "new"), "ass rate"),
        (("compare", "my base", "new", "--format", "md"), "## new against"),
        (("compare", "my base", "new", "--format", "json"), '"pairs"'),
        ((*GATE, "my base"), "Requirement"),
        ((*GATE, "my base", "--format", "md"), "Requirement"),
        ((*GATE, "my base", "--format", "junit"), "points"),
    ]:
        said = command(*arguments)
        places = [said.index(each) for each in ("verifier earlier", "whichlayer score --run", then)]
        assert places == sorted(places), arguments


@pytest.mark.parametrize("baseline", ["my base", "base.json"])
def test_the_command_levels_a_baseline_whose_run_is_stored_and_calls_no_agent(baseline):
    make_runs()
    Path("fees.py").unlink()
    assert follow(command(*GATE, baseline)).startswith("whichlayer score --run")
    assert "verifier" not in command(*GATE, baseline) + command("compare", baseline, "new")


def test_the_command_makes_a_baseline_again_that_is_only_a_report():
    make_runs()
    shutil.rmtree(".whichlayer")
    command(*RUN, "--name", "new")
    said = command(*GATE, "base.json")
    assert "holds no traces" in said
    assert follow(said).startswith("whichlayer run fees.py:agent --cases golden.csv")
    assert json.loads(Path("base.json").read_text())["buckets"] == {"correct": 2}
    assert "verifier" not in command(*GATE, "base.json")


def test_it_is_the_older_run_that_is_graded_again_whichever_is_the_base():
    make_runs()
    assert follow(command("compare", "new", "my base")).endswith("--name 'my base'")


def test_a_run_is_not_finished_by_another_verifier():
    def stop(progress):
        if progress.saved:
            raise KeyboardInterrupt

    with Store.open() as store:
        with earlier_verifier(), pytest.raises(KeyboardInterrupt):
            made = {"name": "cut", "target": "fees.py:agent", "on_progress": stop}
            run_agent(lambda question: "$5", read_cases("golden.csv"), Settings(), store, **made)
        (run,) = all_runs(store)
        with pytest.raises(InputError, match="began with verifier earlier"):
            resume(run)
        with earlier_verifier():
            assert resume(run).summary.trials == 2


def test_errors_alone_are_not_scored_by_another_verifier():
    make_runs()
    with pytest.raises(InputError, match=r"graded by verifier earlier.*Leave out --only-errors"):
        command("score", "--run", "my base", "--only-errors")
