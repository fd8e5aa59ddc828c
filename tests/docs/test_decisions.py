"""The pages on comparing runs, gating them, and trying vendors."""

import json
import re
from pathlib import Path

import pytest

from docs.pages import follows
from docs.project import POLICIES, add_column, replace_in, trials, write_rows
from endpoint_server import Vendor
from judge_server import JudgeServer

RUN = "whichlayer run agent.py:support --cases golden.csv"


@follows("compare.md")
def test_compare_prints_the_sample_and_a_break_even(page, terminal, demo):
    demo(page.quotes("whichlayer demo"))
    page.stand_ins["BASE NEW [MORE...] [--format text|json|md] [--full]"] = (
        "demo-before latest --format json --full"
    )
    (pair,) = json.loads(page.run("compare BASE NEW"))["pairs"]
    assert pair["verdict"] == "worse"
    printed = terminal.run(page.quotes("whichlayer compare demo-before demo-after"))
    assert printed.startswith(page.take("text"))

    write_rows("cases.jsonl", *({"question": f"Fee {n}?", "must_include": "$5"} for n in range(20)))
    for name, right in ("ours", 15), ("vendor", 16):
        said = [{"question": f"Fee {n}?", "answer": "$5" if n < right else "$9"} for n in range(20)]
        write_rows("answers.jsonl", *said)
        terminal.run(f"whichlayer score --cases cases.jsonl --answers answers.jsonl --name {name}")
    priced = page.take("sh", "--point-worth")
    assert "never" in terminal.run(priced)
    (pair,) = json.loads(terminal.run(f"{priced} --format json"))["pairs"]
    assert pair["break_even"]["points_needed"] == 15
    assert pair["break_even"]["periods"] == pytest.approx(3)


@follows("gate.md")
def test_the_gate_stops_a_miss_and_passes_its_repair(page, terminal):
    # Enough cases for a drop from the baseline to be significant.
    with Path("golden.csv").open("a") as golden:
        golden.writelines(f"day{n},Will it rain on day {n}?,,,yes\n" for n in range(4))
    add_column("scenario", "payouts")
    terminal.run(RUN)
    terminal.run("whichlayer report latest --output baseline.json")
    verdict = page.run("gate latest", code=1).splitlines()[-1]
    assert "recall >= 0.8" in verdict and "Layer: retrieval" in verdict

    by_the_settings = page.take("sh", "--gate")
    Path("whichlayer.toml").write_text("trials = 5\n" + page.take("toml", "[gate]"))
    assert "Gate failed: 4 of 5 trials in scenario payouts" in terminal.run(by_the_settings, code=1)
    replace_in("agent.py", "query.lower()", "query.lower().replace('delivery', 'shipping')")
    assert "Gate passed" in terminal.run(by_the_settings)


@follows("ci.md")
def test_a_baseline_is_written_and_pytest_asks_the_chosen_case(page, terminal):
    terminal.run(f"{RUN} --name accepted")
    page.run("--output baseline.json")
    assert json.loads(Path("baseline.json").read_text("utf-8"))["name"] == "accepted"
    terminal.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "-p whichlayer"}
    assert "1 passed, 3 deselected" in page.run("pytest")
    assert list(trials(terminal.report("pytest"))) == ["refund"]


@follows("vendors.md")
def test_vendors_are_asked_ranked_and_answered_for(page, terminal):
    refunds = {"id": "refunds", "url": "https://shop.test/refunds", "text": POLICIES["refunds"]}
    answer = {"answer": refunds["text"], "sources": [refunds], "citations": [refunds]}
    results = [{"id": id, "extract": {"body": text}} for id, text in POLICIES.items()]
    with (
        Vendor({"data": answer}) as acme,
        Vendor({"web": {"results": results}}) as finder,
        JudgeServer({"answer": "A refund takes 5 business days [1]."}) as model,
    ):
        page.stand_ins = {
            "https://api.acme.example": acme.url,
            "https://finder.example": finder.url,
            "http://127.0.0.1:8080/v1": model.url,
        }
        terminal.env |= {"ACME_KEY": "acme-secret", "FINDER_KEY": "finder-secret"}
        page.settings("[targets.acme]")
        advice = page.run("run acme finder").splitlines()[-1]
        comparing = page.take("sh", "compare")
        assert advice.endswith(comparing)
        assert re.search(r"(?s)ndcg@10.*finder-1.*support-1.*acme-1", terminal.run(comparing))
        assert acme.received[0].headers["authorization"] == "Bearer acme-secret"
        assert "key=finder-secret" in finder.received[0].path
        assert trials(terminal.report("acme-1"))["refund"]["bucket"] == "correct"
        assert trials(terminal.report("finder-1"))["refund"]["bucket"] == "ungraded"

        replace_in("whichlayer.toml", "requests_per_second = 1", page.take("toml", "[synthesis]"))
        terminal.run("whichlayer run finder --cases golden.csv")
        assert trials(terminal.report())["refund"]["bucket"] == "correct"
        assert {request["model"] for request in model.requests} == {"my-model"}
