from dataclasses import replace

import pytest

from gating import gated, scores
from whichlayer_evaluators import Bucket, InputError, Layer


@pytest.mark.parametrize(
    ("cases", "rule", "code", "words"),
    [
        ("++++-", "pass_rate >= 0.8", 0, "1 requirement met"),
        ("++++-", "pass_rate > 0.8", 1, "Layer: rewrite."),
        ("++++-", "recall >= 0.9", 1, "Layer: retrieval, mostly caused by rewrite."),
        ("++--g", "guessed <= 2%", 1, "it is 20.0% over 5 trials. Layer: escalation."),
        ("++++-", "cause.rewrite <= 0", 1, "Layer: rewrite."),
        ("++++-", "cause.tool <= 0", 0, "passed"),
        ("++++-", "outcome_cost <= 2", 0, "passed"),
        ("+++sl", "failed.recall < 25%", 1, "25.0% over 4 trials"),
        ("+l", "pass_rate >= 1", 0, "passed"),
        ("+l", "clean_rate >= 1", 1, "Layer: retrieval."),
        ("++-", "pass_rate >= 0.667", 1, "it is 0.6667"),
        ("sss", "recall >= 0", 2, "skipped in every trial. Turn it on with a column"),
        ("+++", "uncertainty >= 0", 2, "0 of 3 scored"),
        ("", "pass_rate >= 0", 2, "has no cases"),
        ("+" * 19 + "?", "pass_rate >= 1", 2, "it is 0.95 to 1.00, with 19 of 20 scored"),
        ("+" * 18 + "?", "pass_rate >= 1", 2, "18 of 19 scored"),
        ("+??", "wrong <= 0", 2, "it is 0.00 to 0.67, with 1 of 3 scored"),
        ("+??", "cause.rewrite <= 0", 2, "it is 0.00 to 0.67, with 1 of 3 scored"),
        ("+??", "ungraded <= 0", 1, "failed"),
        ("???", "recall >= 1", 0, "passed"),
        ("++++!!!!!!", "correctness >= 0.8", 2, "4 of 10 scored"),
        ("++++!!!!!!", "pass_rate >= 0.8", 2, "4 of 10 scored"),
        ("+++e", "pass_rate >= 1", 2, "'recall' errored in 1 trial"),
        ("++-e", "pass_rate >= 1", 1, "failed"),
    ],
)
def test_the_verdict_and_its_reason(cases, rule, code, words):
    verdict = gated(cases, rule)
    assert verdict.state == code
    assert words in verdict.why


@pytest.mark.parametrize(("allowed", "code"), [(1, 2), (2, 0), ("19%", 2), ("20%", 0), (0.2, 0)])
def test_errors_may_be_allowed_by_count_or_share(allowed, code):
    assert gated("+" * 8 + "ee", "recall >= 1", max_errors=allowed).state == code


def test_no_allowance_passes_what_was_never_measured():
    assert gated("ee", "recall >= 0", max_errors="100%").state == 2
    assert gated("??", "wrong <= 0", max_ungraded=1).state == 2


def test_an_unfinished_run_cannot_pass():
    assert gated(replace(scores("++"), finished=False), "pass_rate >= 0").state == 2


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ((), "no rules and no baseline"),
        (["recal >= 0"], "Did you mean 'recall'"),
        (["cause.rewrit <= 0"], "Did you mean 'cause.rewrite'"),
        (["retrieval <= 0"], "write 'cause.retrieval'"),
        (["wrong <= 0 in scenario c"], "names no scenario"),
        (["wrong <= 0 in case q9"], "names no case"),
    ],
)
def test_a_misspelt_or_empty_gate_is_refused(rules, words):
    with pytest.raises(InputError, match=words):
        gated(scores("++", "ab"), *rules)


def test_one_scenario_cannot_hide_behind_another():
    run = scores("+" * 9 + "-", "a" * 9 + "b")
    assert gated(run, "pass_rate >= 0.9", "recall >= 1 in scenario a").state == 0
    assert gated(run, "recall >= 1 in scenario b").state == 1
    assert gated(run, "pass_rate >= 0.9 in every scenario").findings[0].failed == ("b",)
    assert gated(scores("+" * 30 + "?", "a" * 29 + "bb"), "wrong <= 0 in scenario b").state == 2


def test_four_of_five_passes_and_is_marked_flaky():
    verdict = gated(["+++++", "++-++"], "4 of 5 trials")
    assert (verdict.state, verdict.findings[0].flaky) == (0, ("q1",))
    assert "1 flaky case" in verdict.why


def test_a_case_that_always_fails_stops_a_run_with_a_fine_mean():
    verdict = gated(["+++++"] * 19 + ["-----"], "pass_rate >= 0.9", "4 of 5 trials")
    assert verdict.state == 1
    assert "'q19' (0 of 5)" in verdict.why


@pytest.mark.parametrize(("last", "code"), [("++++?", 0), ("+++??", 2), ("?????", 2), ("+", 2)])
def test_a_case_needs_its_trials(last, code):
    assert gated(["+++++"] * 30 + [last], "4 of 5 trials").state == code


def test_a_regression_fails_and_names_its_cause():
    verdict = gated("+" * 28 + "-" * 12, base="+" * 40)
    assert verdict.state == 1
    assert "pass_rate -30.0 points" in verdict.why
    assert verdict.why.endswith("Layer: rewrite.")


def test_a_layer_may_regress_under_a_steady_pass_rate():
    verdict = gated("+" * 28 + "l" * 12, base="+" * 40)
    assert (verdict.state, verdict.why[-17:]) == (1, "Layer: retrieval.")


def test_noise_and_gains_are_no_regression():
    assert gated("-++" + "+" * 36 + "-", base="+-+" + "+" * 37).state == 0
    assert gated("+" * 40, base="+-" * 20).state == 0


def test_a_margin_excuses_a_drop_and_max_drop_needs_no_significance():
    assert gated("+" * 28 + "-" * 12, base="+" * 40, margin="30%").state == 0
    assert gated("+" * 28 + "-" * 12, base="+" * 40, margin="29%").state == 1
    assert gated("+" * 38 + "--", base="+" * 40, max_drop="5%").state == 0
    assert gated("+" * 38 + "--", base="+" * 40, max_drop="4%").state == 1


@pytest.mark.parametrize(
    ("base", "new", "code"),
    [
        ("+" * 10, "+" * 8 + "--", 0),
        ("+" * 10, "+" * 7 + "---", 2),
        ("+" * 10, "+" * 5 + "-" * 5, 2),
        ("+" * 10, "+" * 4 + "-" * 6, 1),
        ("+" * 16, "+" * 12 + "-" * 4, 2),
        ("+" * 20, "+" * 16 + "-" * 4, 0),
        ("+" * 25, "+" * 20 + "-" * 5, 2),
        (["++++"] * 10, ["++++"] * 8 + ["----"] * 2, 2),
        # Under a steady pass rate, recall falls on 3 cases of 8, and then on 4.
        ("+" * 8, "+" * 5 + "lll", 0),
        ("+" * 8, "+" * 4 + "llll", 2),
    ],
)
def test_a_large_drop_that_is_not_significant_does_not_pass(base, new, code):
    verdict = gated(new, base=base)
    assert verdict.exit_code == code
    assert ("too few cases to tell it from chance" in verdict.why) == (code == 2)


@pytest.mark.parametrize("allowance", ["max_drop", "margin"])
def test_a_large_drop_passes_where_the_user_allows_it(allowance):
    assert gated("+" * 7 + "---", base="+" * 10, **{allowance: "30%"}).exit_code == 0
    assert gated("+" * 7 + "---", base="+" * 10, **{allowance: "29%"}).exit_code != 0


def test_crashes_are_named_before_the_rate_that_they_lowered():
    run = scores("+" * 20)
    crashed = [replace(t, bucket=Bucket.CRASHED, error="OSError") for t in run.trials]
    verdict = gated(replace(run, trials=crashed), "pass_rate >= 0.8", base=run)
    assert verdict.why.startswith("Gate failed: crashes within the allowance: 20 of 20 trials")


def test_a_baseline_that_cannot_be_compared_cannot_pass():
    base = scores("+" * 20)
    others = tuple(replace(trial, case=f"other {trial.case}") for trial in base.trials)
    for new, old, words in [
        (base, replace(base, trials=others), "shares no case"),
        (base, replace(base, finished=False), "is unfinished"),
        ("s" * 20, base, "the baseline measured 'recall'"),
        (replace(base, layers={"correctness": Layer.GENERATION}), base, "measured 'recall'"),
        ("+" * 15 + "?" * 5, base, "15 of 20 scored"),
        (base, "+" * 15 + "?" * 5, "in the baseline, 15 of 20"),
        ("---", "+++", "no drop could be significant"),
    ]:
        verdict = gated(new, base=old)
        assert verdict.state == 2
        assert words in verdict.why
