"""What a release offered still works, and what it stored still opens."""

import csv
import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from typer.testing import CliRunner

from release.surface import SNAPSHOT, manual, shown, surface
from whichlayer_app._cli.commands import app
from whichlayer_app._demo import CASES
from whichlayer_app._reports import render_explanation
from whichlayer_collector._store import Store
from whichlayer_evaluators._curation.new_cases import kept_cases
from whichlayer_evaluators._decisions import PlannedGate
from whichlayer_evaluators._runs import find_run
from whichlayer_evaluators._runs.scores import Scores

RELEASES = sorted(path for path in Path(__file__).parent.glob("stored/*") if path.is_dir())


def test_no_public_name_flag_route_or_setting_is_gone():
    assert set(SNAPSHOT.read_text().splitlines()) - surface().keys() == set()


def test_all_that_the_docs_show_is_promised():
    added = shown(surface(), manual()) - set(SNAPSHOT.read_text().splitlines())
    assert not added, "Promise it: python tests/release/surface.py"


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, store_url, monkeypatch):
    """The folder of what a release stored. A copy of its store is the one in use."""
    monkeypatch.setenv("WHICHLAYER_DB", store_url)
    if store_url.startswith("sqlite:///"):
        packed = (request.param / "store.db.gz").read_bytes()
        Path(store_url.removeprefix("sqlite:///")).write_bytes(gzip.decompress(packed))
    else:
        with psycopg.connect(store_url) as connection:
            connection.execute(gzip.decompress((request.param / "postgres.sql.gz").read_bytes()))
    return request.param


def command(*arguments, code=0):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.stdout


def assert_holds(now, then):
    """Keys may have been added since, and none may have changed."""
    if isinstance(then, dict):
        for key in then:
            assert_holds(now[key], then[key])
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == then


def test_an_earlier_store_gives_the_report_that_it_gave_then(release):
    then = json.loads((release / "report.json").read_text())
    assert_holds(json.loads(command("report", "before", "--format", "json")), then)


def test_its_traces_labels_and_live_scores_open_whole(release):
    then = json.loads((release / "traces.json").read_text())
    assert_holds(json.loads(command("traces", "--format", "json")), then)
    with Store.open() as store:
        story = str(render_explanation(find_run(store, "after"), "q16"))
        assert "dropped 'M-4821'" in story
        assert "correcting rewrite cures it" in story
        assert [score.layer for score in store.live.between()] == ["rewrite"]
        [counted] = store.live.counts(0, 1, 3600 * 10**15)
        assert (counted.layer, counted.failed, counted.traces) == ("rewrite", True, 1)
        assert Scores.of(find_run(store, "after")).values("cause.rewrite")["q16"] == [1]
        assert {label.reviewer for label in store.labels.list()} == {"first reviewer"}


@pytest.mark.parametrize("release", RELEASES[1:], indirect=True, ids=lambda path: path.name)
def test_its_verdicts_baseline_feedback_and_cases_open_whole(release):
    then = json.loads((release / "gated.json").read_text())
    assert then["verdict"]["state"] == "passed"
    assert_holds(json.loads(command("report", "baseline", "--format", "json")), then)
    with Store.open() as store:
        [queued] = store.queue.newest("thumbs_down", 5)
        [given] = store.feedback.of([queued.trace_id]).values()
        assert given.comment == "That is not my fee."
        assert [kept.case.id for kept in kept_cases(store)] == ["q16"]
        assert PlannedGate.kept_by(find_run(store, "gated")).baseline.name == "before"


def test_its_span_files_are_taken_in(release):
    shutil.copytree(release / "spans", ".whichlayer/spans")
    newest = json.loads(command("traces", "--format", "json", "--text", "payout arrive"))[0]
    assert newest["question"] == "When does a payout arrive?"
    assert "retrieval" in [step["kind"] for step in newest["steps"]]
    assert not [*Path(".whichlayer/spans").iterdir()]


@pytest.mark.parametrize("release", RELEASES[:1], indirect=True, ids=["0.1.0"])
def test_its_traces_are_summarised_again_for_the_searches_of_today(release):
    with Store.open() as store:
        assert store.summaries.refresh() == len(json.loads((release / "traces.json").read_text()))


def test_an_earlier_run_replays_with_the_target_and_the_recordings_that_it_names(release):
    then = json.loads((release / "report.json").read_text())
    with Store.open() as store:
        target = store.runs.find("before").settings["target"]
        cases = list(store.runs.cases(store.runs.find("before").id))
    with CASES.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["id"] in {case["id"] for case in cases}]
    Path("golden.json").write_text(json.dumps(rows))
    # A process of its own, since a run takes over the standard output.
    line = f"run {target} --cases golden.json --replay before --strict --name again"
    subprocess.run([sys.executable, "-m", "whichlayer_app", *line.split()], check=True, timeout=120)
    now = json.loads(command("report", "again", "--format", "json"))
    assert (now["replay"]["live"], now["buckets"]) == (0, then["buckets"])
    assert now["replay"]["served"] > len(cases)


def test_an_earlier_json_report_still_serves_as_a_baseline(release):
    verdict = command("gate", "after", "--baseline", release / "report.json", code=1)
    assert "rewrite" in verdict.splitlines()[-1]


def test_an_earlier_run_gets_a_verdict_and_rules_on_time(release):
    assert json.loads(command("report", "after", "--format", "json"))["verdict"] is None
    command("gate", "after", "--baseline", "before", code=1)
    assert json.loads(command("report", "after", "--format", "json"))["verdict"]["missed"]
    for run in "before", release / "report.json":
        command("gate", run, "--rule", "p95.seconds <= 60")


def test_an_earlier_store_gives_its_rates_a_range(release):
    report = json.loads(command("report", "after", "--format", "json"))
    rates = [report["metrics"]["pass_rate"], *(each["pass_rate"] for each in report["scenarios"])]
    for rate in rates:
        assert rate["ungraded"] == 0
        assert rate["at_least"] == rate["at_most"] == rate["passed"] / rate["graded"]
