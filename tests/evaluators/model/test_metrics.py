"""A metric has one definition, so summaries, comparisons, gates and alerts agree on it."""

import pytest

from live_scores import HOUR, START, add_scores, watcher
from traces import trace
from whichlayer_collector._store import Store
from whichlayer_evaluators import Bucket, Result, compare, evaluate, gate
from whichlayer_evaluators._live.alerts import alert_states
from whichlayer_evaluators._live.alerts.window import Window
from whichlayer_evaluators._live.monitor.score import live_checks, score_live
from whichlayer_evaluators._model.metrics import UNKNOWN, Metric, catalogue
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._settings import Settings

CASES = [{"id": f"q{n}", "question": f"Fee {n}?", "must_include": "$15"} for n in range(10)]


def agent(question):
    return "It is $15."


def tone(trace, case):
    """It fails the first question, errors on the next two, and passes the other seven."""
    number = int(case.question[4])
    if number == 0:
        return Result.failed(0, "curt")
    return Result.error("its service is down") if number < 3 else Result.passed()


def always_fine(trace, case):
    return Result.passed()


always_fine.__name__ = always_fine.__qualname__ = "tone"


def test_a_right_answer_with_an_errored_check_is_known_to_pass_and_not_known_to_be_clean():
    base, run = (evaluate(agent, CASES, checks=[check]) for check in (always_fine, tone))
    assert next(run.trials("q1")).rates()["clean_rate"] is None

    rate = run.summary.rates["clean_rate"]
    assert (rate.mean, rate.ungraded, rate.at_least, rate.at_most) == (7 / 8, 2, 0.7, 0.9)
    assert run.summary.rates["pass_rate"].at_least == 1

    change = compare(base, run).pairs[0].metrics["clean_rate"]
    found = change.new_range
    assert (change.new, found.ungraded, found.at_least, found.at_most) == (7 / 8, 2, 0.7, 0.9)

    def verdict(rule):
        return gate(run, rule, max_errors=2)

    assert [verdict(f"clean_rate >= {n}").exit_code for n in (0.7, 0.8, 0.91)] == [0, 2, 1]
    assert [verdict(f"lucky <= {n}").exit_code for n in (0.3, 0.2, 0.09)] == [0, 2, 1]
    assert "case q1: 'tone' errored" in verdict("clean_rate >= 0.8").why
    assert verdict("pass_rate >= 1")

    scorer = Scorer(Settings(), [tone])
    window = Window("failed", True, live_checks(scorer))
    for case in CASES:
        window.add(score_live(trace(question=case["question"], answer="It is $15."), scorer))
    assert ([value for _, value in window.values], len(window.unknown)) == ([1] + [0] * 7, 2)


def test_a_new_metric_is_one_function_and_one_line(monkeypatch):
    def blamed(cause, graded):
        return cause is not None or (False if graded else UNKNOWN)

    added = Metric("blamed", blamed, less_is_better=True)
    monkeypatch.setattr(catalogue, "METRICS", [*catalogue.METRICS, added])
    base = evaluate(agent, CASES)
    run = evaluate(lambda question: "It is $9." if question < "Fee 9" else "It is $15.", CASES)
    assert run.summary.rates["blamed"].mean == 0.9
    assert compare(base, run).pairs[0].metrics["blamed"].verdict == "worse"
    assert [gate(run, f"blamed <= {most}").exit_code for most in ("90%", "80%")] == [0, 1]
    with Store.open() as store:
        add_scores(store, START, good=50, bad=50)
        watcher(store, "blamed <= 5%")(START + HOUR)
        firing = alert_states(store)[0]
    assert (firing.name, firing.status, firing.value) == ("blamed <= 5%", "firing", 0.5)


def test_a_metric_that_reads_what_nothing_has_is_refused():
    with pytest.raises(TypeError, match="all that odd reads"):
        Metric("odd", lambda bucket, failed: bucket is Bucket.WRONG).of(None)
