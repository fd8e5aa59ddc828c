"""What is kept beside a run's trials says what the trials say."""

from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import whichlayer as wl
from whichlayer_collector._store import Store
from whichlayer_collector._store.runs import RunStore
from whichlayer_evaluators import Bucket, Layer, Status, evaluate
from whichlayer_evaluators._decisions.comparison import compare
from whichlayer_evaluators._evaluation import as_last_totalled, finishing
from whichlayer_evaluators._evaluation.finishing import revise_totals
from whichlayer_evaluators._evaluation.writer import replace_trial
from whichlayer_evaluators._runs import find_run
from whichlayer_evaluators._runs.scorecards import CheckScore, Scorecard, TrialScores, packing
from whichlayer_evaluators._runs.scores import Scores

CHECKS = st.one_of(
    st.builds(CheckScore, st.sampled_from([Status.PASS, Status.FAIL]), st.floats(0, 1)),
    st.builds(CheckScore, st.just(Status.SKIP), st.none(), st.none() | st.text(max_size=3)),
)
TRIALS = st.lists(
    st.builds(
        TrialScores,
        case=st.sampled_from(["1", "01", "é"]),
        question=st.text(max_size=3),
        scenario=st.sampled_from([None, "fees"]),
        should_escalate=st.none() | st.booleans(),
        bucket=st.sampled_from(Bucket),
        cause=st.sampled_from([None, "unknown", *Layer]),
        outcome_cost=st.none() | st.floats(0, 10),
        checks=st.dictionaries(st.sampled_from(["recall", "own"]), CHECKS),
    ),
    max_size=8,
)


@given(TRIALS)
def test_a_packed_card_gives_back_its_trials(trials):
    assert list(packing.unpacked(packing.packed(Scorecard.of(trials)))) == trials


@given(TRIALS)
def test_a_metric_has_the_values_of_its_definition(trials):
    definitions = {
        "pass_rate": lambda t: t.passed,
        "clean_rate": lambda t: t.passed and t.bucket != "lucky",
        "factuality": lambda t: t.passed if t.should_escalate is False else None,
        "uncertainty": lambda t: t.passed if t.should_escalate else None,
        "outcome_cost": lambda t: t.outcome_cost,
        "recall": lambda t: t.checks["recall"].score if "recall" in t.checks else None,
        "wrong": lambda t: t.bucket == "wrong",
        "cause.rewrite": lambda t: t.cause == "rewrite" or (False if t.graded else None),
    }
    scores = Scores(name="run", layers={"recall": Layer.RETRIEVAL}, trials=trials)
    for metric, value_of in definitions.items():
        expected = {}
        for trial in trials:
            if value_of(trial) is not None:
                expected.setdefault(trial.case, []).append(value_of(trial))
        assert scores.values(metric) == expected
        assert len(scores.values(metric)) == len(expected)


@wl.agent
def grocer(question):
    return "We sell apples."


def cases(count):
    return [
        {"id": str(n), "question": "What do you sell?", "must_include": ["apples", "pears"][n % 2]}
        for n in range(count)
    ]


def forbid_reading_trials(monkeypatch):
    monkeypatch.setattr(RunStore, "trials", lambda *_, **__: pytest.fail("read the trials"))


def test_a_finished_run_is_compared_without_reading_its_trials(store_url, monkeypatch):
    monkeypatch.setenv("WHICHLAYER_DB", store_url)
    run = evaluate(grocer, cases(4))
    forbid_reading_trials(monkeypatch)
    assert [trial.bucket for trial in Scores.of(run).trials] == ["correct", "wrong"] * 2


def test_a_trial_saved_later_is_seen_at_once_and_after_totalling(monkeypatch):
    run = evaluate(grocer, cases(2))
    replace_trial(run, replace(next(run.trials("1")), cause=Layer.REWRITE))
    assert Scores.of(run).trials[1].cause == "rewrite"
    run = revise_totals(run)
    forbid_reading_trials(monkeypatch)
    assert Scores.of(run).trials[1].cause == "rewrite"


def test_of_two_revisions_at_once_neither_is_lost(store_url, monkeypatch):
    monkeypatch.setenv("WHICHLAYER_DB", store_url)
    run, revise = evaluate(grocer, cases(4)), RunStore.revise

    def blame(case, cause):
        replace_trial(run, replace(next(run.trials(case)), cause=cause))
        return revise_totals(run)

    def overtaken(*arguments):
        monkeypatch.setattr(RunStore, "revise", revise)
        blame("3", Layer.TOOL)
        return revise(*arguments)

    monkeypatch.setattr(RunStore, "revise", overtaken)
    revised = blame("1", Layer.REWRITE)
    forbid_reading_trials(monkeypatch)
    assert [total.cause for total in revised.summary.causes] == ["rewrite", "tool"]
    assert [trial.cause for trial in Scores.of(revised).trials] == [None, "rewrite", None, "tool"]


def test_a_card_of_another_format_is_passed_over(monkeypatch):
    run = evaluate(grocer, cases(2))
    run._store.runs.revise(run._record, run._record.totals, b'{"format": 0}')
    assert [trial.bucket for trial in Scores.of(run).trials] == ["correct", "wrong"]


def test_a_comparison_says_when_only_one_run_was_confirmed():
    plain = Scores.of(evaluate(grocer, cases(2), name="plain"))
    [said] = compare(plain, replace(plain, name="proved", confirmed=True)).differences
    assert (said.topic, "'proved' alone" in said.detail) == ("causes", True)


def test_a_large_unfinished_run_is_totalled_in_full_once_it_has_stopped(monkeypatch):
    add_trial, saved = RunStore.add_trial, []

    def dying(*arguments):
        if len(saved) == 104:
            raise OSError
        saved.append(add_trial(*arguments))

    monkeypatch.setattr(RunStore, "add_trial", dying)
    monkeypatch.setattr(finishing, "_LEAST_SECONDS_APART", 3600)
    with suppress(OSError):
        evaluate(grocer, cases(110), concurrency=1)
    with Store.open() as store:
        run = find_run(store, "latest")
        assert (run.finished, run.summary.trials) == (False, 104)
        assert (run._record.totals["trials"], as_last_totalled(run).summary.trials) == (101, 104)
        forbid_reading_trials(monkeypatch)
        rate = as_last_totalled(find_run(store, "latest")).summary.rates["pass_rate"]
        assert (rate.passed, rate.graded) == (52, 104)
