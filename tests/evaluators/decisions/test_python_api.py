"""Loading, comparing and gating runs from Python, with the commands' own safety rules."""

import inspect
import json
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

import whichlayer_evaluators
from whichlayer_app._cli.commands import app
from whichlayer_collector._store import Store
from whichlayer_evaluators import (
    InputError,
    compare,
    evaluate,
    gate,
    list_runs,
    load_cases,
    load_run,
    save_report,
)

MARKUP = "<img src=x onerror=alert(1)>"
CASES = [
    {"id": f"{MARKUP}{n}", "question": f"Fee {n}?", "must_include": "$15", "scenario": "fees"}
    for n in range(8)
]


def made(name, wrong=0):
    return evaluate(
        lambda question: "It is $9." if int(question[4]) < wrong else "It is $15.", CASES, name=name
    )


def command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_cases_are_read_with_their_doubts_as_warnings():
    Path("cases.csv").write_text("id,question,must_include,relevnt_docs\na,Fee?,$15,fees\n")
    with pytest.warns(UserWarning, match="relevant_docs"):
        (case,) = load_cases(Path("cases.csv"))
    assert (case.id, case.must_include) == ("a", ("$15",))


def test_a_run_is_found_by_name_id_or_latest_and_outlives_the_list_that_held_it():
    assert list_runs() == []
    first, second = made("first"), made("second")
    found = [load_run(each).id for each in ("first", first.id, "latest")]
    assert found == [first.id, first.id, second.id]
    assert [run.name for run in list_runs()] == ["second", "first"]
    assert len(list_runs()[1].to_pandas()) == 8
    with pytest.raises(InputError, match="no run 'frist'"):
        load_run("frist")
    with pytest.raises(InputError, match="a list is no run"):
        compare(first, CASES)


def test_a_report_is_the_commands_and_gives_the_run_again_with_no_store(monkeypatch):
    run = made("nightly", wrong=3)
    save_report(run, "ci/base.json")
    assert Path("ci/base.json").read_text() == command("report", "--format=json").stdout
    monkeypatch.chdir("ci")
    monkeypatch.setenv("WHICHLAYER_DB", "sqlite:///never.db")
    read = load_run("base.json")
    assert (read.id, read.name, read.created_at) == (run.id, run.name, run.created_at)
    assert read.summary == replace(run.summary, lookups=0)
    assert read.to_pandas().equals(run.to_pandas())
    assert gate(read, "pass_rate >= 0.7").exit_code == 1
    assert compare(read, Path("base.json")).pairs[0].verdict == "noise"
    assert not Path("never.db").exists()
    report = json.loads(Path("base.json").read_text())
    report["trials"][0]["also"] = 7
    Path("base.json").write_text(json.dumps(report))
    with pytest.raises(InputError, match="damaged at also"):
        load_run("base.json").to_pandas()


def test_a_comparison_gives_its_parts_as_data_frames():
    found = compare(made("base"), made("new", wrong=6))
    rate = found.to_pandas().set_index("metric").loc["pass_rate"]
    assert (rate["run"], rate["base"], rate["new"], rate["verdict"]) == ("new", 1, 0.25, "worse")
    assert rate["p"] == pytest.approx(2 / 2**6)
    assert found.to_pandas("causes")["pass_rate"].sum() == pytest.approx(-0.75)
    assert list(found.to_pandas("cases")["direction"]) == ["regressed"] * 6
    assert list(found.to_pandas("scenarios")["scenario"]) == ["fees"]
    assert list(found.to_pandas("ranking")["run"]) == ["base", "new"]
    assert repr(found) == "<Comparison: 'new' against 'base': worse, pass rate -75.0 points>"
    with pytest.raises(InputError, match="no table 'layers'"):
        found.to_pandas("layers")


def test_a_gate_takes_the_settings_and_keeps_its_verdict():
    Path("whichlayer.toml").write_text('[gate]\nrules = ["pass_rate >= 0.9"]')
    verdict = gate(made("new", wrong=1), rules=["wrong <= 0.5"])
    assert (verdict.exit_code, bool(verdict), len(verdict.findings)) == (1, False, 2)
    assert repr(verdict) == "<Gate on 'new': failed, exit code 1>"
    assert json.loads(command("report", "--format=json").stdout)["verdict"]["why"] == verdict.why
    assert command("gate", "--rule=wrong <= 0.5").stdout.splitlines()[-1] == str(verdict)
    with pytest.raises(InputError, match=r"max_errors \(--max-errors\)"):
        gate(max_errors=-1)


def test_a_failed_run_is_no_baseline_unless_it_is_picked_itself():
    good, bad = made("nightly"), made("nightly", wrong=8)
    assert gate(bad, baseline=good).exit_code == 1
    base = load_run("nightly")
    again = made("nightly", wrong=8)
    verdict = gate(again, baseline=base)
    assert (base.id, verdict.exit_code) == (bad.id, 1)
    assert f"The baseline is run {good.id}" in verdict.notes[0]
    assert gate(again, baseline=load_run("nightly")).exit_code == 2
    for picked in bad, bad.id, load_run(bad.id):
        assert gate(again, baseline=picked).exit_code == 0


def test_a_name_does_not_stand_for_an_earlier_run_after_a_failed_start():
    run = made("nightly")
    with Store.open() as store:
        store.starts.mark("nightly")
    with pytest.warns(UserWarning, match="has made none"):
        stale = load_run("nightly")
    with pytest.raises(InputError, match="has made none"):
        gate(stale, "pass_rate >= 0")
    assert gate(run, "pass_rate >= 0")


def test_a_notebook_shows_users_text_as_text():
    base, new = made("base"), made(MARKUP, wrong=8)
    for shown in new, compare(base, new, base), gate(new, "1 of 1 trials"):
        html = shown._repr_html_()
        assert "<table>" in html and "&lt;img src=x" in html and "<img" not in html


@pytest.mark.parametrize("name", whichlayer_evaluators.__all__)
def test_a_public_name_has_an_example_and_explains_its_arguments(name):
    thing = getattr(whichlayer_evaluators, name)
    is_error = inspect.isclass(thing) and issubclass(thing, Exception)
    assert thing.__doc__ if is_error else "Example" in thing.__doc__
    if inspect.isfunction(thing) and not name.endswith("_async"):
        assert [p for p in inspect.signature(thing).parameters if p not in thing.__doc__] == []
