"""The run that is marked as the baseline."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from whichlayer_app._cli.commands import app
from whichlayer_evaluators import InputError, compare, evaluate, gate, load_run

CASES = [{"id": f"c{n}", "question": f"{n}?", "must_include": "yes"} for n in range(10)]


def made(name, wrong=0, cases=CASES):
    return evaluate(lambda question: "no" if int(question[0]) < wrong else "yes", cases, name=name)


def command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_a_gate_uses_the_mark_unless_another_baseline_is_named():
    good, poor, new = made("good"), made("poor", wrong=8), made("new", wrong=8)
    command("runs", "--set-baseline=poor")
    command("runs", "--set-baseline=good")
    assert command("runs").stdout.count("(baseline)") == 1
    assert json.loads(command("report", "baseline", "--format=json").stdout)["id"] == good.id
    assert compare("baseline", new).pairs[0].verdict == "worse"
    assert [gate(new, "pass_rate >= 0", b).exit_code for b in (None, "baseline", poor)] == [1, 1, 0]
    assert (gate(good).exit_code, gate(good, "pass_rate >= 1").exit_code) == (2, 0)
    Path("whichlayer.toml").write_text('[gate]\nbaseline = "poor"')
    assert gate(new).baseline == "poor"
    command("runs", "--clear-baseline")
    with pytest.raises(InputError, match="no run is marked"):
        load_run("baseline")


def test_a_command_that_makes_a_gated_run_uses_the_mark_and_gives_one_verdict():
    made("good")
    command("runs", "--set-baseline=good")
    Path("answers.json").write_text(json.dumps([case | {"answer": "no"} for case in CASES]))
    score = [sys.executable, "-m", "whichlayer_app", "score", "--answers=answers.json", "--gate"]
    done = subprocess.run(score, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "--max-drop" not in done.stdout
    assert "against good: FAILED" in done.stdout
    assert "Cannot tell yet" not in done.stdout


def test_a_run_that_failed_its_gate_is_a_baseline_only_by_force():
    base, new = made("base", wrong=2), made("new", wrong=2)
    command("runs", "--set-baseline=base")
    assert not gate(base, "pass_rate >= 1")
    with pytest.raises(InputError, match="has not passed its gate since"):
        gate(new)
    with pytest.raises(InputError, match="add --force"):
        command("runs", "--set-baseline=base")
    command("runs", "--set-baseline=base", "--force")
    assert gate(new)


def test_the_mark_of_another_golden_set_is_left_out_and_said_to_be():
    made("base")
    command("runs", "--set-baseline=base")
    other = made("other", cases=[{"id": "x", "question": "1 more?", "must_include": "yes"}])
    verdict = gate(other, "pass_rate >= 1")
    assert (verdict.exit_code, verdict.baseline) == (0, None)
    assert "'base' is not used" in verdict.notes[0]
    assert gate(other).exit_code == 2


@pytest.mark.parametrize(
    ("max_drop", "said"),
    [(None, ["--max-drop would limit that"]), (0.3, ["max_drop allows 30"]), (0.1, [])],
)
def test_a_steep_fall_advises_max_drop_only_where_it_is_not_set(max_drop, said):
    verdict = gate(made("new", wrong=2), baseline=made("base"), max_drop=max_drop)
    assert list(verdict.caveats) == [f"pass_rate fell 20.0 points ({each})" for each in said]
