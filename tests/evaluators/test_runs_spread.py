from itertools import combinations
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from whichlayer_evaluators import Bucket
from whichlayer_evaluators._runs import Trial, spread_of

BUCKETS = {1: Bucket.CORRECT, 0: Bucket.WRONG, None: Bucket.UNGRADED}
THREE_TRIALS = st.lists(st.tuples(*[st.integers(0, 1)] * 3), min_size=2, max_size=20)


def spread(cases):
    return spread_of(
        Trial(case=str(case), trial=number, question="?", checks={}, bucket=BUCKETS[passed])
        for case, trials in enumerate(cases)
        for number, passed in enumerate(trials)
    )


@given(st.lists(st.integers(0, 1), min_size=1, max_size=40), st.integers(1, 4))
def test_the_interval_is_wilsons_and_repeating_a_case_does_not_narrow_it(passes, repeats):
    expected = stats.binomtest(sum(passes), len(passes)).proportion_ci(method="wilson")
    found = spread([passed] * repeats for passed in passes).intervals["pass_rate"]
    assert found == pytest.approx(tuple(expected), abs=1e-9)


@given(THREE_TRIALS)
def test_pass_all_and_pass_any_are_shares_of_every_choice_of_k_trials(cases):
    found = spread(cases)
    for k in 1, 2, 3:
        choices = [choice for case in cases for choice in combinations(case, k)]
        assert found.pass_all[k] == pytest.approx(fmean(map(all, choices)))
        assert found.pass_any[k] == pytest.approx(fmean(map(any, choices)))


def test_the_icc_is_that_of_a_one_way_analysis_of_variance():
    cases = [(1, 1, 1), (1, 0, 1), (0, 0, 0), (0, 1, 0), (1, 1, 1)]
    f = stats.f_oneway(*cases).statistic
    assert spread(cases).icc == pytest.approx((f - 1) / (f + 2))


@pytest.mark.parametrize("cases", [[(1,), (0,)], [(1, 1), (1, 1)], [(1, 0)], []])
def test_there_is_no_icc_without_variation_and_repeats(cases):
    assert spread(cases).icc is None


def test_ungraded_trials_count_toward_nothing():
    assert spread([(1, None), (0, None), (None, None)]) == spread([(1,), (0,)])
    assert spread([(None,)]).intervals == {}
