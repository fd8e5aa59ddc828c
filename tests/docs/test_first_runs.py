"""The README, the tutorial, and the guide to instrumenting an agent."""

import json
import re

from docs.pages import follows
from docs.project import BUCKETS, replace_in, trials
from docs.tutorial_model import tutorial_model
from judge_server import JudgeServer


@follows("README.md")
def test_the_readme_shows_the_demo_and_blames_retrieval(page, terminal, demo):
    page.shows(demo.printed)
    page.save("agent.py", "python")
    page.save("golden.csv", "csv")
    assert re.search(r"Fix first +retrieval.*\n.*fast delivery", page.run("run agent.py"))
    assert "'shipping' never came back" in page.run("explain")
    assert terminal.report()["buckets"] == BUCKETS

    terminal.run(page.quotes("whichlayer run agent.py:support --cases golden.csv --confirm"))
    proved = trials(terminal.report())["delivery"]
    assert (proved["cause"], proved["confirmed"]) == ("retrieval", True)
    assert "within noise" in terminal.run(page.quotes("whichlayer compare first latest"))
    gate = page.quotes("whichlayer gate latest --baseline first --rule 'recall >= 0.8'")
    assert "Layer: retrieval" in terminal.run(gate, code=1).splitlines()[-1]


@follows("tutorial.md")
def test_the_tutorial_finds_proves_fixes_and_gates_a_bug(page, terminal):
    page.save("agent.py", "python")
    page.save("cases.yaml", "yaml")
    with JudgeServer(tutorial_model) as model:
        terminal.env |= {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "scripted"}
        page.shows(page.run("--name first"))
        page.save("policies.csv", "csv")
        page.shows(page.run("--confirm"))

        replace_in("agent.py", page.quotes("words(id)"), page.quotes("words(text)"))
        page.run("--name fixed")
        assert terminal.report()["buckets"] == {"correct": 4, "escalated": 1}
        page.shows(page.run("compare"))

        page.run("--output baseline.json")
        page.settings("[gate]")
        page.shows(page.run("gate first", code=1))
        assert "Gate passed" in page.run("run --gate")


@follows("instrument.md")
def test_functions_and_blocks_are_recorded(page, terminal):
    terminal.python(page.take("python", "@wl.agent"))
    (trace,) = json.loads(terminal.run("whichlayer traces --format json"))
    assert [step["source"] for step in trace["steps"]] == ["policies", "tickets"]
    assert (trace["answer"], trace["gap"]) == ("Refunds leave the next payout. [refunds-3]", None)
