import os
import re
import signal
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from golden_project import ended, start, until, words, write_project
from judge_server import JudgeServer
from judging import graded
from servers import collector
from whichlayer_evaluators._runs import find_run

PATIENCE_MS = 120_000


def agents_processes():
    until(Path("pids").exists)
    return Path("pids").read_text().split()


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_picked_cases_run_at_low_priority_and_flags_stay_values(client, store):
    write_project()
    fields = {"scope": "picked", "case": ["c2", "c0"], "name": "--allow-writes"}
    fields |= {"set:model": '"--allow-writes"', "set:top_k": "7"}
    fields |= {"allow_writes": "true", "cases": "other.csv", "setup": "agent.py:dies"}
    reply = ended(client, start(client, fields))
    run = find_run(store, "--allow-writes")
    assert "finished 2 of 2 trials 0 passed, 2 failed" in words(reply)
    assert f'href="/runs/{run.id}"' in reply.text
    answer = f"'--allow-writes' 7 stubbed nice={min(os.nice(0) + 10, 19)}"
    assert [(t.case, t.answer) for t in run.trials()] == [("c0", answer), ("c2", answer)]
    assert not Path("refunded").exists()
    assert "is taken" in words(start(client, {"name": "--allow-writes"}))


def test_the_chosen_judge_reads_the_adjusted_prompt_for_one_scenario(client, store):
    with JudgeServer(graded("A")) as judge:
        panel = "".join(f'[[judges]]\nmodel = "{m}"\nbase_url = "{judge.url}"\n' for m in "ab")
        write_project(more=panel + '[judging]\nclaims = "none"\n')
        Path("golden.csv").write_text("question,full_marks,scenario\nA?,Kind,x\nB?,Kind,y\n")
        fields = {"scope": "scenario:y", "judge": "judge:b", "prompt:criteria": "Be\r\nstrict."}
        assert "finished 1 of 1 trial" in words(ended(client, start(client, fields)))
    assert {request["model"] for request in judge.requests} == {"b"}
    assert judge.requests[0]["messages"][0]["content"].startswith("Be\nstrict.")
    details = find_run(store, "echo-1")._details
    assert details.scenarios == ("y",)
    assert list(details.settings.prompts) == ["criteria"]


def test_agents_that_die_or_do_not_load_end_with_their_error(client):
    write_project()
    dies, lost = start(client, {"target": "dies"}), start(client, {"target": "lost"})
    assert "exited with code 7" in words(ended(client, dies))
    assert "nowhere" in words(ended(client, lost))


def test_two_run_at_once_a_double_click_starts_one_and_a_stopped_one_keeps_its_trials(
    client, store
):
    write_project()
    first = start(client, {"target": "slow"})
    processes = agents_processes()
    until(lambda: "running 1 of 3 trials" in words(client.get(first.url)))
    second, again = (start(client, {"target": "slow", "visit": "one"}) for _ in range(2))
    assert again.url == second.url
    assert "2 runs are in progress" in words(start(client, {}))
    for reply in first, second:
        client.post(f"{reply.url}/stop", data={"stop": ""})
    assert "stopped 1 of 3 trials saved" in words(ended(client, first))
    assert "stopped" in words(ended(client, second))
    run = find_run(store, "slow-1")
    assert not run.finished
    assert [trial.case for trial in run.trials()] == ["c0"]
    until(lambda: all(map(is_gone, processes)))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_runs_end_with_the_server_and_the_next_server_offers_to_resume(ending, client):
    write_project()
    with collector() as server, httpx.Client(base_url=server.url, timeout=120) as first:
        address = start(first, {"target": "slow"}).url.path
        processes = agents_processes()
        assert not any(map(is_gone, processes))
        server.process.send_signal(ending)
        until(lambda: all(map(is_gone, processes)))
    said = words(client.get(address))
    assert "stopped 1 of 3 trials saved" in said
    assert "Resume" in said


def test_a_newcomer_starts_a_run_and_follows_it_to_its_page(demo_home, page, assert_accessible):
    page.goto("/golden")
    page.get_by_label("Tick q01").check()
    page.get_by_role("button", name="Next").click()
    page.get_by_label("Tick q30").check()
    expect(page.locator("[name=scope] option:checked")).to_have_text("The ticked cases (2)")
    page.get_by_label("scrub_ids").select_option("true")
    page.get_by_label("Name (optional)").fill("my first run")
    assert_accessible(page)
    page.get_by_label("Name (optional)").press("Enter")
    results = page.get_by_role("link", name="See the results")
    expect(results).to_be_visible(timeout=PATIENCE_MS)
    expect(page.get_by_role("status")).to_contain_text("2 of 2 trials")
    assert_accessible(page)
    results.click()
    expect(page).to_have_url(re.compile(r":\d+/runs/\w+$"))
    expect(page.get_by_role("heading", level=1)).to_contain_text("my first run")
