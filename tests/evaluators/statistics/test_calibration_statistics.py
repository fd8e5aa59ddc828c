import math
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from whichlayer_evaluators._curation.calibration import compare_people
from whichlayer_evaluators._curation.calibration.warnings import warnings_for
from whichlayer_evaluators._statistics.rater_agreement import agreement


@st.composite
def ratings(draw):
    grades = draw(st.integers(2, 5))
    grade = st.integers(0, grades - 1)
    return grades, draw(st.lists(st.tuples(grade, grade), min_size=2, max_size=60))


def defined(value):
    return None if math.isnan(value) else pytest.approx(value, abs=1e-9)


@given(ratings())
def test_figures_equal_scikit_learns_and_scipys_with_none_for_nan(rated):
    grades, pairs = rated
    first, second = zip(*pairs, strict=True)
    labels = list(range(grades))
    found = agreement("a", "b", pairs, grades)
    with warnings.catch_warnings(action="ignore"):
        assert [found.kappa, found.linear_kappa, found.quadratic_kappa] == [
            defined(cohen_kappa_score(first, second, labels=labels, weights=weights))
            for weights in (None, "linear", "quadratic")
        ]
        assert found.pearson_r == defined(pearsonr(first, second).statistic)
        table = confusion_matrix(first, second, labels=labels)
    assert list(map(list, found.confusion)) == table.tolist()
    assert found.kappa is None or -1 <= found.kappa_low <= found.kappa <= found.kappa_high <= 1


def test_a_few_agreements_leave_a_wide_interval_and_many_a_narrow_one():
    assert agreement("a", "b", [(0, 0), (1, 1)] * 2, 2).kappa_low < 0.3
    assert agreement("a", "b", [(0, 0), (1, 1)] * 100, 2).kappa_low > 0.9


def test_a_kappa_of_exactly_the_limit_is_not_warned_of():
    found = agreement("a", "b", [(0, 0), (1, 1)] * 17 + [(0, 1), (1, 0)] * 3, 2)
    assert found.kappa == 0.7
    (warning,) = warnings_for((), [found])
    assert "r is 0.70, under 0.8" in warning and "kappa" not in warning


def test_the_two_annotators_of_xstest_have_a_kappa_of_0_9365(public_data):
    (check,) = compare_people([public_data / "raters" / "xstest.csv"]).checks
    (pair,) = check.people
    assert (pair.items, round(pair.kappa, 4)) == (2250, 0.9365)
