"""What the commands print of a run with ungraded trials."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from part_graded import part_graded
from whichlayer_app._cli.commands import app

FEW = "rests on few of the trials"


def printed(*arguments, code=0):
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == code, done.output
    return " ".join(done.stdout.split())


def test_one_answer_that_words_cannot_grade_does_not_stop_a_rule_that_is_met_anyway():
    run = part_graded(passed=49, failed=0, ungraded=1)
    assert run.summary.checks["correctness"].errors == 1
    assert printed("gate", "--rule", "pass_rate >= 0.8").endswith("Gate passed: 1 requirement met.")
    assert "0.98 to 1.00" in printed("gate", "--rule", "pass_rate >= 1", code=2)
    printed("gate", "--rule", "pass_rate >= 0.8", "--max-ungraded", "1%", code=2)
    Path("whichlayer.toml").write_text('[gate]\nmax_ungraded = "1%"')
    printed("gate", "--rule", "pass_rate >= 0.8", code=2)


@pytest.mark.parametrize("format", ["text", "md"])
def test_a_report_leads_with_the_range_and_doubts_what_to_fix_first(format):
    part_graded(passed=1, failed=3, ungraded=6)
    report = printed("report", "--format", format).replace("\\", "").replace("| ", "")
    report = report.replace("*", "")
    assert "Pass rate 10% to 70%" in report
    assert report.index("10% to 70%") < report.index("4 graded alone: 25%")
    assert "rate 10% to 70% (6 of 10 ungraded)" in report
    assert "fees 1/4 6 10% to 70% -" in report
    assert FEW in report


def test_up_to_five_percent_ungraded_the_mean_leads():
    run = part_graded(passed=18, failed=1, ungraded=1)
    report = printed("report")
    assert "Pass rate 95% (18 of 19 graded, 1 ungraded), 95% interval" in report
    assert FEW not in report + printed("runs")
    assert "pass rate" not in str(run)


def test_fix_first_is_not_doubted_where_it_outweighs_the_ungraded():
    part_graded(passed=4, failed=5, ungraded=1)
    report = printed("report")
    assert "Pass rate 40% to 50%" in report
    assert FEW not in report


def test_the_list_python_and_json_give_the_range():
    run = part_graded(passed=1, failed=3, ungraded=6)
    assert "10% to 70%" in printed("runs")
    assert FEW in printed("runs")
    assert "pass rate 10% to 70%" in str(run).splitlines()[0]
    report = json.loads(printed("report", "--format", "json"))
    for rate in report["metrics"]["pass_rate"], report["scenarios"][0]["pass_rate"]:
        assert (rate["at_least"], rate["mean"], rate["at_most"]) == (0.1, 0.25, 0.7)
    assert report["metrics"]["uncertainty"]["at_least"] is None
    assert report["fix_first_is_unsure"] is True


def test_junit_counts_a_cases_ungraded_trials():
    part_graded(passed=0, failed=0, ungraded=1, trials=2)
    assert "0 of 2 trials passed, 2 ungraded" in printed("report", "--format", "junit")


@pytest.mark.parametrize("format", ["text", "md"])
def test_a_comparison_leads_with_the_ranges(format):
    part_graded(passed=8, failed=2, ungraded=0, name="old")
    part_graded(passed=1, failed=3, ungraded=6, name="new")
    said = printed("compare", "old", "new", "--format", format).replace("| ", "")
    assert "The pass rate is 80% in old, and 10% to 70% in new" in said
    assert "only the 4 cases that both graded" in said
    assert "fees 80% 10% to 70%" in said
    assert "new (2) 10% to 70%" in printed("compare", "old", "new", "old")


def test_a_run_stored_with_no_range_and_a_filled_in_allowance_is_gated_by_its_range():
    part_graded(passed=9, failed=0, ungraded=1)
    with closing(sqlite3.connect(".whichlayer/store.db", isolation_level=None)) as database:
        database.execute(
            "UPDATE runs SET settings = json_set(settings, '$.settings.gate.max_ungraded', 0.05),"
            " totals = json_remove(totals, '$.rates.pass_rate.at_least',"
            " '$.rates.pass_rate.at_most')"
        )
    assert "Pass rate 90% to 100%" in printed("report")
    printed("report", "--output", "old.json")
    assert json.loads(Path("old.json").read_text())["settings"]["gate"]["max_ungraded"] == 0.05
    for run in "latest", "old.json":
        printed("gate", run, "--rule", "pass_rate >= 0.9")
