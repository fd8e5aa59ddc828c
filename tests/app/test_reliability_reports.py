import json
from collections import Counter

import pytest
from scipy import stats

from whichlayer_app._reports import FORMATS, render_text
from whichlayer_evaluators import Bucket, evaluate
from whichlayer_evaluators._model import Trial
from whichlayer_evaluators._runs import Run
from whichlayer_evaluators._runs.totals import summarize

BUCKETS = {1: Bucket.CORRECT, 0: Bucket.WRONG, None: Bucket.UNGRADED}


def summary_of(cases, costs=None, **fields):
    trials = (
        Trial(case=str(c), trial=t, question="?", checks={}, bucket=BUCKETS[passed], **fields)
        for c, case in enumerate(cases)
        for t, passed in enumerate(case)
    )
    return summarize(trials, {}, costs or {})


def test_ungraded_trials_count_toward_nothing():
    found = summary_of([(1, None), (0, None), (None, None)]).reliability
    assert found == summary_of([(1,), (0,)]).reliability
    nothing = summary_of([(None,)])
    assert (nothing.rates["pass_rate"].low, nothing.reliability.detectable) == (None, None)


def test_a_round_that_few_cases_reached_is_left_out_of_the_range():
    found = summary_of([(1, 1, 1, 0), (1, 0, 0), (1, 1, 0), (1, 1, 0)]).reliability
    assert (found.over_trials.rates, found.over_trials.median) == ((1, 0.75, 0.25), 0.75)
    assert [row.k for row in found.pass_k] == [1, 2, 3]


def test_the_outcome_cost_allows_for_the_costliest_bucket_at_the_heaviest_weight():
    found = summary_of([(1,)] * 10, {Bucket.WRONG: 50}, outcome_cost=0, weight=2, scenario="a")
    high = 100 * stats.binomtest(0, 10).proportion_ci().high
    assert (found.outcome_cost.high, found.scenarios[0].outcome_cost_high) == pytest.approx(
        (high, high)
    )


def test_every_report_gives_reliability_and_the_summary_needs_no_trials(monkeypatch):
    asked = Counter()

    def agent(question):
        asked[question] += 1
        return "red" if asked[question] <= int(question) else "blue"

    cases = [{"id": f"*c{n}", "question": str(n), "must_include": "red"} for n in (0, 2, 4, 5)]
    run = evaluate(agent, cases, trials=4)
    found = json.loads("".join(FORMATS["json"](run)))["reliability"]
    assert found["flaky"] == [{"case": "*c2", "passed": 2, "graded": 4}]
    assert (found["pass_all"]["4"], found["pass_any"]["4"]) == (0.5, 0.75)
    assert (found["within_variance"], found["icc"]) == pytest.approx((1 / 12, 5 / 7))
    monkeypatch.delattr(Run, "trials")
    text, markdown = " ".join(str(render_text(run)).split()), "".join(FORMATS["md"](run))
    for words in "95% interval", "0.71 (", "moderate", "1 of 4 repeated cases", "so few cases":
        assert words in text and words in markdown
    assert "| \\*c2 | 2 | 4 |" in markdown
