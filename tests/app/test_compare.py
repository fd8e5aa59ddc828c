import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

import whichlayer as wl
from whichlayer_app import _demo
from whichlayer_app._cli.commands import app
from whichlayer_evaluators import InputError, Layer, Status, evaluate
from whichlayer_evaluators._decisions.comparison.shared import on_shared_checks
from whichlayer_evaluators._runs.scorecards import CheckScore
from whichlayer_evaluators._runs.scores import ReportedRun, Scores

CASES = [
    {
        "id": f"q{n}",
        "question": f"What is fee number {n}?",
        "must_include": "$15",
        "scenario": "[red]<b>|fees" if n % 2 else "plain",
        "weight": 1 + n % 2,
    }
    for n in range(12)
]


def whichlayer(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def made(name, wrong=0, trials=1):
    def agent(question):
        return f"The fee is ${99 if int(re.findall('[0-9]+', question)[0]) < wrong else 15}."

    return evaluate(agent, CASES, name=name, trials=trials)


def saved(run):
    whichlayer("report", run.name, "--output", f"{run.name}.json")
    return Path(f"{run.name}.json")


def test_the_text_leads_with_the_answer_and_fits_a_screen():
    made("old", 1, trials=2), made("new", 9, trials=2)
    lines = whichlayer("compare", "old", "new").splitlines()
    assert lines[0] == "new is worse than old. 66.7 points down: 66.7 from unknown."
    assert any(line.startswith("ICC: old 1.00") for line in lines)
    assert len(lines) <= 30
    assert "Bucket" in whichlayer(*lines[-1].split()[1:])
    assert "q8" in whichlayer("compare", "old", "new", "--full")


def test_users_text_stays_text():
    made("old"), made("new", 9)
    assert "[red]<b>|fees" in whichlayer("compare", "old", "new")
    assert r"\[red\]\<b\>\|fees" in whichlayer("compare", "old", "new", "--format", "md")


def test_three_runs_are_ranked():
    made("a", 11), made("b"), made("c", 1)
    text = whichlayer("compare", "a", "b", "c")
    assert text.startswith("b ranks first by pass_rate, but within noise of c.")


def test_a_run_beside_its_own_report_shows_no_change():
    found = json.loads(whichlayer("compare", str(saved(made("a", 3))), "a", "--format", "json"))
    assert found["differences"] == []
    assert {metric["change"] for metric in found["pairs"][0]["metrics"].values()} == {0}


def test_answers_with_no_documents_do_not_beat_the_same_answers_traced():
    @wl.retriever
    def search(query):
        return [{"id": "fees", "text": "The fee is $15."}]

    def silent(question):
        return "The fee is $15. Merchants in Norway also get 90 free terminals."

    def traced(question):
        search(question)
        return silent(question)

    assert evaluate(silent, CASES, name="vendor").summary.rates["pass_rate"].mean == 1
    assert evaluate(traced, CASES, name="ours").summary.rates["pass_rate"].mean == 0
    text = whichlayer("compare", "ours", "vendor")
    assert text.startswith("Not like for like")
    assert "within noise. Level overall." in text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_reads_back_as_the_run(encoding):
    run = made("a", 3)
    path = saved(run)
    path.write_text(path.read_text("utf-8"), encoding)
    assert ReportedRun(path).scores == replace(Scores.of(run), reference=None)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-40], "not whole JSON"),
        (lambda text: "[" * 100_000, "not whole JSON"),
        (lambda text: "[]", "not the JSON report"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "Upgrade whichlayer"),
        (lambda text: re.sub(r'.*\{"case":"q3".*\n', "", text), "holds 11 trials, and says 12"),
        (lambda text: text.replace('{"case":"q3"', '{"case":"q4"'), "is there twice"),
        (lambda text: text.replace('"score":1.0', '"score":NaN'), "damaged at trials.0.checks"),
        (lambda text: text.replace('"score":1.0', '"score":null'), "damaged at trials.0.checks"),
    ],
)
def test_a_damaged_report_is_refused(damage, message):
    path = saved(made("a"))
    path.write_text(damage(path.read_text("utf-8")), "utf-8")
    with pytest.raises(InputError, match=message):
        ReportedRun(path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["b"], "there is no run 'b'"),
        (["b.json"], "cannot read b.json"),
        (["a", "--format", "csv"], "no comparison format 'csv'"),
        (["a", "--switch-cost", "5"], "needs both"),
        (["a", "--switch-cost", "5", "--point-worth", "nan"], "a point's worth"),
        (["a", "a", "--rank-by", "recal"], "Did you mean 'recall'"),
    ],
)
def test_bad_input_is_named(arguments, message):
    made("a")
    with pytest.raises(InputError, match=message):
        whichlayer("compare", "a", *arguments)


def test_buckets_worked_out_from_results_are_those_of_the_diagnosis():
    run = Scores.of(evaluate(_demo.support, _demo.CASES, values={"scrub_ids": True}))
    failed = {"own": CheckScore(Status.FAIL, 0)}
    trials = tuple(replace(trial, checks={**trial.checks, **failed}) for trial in run.trials)
    with_own = replace(run, name="b", layers={**run.layers, "own": Layer.TOOL}, trials=trials)
    _, levelled = on_shared_checks([run, with_own])
    assert [trial.bucket for trial in levelled.trials] == [trial.bucket for trial in run.trials]
    assert len({trial.bucket for trial in run.trials}) >= 6
