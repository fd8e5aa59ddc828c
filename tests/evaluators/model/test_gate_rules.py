import operator
from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whichlayer_evaluators import InputError
from whichlayer_evaluators._decisions.gates import State, case_state
from whichlayer_evaluators._model import parse_rule

SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}
GAP = st.sampled_from(["", " ", "\t ", "\xa0"])


@given(
    st.from_regex(r"[a-z_][\w.@-]{0,12}", fullmatch=True),
    st.sampled_from(list(SIGNS)),
    st.integers(0, 1000),
    st.booleans(),
    st.none() | st.text(min_size=1, max_size=20),
    GAP,
    GAP,
)
def test_a_rule_reads_back_as_it_was_written(metric, sign, thousandths, percent, scenario, a, b):
    number = f"{thousandths / 10:g}{b}%" if percent else f"{thousandths / 1000:g}"
    scope = "" if scenario is None else f' in scenario "{scenario}"'
    rule = parse_rule(f"{a}{metric}{a}{sign}{b}{number}{scope}{b}")
    assert (rule.metric, rule.sign, rule.scenario) == (metric, sign, scenario)
    assert rule.bound == thousandths / 1000


WORDS = ["recall", ">=", "<", "0.8", "5", "%", " ", "of", "trials", "in", "case", "scenario", "'"]


@given(st.text() | st.lists(st.sampled_from(WORDS)).map(" ".join))
def test_any_text_is_a_rule_or_a_clear_error(text):
    with suppress(InputError):
        assert 0 <= parse_rule(text).bound <= 1


@given(
    st.lists(st.integers(0, 10), min_size=1, max_size=40),
    st.sampled_from(list(SIGNS)),
    st.integers(0, 100),
)
def test_a_rule_agrees_with_exact_arithmetic(tenths, sign, percent):
    exact = SIGNS[sign](Fraction(sum(tenths), 10 * len(tenths)), Fraction(percent, 100))
    assert parse_rule(f"recall {sign} {percent}%").test([n / 10 for n in tenths]) is exact


def test_rounding_flips_no_rule():
    assert parse_rule("pass_rate >= 0.8").test([1, 1, 1, 1, 0])
    assert parse_rule("recall >= 0.8").test([0.7, 0.9, 0.1 + 0.7])
    assert not parse_rule("recall > 0.3").test([0.1 + 0.2])
    assert not parse_rule("recall >= 0.8").test([0.7999999])


def test_no_values_neither_pass_nor_fail():
    assert parse_rule("recall >= 0").test([]) is None


@pytest.mark.parametrize(
    "text",
    [
        *("", "recall", "recall >= 80", "recall >= nan", "recall >= -1", "recall => 0.8"),
        *("recall >= 0,8", "recall != 1", "recall >= 0.8 and mrr >= 0.5", "6 of 5", "0 of 5"),
        *("recall >= 1 in payouts", "recall >= 1 in scenario", "outcome_cost <= 5%", "a" * 9999),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_no_rule_is_refused(text):
    with pytest.raises(InputError, match="cannot read the rule"):
        parse_rule(text)


@pytest.mark.parametrize("text", ["4 of 5 trials", "4 trials of 5", "4 of 5 trials in every case"])
def test_a_rule_on_trials_is_about_each_case(text):
    rule = parse_rule(text)
    assert (rule.metric, rule.bound, rule.each, rule.trials) == ("pass_rate", 0.8, "case", 5)


def test_an_ungraded_trial_settles_a_case_only_when_it_could_not_matter():
    assert case_state([True] * 4 + [None], 0.8) is State.PASSED
    assert case_state([True] * 3 + [False, None], 0.8) is State.CANNOT_TELL
    assert case_state([True] * 2 + [False, False, None], 0.8) is State.FAILED
    assert case_state([None], 1) is case_state([], 1) is State.CANNOT_TELL
