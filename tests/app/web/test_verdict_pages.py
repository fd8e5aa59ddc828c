"""A gate's verdict on the pages."""

import html
import re

from whichlayer_evaluators import evaluate
from whichlayer_evaluators._decisions.gates import gate, keep_verdict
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
        "failed.correctness <= 0 in case q3": 1,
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
