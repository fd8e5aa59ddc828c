"""A run is running, stopped or finished, wherever it was started."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from golden_project import until, words
from whichlayer_app._cli.commands import app
from whichlayer_evaluators import InputError, evaluate, load_run, save_report
from whichlayer_evaluators._evaluation import heartbeat
from whichlayer_evaluators._evaluation.sources import find_unfinished
from whichlayer_evaluators._runs import RunProcess, ask_to_stop

AGENT = """
import time
from pathlib import Path

def ask(question):
    with open("asked", "a") as log:
        print(question, file=log)
    while question == "2?" and not Path("go").exists():
        Path("waiting").touch()
        time.sleep(0.05)
    return "yes"
"""
CASES = [{"question": f"{n}?", "must_include": "yes"} for n in range(3)]


def printed(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


@contextmanager
def in_a_terminal(*more):
    """A run that has saved two of its three trials, and waits in the third."""
    Path("agent.py").write_text(AGENT)
    Path("cases.json").write_text(json.dumps(CASES))
    command = "-m whichlayer_app run agent.py:ask --cases cases.json --concurrency 1"
    line = [sys.executable, *command.split(), *more]
    with subprocess.Popen(line, stderr=subprocess.PIPE) as process:
        try:
            until(lambda: Path("waiting").exists() or process.poll() is not None)
            yield process
        finally:
            process.kill()


def stopped_run(store, process=None, **details):
    made = evaluate(lambda question: "yes", CASES)
    run = store.runs.create("other", made._record.settings | {"kind": "target"} | details, [])
    store.runs.change_process(run.id, lambda _: process)
    return run


def test_a_terminals_run_is_stopped_and_resumed_from_its_page(page, assert_accessible):
    with in_a_terminal("--rule=pass_rate >= 1") as process:
        page.goto("/")
        expect(page.get_by_role("row").last).to_contain_text("running")
        page.get_by_role("link", name="ask-1").click()
        expect(page.locator("#progress")).to_contain_text("2 of 3 trials saved")
        assert_accessible(page)
        page.get_by_role("button", name="Stop the run").click()
        assert process.wait(60) == 130
        assert b"The stop came from a page" in process.stderr.read()
    Path("go").touch()
    page.get_by_role("button", name="Resume").click(timeout=60_000)
    expect(page.get_by_role("link", name="See the results")).to_be_visible(timeout=120_000)
    assert load_run("ask-1").state == "finished"
    assert Path("asked").read_text().split() == ["0?", "1?", "2?", "2?"]
    assert json.loads(printed("report", "--format=json"))["verdict"]["state"] == "passed"


def test_resuming_applies_the_gate_that_the_run_began_with():
    save_report(evaluate(lambda question: "yes", CASES, name="base"), "base.json")
    with in_a_terminal("--rule=seconds <= 0", "--baseline=base.json"):
        pass
    Path("go").touch()
    line = [sys.executable, "-m", "whichlayer_app", "run", "--resume"]
    done = subprocess.run(line, capture_output=True, text=True, timeout=120)
    assert (done.returncode, "Gate failed: seconds <= 0" in done.stdout) == (1, True), done.stderr
    assert json.loads(printed("report", "--format=json"))["verdict"]["baseline"] == "base"


def test_a_running_run_says_so_and_cannot_be_resumed_and_sigterm_stops_it(client, store):
    with in_a_terminal() as process:
        assert "(running)" in printed("runs")
        assert printed("report").startswith("Running: these figures cover only 2 of 3 trials")
        assert "--resume" not in printed("report")
        assert json.loads(printed("report", "--format=json"))["state"] == "running"
        with pytest.raises(InputError, match="is still running"):
            find_unfinished(store, None)
        assert "Stop the run" in words(client.post("/runs/ask-1/resume"))
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 143
        assert b"2 of the 3 trials of 'ask-1' are saved" in process.stderr.read()
    assert "(stopped)" in printed("runs")
    with pytest.raises(InputError, match="nothing to stop"):
        printed("runs", "--stop=ask-1")


@pytest.mark.parametrize(("silence", "state"), [(5, "running"), (31, "stopped")])
def test_a_run_on_another_machine_is_stopped_once_it_falls_silent(store, silence, state):
    process = RunProcess(claim="a", machine="other", pid=2**22, seen_at=time.time() - silence)
    assert load_run(stopped_run(store, process.model_dump()).id).state == state


@pytest.mark.parametrize("how", ["asked", "taken over"])
def test_a_run_from_python_stops_with_an_error(store, monkeypatch, how):
    monkeypatch.setattr(heartbeat, "_SECONDS_APART", 0.01)

    def on_trial(trace, case):
        if how == "asked":
            ask_to_stop(load_run())
        else:
            store.runs.change_process(load_run().id, lambda now: {**now.process, "claim": "b"})
        time.sleep(0.02)

    cases = [{"question": f"{n}?"} for n in range(500)]
    with pytest.raises(InputError, match=r"asked to stop\. \d+ of 500 trials are saved"):
        evaluate(lambda question: "yes", cases, checks=[on_trial], concurrency=1)
    assert load_run().state == ("stopped" if how == "asked" else "running")


@pytest.mark.parametrize(
    ("details", "said"),
    [
        ({"allow_writes": True}, "Its tools may write"),
        ({"settings_folder": "elsewhere"}, "started in another folder"),
        ({"kind": "python"}, "make it again in the way it was made"),
    ],
)
def test_a_page_resumes_only_its_own_projects_runs_and_none_that_write(
    client, store, details, said
):
    address = f"/runs/{stopped_run(store, **details).id}"
    shown, refused = client.get(address), client.post(f"{address}/resume")
    assert said in words(shown) and "/resume" not in shown.text
    assert said in words(refused) and refused.status_code == 400


@pytest.mark.parametrize("action", ["stop", "resume", "baseline"])
def test_an_action_is_a_post_from_our_own_pages(client, action):
    address = f"/runs/{evaluate(lambda question: 'yes', CASES).id}/{action}"
    assert client.get(address).status_code == 405
    assert client.post(address, headers={"sec-fetch-site": "cross-site"}).status_code == 403
    assert client.post(f"/runs/none/{action}").status_code == 404
