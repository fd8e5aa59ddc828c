import csv
import math
from collections import defaultdict
from dataclasses import astuple
from itertools import combinations, product
from statistics import fmean

import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.feature_selection import f_classif

from whichlayer_evaluators._statistics import (
    Change,
    detectable,
    holm,
    icc,
    interval,
    paired,
    pass_k,
    regressions,
)

PASS = st.integers(0, 1)
THREE_TRIALS = st.lists(st.tuples(PASS, PASS, PASS), min_size=3, max_size=12)
UNEVEN_PASSES = st.lists(st.lists(PASS, min_size=1, max_size=5), min_size=2, max_size=12)
ANY_SCORES = st.lists(st.lists(st.floats(0, 1), max_size=4), max_size=10)


def by_case(cases):
    return {str(number): list(trials) for number, trials in enumerate(cases)}


def test_tau_bench_gives_its_published_table_and_icc(public_data):
    cases = defaultdict(list)
    with (public_data / "trials" / "tau_bench_airline.csv").open() as file:
        for row in csv.DictReader(file):
            cases[row["task_id"]].append(float(row["reward"]))
    assert [round(row.pass_all, 3) for row in pass_k(cases)] == [0.420, 0.273, 0.220, 0.200]
    assert (round(icc(cases).value, 4), icc(cases).rating) == (0.4046, "poor")


@given(st.lists(PASS, min_size=1, max_size=40), st.integers(1, 4))
def test_the_interval_is_clopper_pearsons_and_repeating_a_case_does_not_narrow_it(passes, repeats):
    expected = stats.binomtest(sum(passes), len(passes)).proportion_ci(method="exact")
    found = interval(by_case([passed] * repeats for passed in passes))
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=1e-8)


def test_with_many_cases_the_interval_is_the_t_interval_of_their_means():
    scores = np.random.default_rng(0).beta(2, 1, (3000, 3))
    expected = stats.ttest_1samp(scores.mean(axis=1), 0).confidence_interval()
    found = interval(by_case(scores.tolist()))
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=4e-4)


def test_a_cost_never_seen_is_still_allowed_for():
    assert astuple(interval(by_case([[0]] * 20), (0, 10))) == pytest.approx(
        (0, 0, 10 * (1 - 0.025 ** (1 / 20)))
    )


def test_one_more_failure_never_raises_the_interval():
    lows = [interval(by_case([[1] * 4] * 29 + [[0] * n + [1] * (4 - n)])).low for n in range(5)]
    assert lows == sorted(lows, reverse=True)


@given(ANY_SCORES, ANY_SCORES)
def test_any_scores_give_finite_ordered_figures_or_none(first, second):
    base, new = by_case(first), by_case(second)
    assert (interval(base) is None) == (not any(first))
    if found := interval(base):
        assert 0 <= found.low <= found.mean <= found.high <= 1
    if change := paired(base, new):
        assert -1 <= change.low <= change.mean <= change.high <= 1
        assert 0 < change.p_lower <= 1 and 0 < change.p_higher <= 1
        assert change.p_lower + change.p_higher >= 1 - 1e-9
    if agreement := icc(base):
        assert -1 <= agreement.low <= agreement.value <= agreement.high <= 1
    if size := detectable(base):
        assert all(math.isfinite(each) for each in astuple(size) if each is not None)


@given(UNEVEN_PASSES)
def test_pass_all_and_pass_any_are_shares_of_every_choice_of_k_trials(cases):
    for row in pass_k(by_case(cases)):
        choices = [list(combinations(case, row.k)) for case in cases if len(case) >= row.k]
        assert row.cases == len(choices) >= len(cases) / 2
        assert row.pass_all == pytest.approx(fmean(fmean(map(all, each)) for each in choices))
        assert row.pass_any == pytest.approx(fmean(fmean(map(any, each)) for each in choices))


@settings(max_examples=10)
@given(THREE_TRIALS)
@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:The inplace keyword")
def test_the_icc_and_its_interval_are_pingouins(cases):
    assume(any(len(set(case)) > 1 for case in cases))
    rows = [(c, t, passed) for c, case in enumerate(cases) for t, passed in enumerate(case)]
    frame = pd.DataFrame(rows, columns=["case", "trial", "passed"])
    expected = pingouin.intraclass_corr(frame, "case", "trial", "passed").iloc[0]
    found = icc(by_case(cases))
    assert found.value == pytest.approx(expected["ICC"], abs=1e-9)
    limits = expected.filter(like="CI95").iloc[0]
    assert [found.low, found.high] == pytest.approx(list(limits), abs=0.0051)


@settings(max_examples=40)
@given(UNEVEN_PASSES)
def test_with_uneven_trials_the_icc_follows_scikit_learns_analysis_of_variance(cases):
    assume(any(len(set(case)) > 1 for case in cases))
    sizes = np.array([len(case) for case in cases])
    groups = np.repeat(range(len(cases)), sizes)
    (f,), _ = f_classif(np.concatenate(cases).astype(float)[:, None], groups)
    typical = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / (len(cases) - 1)
    found = icc(by_case(cases))
    assert found.value == pytest.approx(max(-1, (f - 1) / (f + typical - 1)), abs=1e-9)
    assert found.between / (found.between + found.within) == pytest.approx(max(0, found.value))


@pytest.mark.parametrize("cases", [[(1,), (0,)], [(1, 1), (1, 1)], [(1, 0)], [()], []])
def test_there_is_no_icc_without_variation_and_repeats(cases):
    assert icc(by_case(cases)) is None


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=9))
def test_the_paired_test_is_scipys_exact_permutation_test(pairs):
    base, new = ([[1] * n + [0] * (4 - n) for n in side] for side in zip(*pairs, strict=True))
    found = paired(by_case(base), by_case(new))
    differences = np.array([now - old for old, now in pairs], dtype=float)
    for side, p_value in ("less", found.p_lower), ("greater", found.p_higher):
        expected = stats.permutation_test(
            (differences,), np.sum, permutation_type="samples", alternative=side
        )
        assert p_value == pytest.approx(expected.pvalue)


@pytest.mark.parametrize(("fell", "rose"), [(6, 0), (30, 15), (5100, 4900)])
def test_with_one_trial_it_is_the_sign_test(fell, rose):
    found = paired(by_case([[1]] * fell + [[0]] * rose), by_case([[0]] * fell + [[1]] * rose))
    assert found.p_lower == pytest.approx(stats.binom.cdf(rose, fell + rose, 0.5))


@pytest.mark.parametrize("chance", [0.1, 0.5, 0.9])
@pytest.mark.parametrize(("before", "after"), [(1, 1), (2, 2), (1, 8), (8, 1)])
def test_an_unchanged_agent_keeps_the_level_with_few_tied_or_uneven_trials(chance, before, after):
    random = np.random.default_rng(0)
    runs = [(random.random((300, 8, n)) < chance).tolist() for n in (before, after)]
    alarms = [
        paired(by_case(base), by_case(new)).p_lower <= 0.05 for base, new in zip(*runs, strict=True)
    ]
    assert fmean(alarms) <= 0.05


def test_uneven_trials_are_tested_as_in_fishers_exact_test():
    found = paired(by_case([[1]] * 10), by_case([[1] * 9 + [0]] * 10))
    assert found.p_lower == pytest.approx(stats.fisher_exact([[9, 1], [1, 0]], "less").pvalue ** 10)


@pytest.mark.parametrize(("drop", "trials"), list(product([1, 0.01], [1, 3])))
def test_every_case_dropping_alike_is_caught(drop, trials):
    found = paired(by_case([[1]] * 10), by_case([[1 - drop] * trials] * 10))
    assert (found.mean, found.p_lower) == pytest.approx((-drop, 2**-10))
    assert regressions({"pass_rate": found}) == {"pass_rate"}
    assert regressions({"pass_rate": -found}) == set()


def test_rounding_is_no_change_and_only_shared_cases_count():
    found = paired(by_case([[0.1, 0.2, 0.3]] * 30), by_case([[0.3, 0.2, 0.1]] * 20))
    assert (found.mean, found.p_lower, found.p_higher, found.cases) == (0, 1, 1, 20)
    assert paired({"a": [1], "b": []}, {"b": [1]}) is None


@settings(max_examples=40)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_is_pingouins(p_values):
    _, expected = pingouin.multicomp(p_values, method="holm")
    assert list(holm(dict(enumerate(p_values))).values()) == pytest.approx(list(expected))


def test_the_primary_metric_gets_half_of_the_level_and_the_others_share_the_rest():
    def fell(**p_values):
        return regressions({name: Change(0, 0, 0, p, 1, 9) for name, p in p_values.items()})

    assert fell(pass_rate=0.025, a=0.013, b=0.9) == {"pass_rate"}
    assert fell(pass_rate=0.026, a=0.012, b=0.025) == {"a", "b"}
    assert fell(a=0.025, b=0.9) == {"a"}


@pytest.mark.parametrize(("cases", "trials"), [(30, 4), (100, 4)])
@pytest.mark.parametrize("kind", ["change", "whole_cases"])
def test_the_change_said_to_be_detectable_is_caught_about_four_times_in_five(cases, trials, kind):
    random = np.random.default_rng(0)

    def run(chances):
        return by_case((random.random((cases, trials)) < chances).tolist())

    caught = []
    for _ in range(200):
        chances = random.beta(1.1, 0.4, (cases, 1))
        base = run(chances)
        kept = 1 - getattr(detectable(base), kind) / chances.mean()
        after = chances * (kept if kind == "change" else random.random((cases, 1)) < kept)
        caught.append(paired(base, run(after)).p_lower <= 0.025)
    assert 0.75 <= fmean(caught) <= 0.97


def test_the_cases_or_trials_said_to_be_needed_reach_the_smaller_change():
    kinds = [[1, 1, 1, 1], [1, 0, 1, 1], [0, 0, 0, 0], [1, 0, 0, 1]]
    found = detectable(by_case(kinds * 25))
    more_cases = detectable(by_case(kinds * math.ceil(found.cases_needed / 4)))
    assert more_cases.change == pytest.approx(found.smaller, rel=0.01)
    assert found.trials_needed * 95 == pytest.approx((found.cases_needed - 5) * 4, abs=95)


def test_five_cases_detect_nothing_however_many_trials():
    found = detectable(by_case([[1, 0] * 50] * 5))
    assert (found.change, found.whole_cases, found.trials_needed) == (None, None, None)
