"""The guides to proving causes, comparing runs and gating them."""

import json
import re
from pathlib import Path

from docs.pages import follows
from docs.project import BUCKETS, replace_in, trials, write_corpus


@follows("causes.md")
def test_a_cause_is_confirmed_and_a_replay_serves_the_stored_evidence(page, terminal):
    write_corpus()
    assert re.search(r"cures\s+1\s+of\s+1\s+failure", page.run("--confirm --corpus"))
    page.run("--name before")
    replace_in("agent.py", "5 business days", "9 business days")
    page.run("--replay before")
    report = terminal.report("after")
    assert (report["replay"]["served"], report["replay"]["live"]) == (4, 0)
    assert report["buckets"] == BUCKETS


@follows("gate.md")
def test_runs_are_compared_gated_and_asked_by_pytest(page, terminal, demo):
    demo.copy_here()
    page.shows(page.run("compare"))

    page.run("run agent.py")
    verdict = page.run("gate latest", code=1).splitlines()[-1]
    assert "recall >= 0.8" in verdict and "Layer: retrieval" in verdict
    page.run("--output baseline.json")
    assert json.loads(Path("baseline.json").read_text("utf-8"))["buckets"] == BUCKETS

    terminal.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "-p whichlayer"}
    assert "1 passed, 3 deselected" in page.run("pytest")
    assert list(trials(terminal.report("pytest"))) == ["refund"]
