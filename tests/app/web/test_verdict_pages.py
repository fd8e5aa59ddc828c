"""A gate's verdict on the pages."""

import html
import re

from whichlayer_evaluators import evaluate
from whichlayer_evaluators._decisions.gates import Finding, Gate, State, gate, keep_verdict
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._settings import GateSettings

CASES = [
    {"id": f"q{n}", "question": f"{n}?", "must_include": "yes", "scenario": "ab"[n % 2]}
    for n in range(10)
]


def agent(question):
    """It crashes on q0, and is wrong on q1 to q4."""
    number = int(question[0])
    return "yes" if 1 / number < 0.25 else "no"


def test_each_miss_links_to_the_trials_behind_it(client):
    behind = {
        "pass_rate >= 0.9": 5,
        "pass_rate >= 0.9 in scenario b": 2,
        "wrong <= 0": 4,
        "correct >= 1": 5,
        "correctness >= 0.9": 4,
        "failed.correctness <= 0": 4,
        "seconds <= 0": None,
    }
    base, run = evaluate(lambda question: "yes", CASES), evaluate(agent, CASES)
    keep_verdict(run, gate(run, GateSettings(rules=list(behind), max_drop=0.1), Scores.of(base)))
    behind |= {"no regression in pass_rate": 5, "no regression in generation": 4}
    behind |= {"crashes within the allowance": 1}
    found = {}
    card = client.get(f"/runs/{run.id}").text.partition('class="stats"')[0]
    for name, rest in re.findall(r'(?s)<th scope="row"[^>]*>(.*?)</th>(.*?)</tr>', card):
        link = re.search(r'href="(.*?)"', rest)
        count = link and re.search(r'id="matching">(\d+)', client.get(html.unescape(link[1])).text)
        found[html.unescape(name)] = count and int(count[1])
    assert {name: found[name] for name in behind} == behind
    assert client.get("/").text.count("Don&#39;t ship") == 1


def test_a_miss_by_one_case_links_to_its_trial_and_a_long_list_is_cut(client):
    run = evaluate(agent, CASES)
    missed = ["case q1", "wrong <= 0 in case q3", *(f"case other{n}" for n in range(500))]
    keep_verdict(run, Gate(run.name, None, tuple(Finding(m, State.FAILED, "no") for m in missed)))
    card = client.get(f"/runs/{run.id}").text.partition('class="stats"')[0]
    cases = re.findall(r'trial\?case=(\w+)"', card)
    assert (cases[:2], len(cases)) == (["q1", "q3"], 20)
    assert "502 requirements missed" in card
    assert "And 482 more" in card
