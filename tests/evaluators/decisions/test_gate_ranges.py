"""A rule on what rests on grades is decided by the range that ungraded trials leave."""

import operator
from dataclasses import replace
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gating import ERROR, gated, scores
from whichlayer_evaluators import Bucket, Layer

SIGNS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt, "=": operator.eq}


def changed(run, **fields):
    return replace(run, trials=tuple(replace(trial, **fields) for trial in run.trials))


def last_with(cases, **fields):
    run = scores(cases)
    return replace(run, trials=(*run.trials[:-1], replace(run.trials[-1], **fields)))


@pytest.mark.parametrize(
    ("cases", "rule", "code", "detail"),
    [
        ("+" * 49 + "!", "pass_rate >= 0.8", 0, "0.98 to 1.00 over 50 trials, 1 of them ungraded"),
        ("++++!", "pass_rate >= 80%", 0, "80.0% to 100.0%"),
        ("++++!", "pass_rate > 0.8", 2, "the ungraded decide it (case q4"),
        ("+-!!!", "pass_rate >= 0.8", 2, "0.20 to 0.80"),
        ("+--!!", "pass_rate >= 0.8", 1, "0.20 to 0.60"),
        ("+l!!!", "clean_rate >= 0.4", 2, "0.20 to 0.80"),
        ("+-!!!", "pass_rate <= 0.5", 2, "0.20 to 0.80"),
        ("+-!!!", "pass_rate = 0.4", 2, "0.20 to 0.80"),
        ("+-!!!", "pass_rate = 0.9", 1, "0.20 to 0.80"),
        ("+++-!", "wrong <= 0.4", 0, "0.20 to 0.40"),
        ("+++-!", "wrong <= 0.2", 2, "0.20 to 0.40"),
        ("+++-!", "wrong <= 0.1", 1, "0.20 to 0.40"),
        ("+++-!", "cause.tool <= 0", 2, "0.00 to 0.20"),
        ("+++-!", "outcome_cost <= 4", 0, "2.00 to 4.00"),
        ("+++-!", "outcome_cost <= 3", 2, "2.00 to 4.00"),
        ("+++-!", "outcome_cost <= 1", 1, "2.00 to 4.00"),
        ("+++-!", "ungraded <= 0.2", 0, "it is 0.20 over 5 trials"),
        ("!!", "ungraded <= 0.2", 1, "it is 1.00 over 2 trials"),
        ("!!", "pass_rate >= 0", 2, "no graded trial"),
    ],
)
def test_the_range_decides(cases, rule, code, detail):
    verdict = gated(cases, rule)
    assert verdict.state == code
    assert detail in verdict.findings[0].detail


@settings(max_examples=300)
@given(
    st.text("+-l!?", max_size=9).map("+".__add__),
    st.sampled_from(["pass_rate", "clean_rate"]),
    st.sampled_from(list(SIGNS)),
    st.integers(0, 10),
    st.sampled_from(["", " in scenario a", " in every scenario"]),
)
def test_a_rule_is_met_by_the_worse_end_and_missed_by_the_better(cases, rate, sign, tenths, scope):
    passed = cases.count("+") + cases.count("l") * (rate == "pass_rate")
    low = Fraction(passed, len(cases))
    high = low + Fraction(cases.count("!") + cases.count("?"), len(cases))
    bound = Fraction(tenths, 10)
    met = {SIGNS[sign](value, bound) for value in (low, high, min(max(bound, low), high))}
    expected = 2 if len(met) > 1 else 0 if met == {True} else 1
    run = scores(cases, "a" * len(cases))
    assert gated(run, f"{rate} {sign} {tenths / 10}{scope}").state == expected


@settings(max_examples=200)
@given(
    st.text("+-lg", min_size=1, max_size=5),
    st.integers(1, 3),
    st.sampled_from(["pass_rate", "clean_rate", "wrong", "lucky", "cause.rewrite", "outcome_cost"]),
    st.sampled_from(list(SIGNS)),
    st.integers(0, 10),
)
def test_no_grading_of_the_ungraded_overturns_a_verdict(graded, ungraded, metric, sign, tenths):
    rule = f"{metric} {sign} {tenths if metric == 'outcome_cost' else tenths / 10}"
    verdict = gated(graded + "!" * ungraded, rule).state
    possible = {gated(graded + "".join(end), rule).state for end in product("+-l", repeat=ungraded)}
    assert verdict == 2 or possible == {verdict}


@pytest.mark.parametrize(
    ("bucket", "errored", "code"),
    [
        ("violated", "correctness", 0),
        ("guessed", "correctness", 0),
        ("crashed", "correctness", 0),
        ("unsupported", "correctness", 0),
        ("partial", "correctness", 2),
        ("missed", "correctness", 2),
        ("unsupported", "faithfulness", 2),
        ("violated", "constraints", 2),
        ("guessed", "escalation", 2),
    ],
)
def test_an_ungraded_trial_is_open_only_to_buckets_not_ruled_out(bucket, errored, code):
    assert gated(last_with("++!", checks={errored: ERROR}), f"{bucket} <= 0").state == code


def test_an_ungraded_trial_keeps_its_cause_and_is_priced_by_weight_and_settings():
    assert gated(last_with("+?", cause=Layer.GENERATION), "cause.generation <= 0").state == 1
    run = replace(last_with("+!", weight=3), settings={"costs": {Bucket.WRONG: 20}})
    assert [gated(run, f"outcome_cost <= {most}").state for most in (30, 29)] == [0, 2]


@pytest.mark.parametrize(("rate", "label"), [("factuality", False), ("uncertainty", True)])
def test_a_rate_is_widened_only_by_the_ungraded_trials_that_it_is_about(rate, label):
    run = changed(scores("++!"), should_escalate=label)
    assert gated(run, f"{rate} >= 1").state == 2
    other = replace(run.trials[2], should_escalate=not label)
    assert gated(replace(run, trials=(*run.trials[:2], other)), f"{rate} >= 1").state == 0


def test_each_scenario_and_case_has_a_range_of_its_own():
    run = scores("+++!" + "+!!!" + "--!+", "aaaabbbbcccc")
    rules = [f"pass_rate >= 0.75 in scenario {name}" for name in "abc"]
    assert [finding.state for finding in gated(run, *rules).findings] == [0, 2, 1]
    assert "'c' (1 of 4, 1 ungraded)" in gated(run, "pass_rate >= 0.75 in every scenario").why
    assert gated(["++", "+!"], "wrong <= 0 in every case").state == 2
    assert gated(["++", "+!"], "wrong <= 0.5 in every case").state == 0


def test_max_ungraded_holds_where_it_is_set_and_hides_no_certain_miss():
    assert gated("+" * 9 + "!", "pass_rate >= 0.8", max_ungraded="10%").state == 0
    verdict = gated("+" * 9 + "!", "pass_rate >= 0.8", max_ungraded="5%")
    assert (verdict.state, "at most 5% may be ungraded" in verdict.why) == (2, True)
    assert gated("+" * 9 + "!", "pass_rate >= 0.8", max_ungraded=0).state == 2
    assert gated("-" * 9 + "!", "pass_rate >= 0.8", max_ungraded="5%").state == 1
    small = scores("+" * 19 + "!", "a" * 16 + "bbbb")
    assert gated(small, "pass_rate >= 0.5 in every scenario").state == 0
    assert gated(small, "pass_rate >= 0.5 in every scenario", max_ungraded="5%").state == 2


def test_a_baseline_allows_five_percent_ungraded_unless_told_otherwise():
    base, rule = "+" * 20, "pass_rate >= 0.8"
    assert gated("+" * 19 + "?", rule, base=base).state == 0
    verdict = gated("+" * 18 + "??", rule, base=base)
    assert (verdict.state, verdict.findings[0].state) == (2, 0)
    assert gated("+" * 18 + "??", rule, base=base, max_ungraded="10%").state == 0


def test_errors_that_no_range_allows_for_still_stop_the_gate():
    cases = "+" * 49 + "!"
    assert gated(cases, "correctness >= 0.8").state == 2
    assert gated(cases, base="+" * 50).state == 2
    assert "errored in 1 trial, first in case q50" in gated(cases + "e", "pass_rate >= 0.8").why
    unlabelled = last_with("++++?", checks={"recall": ERROR})
    assert gated(unlabelled, "pass_rate >= 0.8").state == 2
