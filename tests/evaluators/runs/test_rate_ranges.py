"""A rate's range, in a run's totals and in a comparison."""

from dataclasses import replace
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gating import scores
from whichlayer_evaluators import Bucket
from whichlayer_evaluators._decisions.comparison import compare
from whichlayer_evaluators._model import Trial
from whichlayer_evaluators._runs.totals import Rate, summarize

ENDINGS = st.lists(
    st.tuples(st.sampled_from(Bucket), st.sampled_from([None, True, False]), st.sampled_from("ab")),
    max_size=12,
)


def rates(endings, ungraded_as=Bucket.UNGRADED):
    """Each of the run's rates, and each scenario's."""
    trials = (
        Trial(
            case=str(number),
            trial=0,
            question="?",
            checks={},
            bucket=ungraded_as if bucket is Bucket.UNGRADED else bucket,
            should_escalate=label,
            scenario=scenario,
        )
        for number, (bucket, label, scenario) in enumerate(endings)
    )
    summary = summarize(trials, {}, {})
    return {**summary.rates, **{each.name: each.pass_rate for each in summary.scenarios}}


@given(ENDINGS, st.integers(0, 4))
def test_the_ends_are_the_rate_with_every_ungraded_trial_failed_and_passed(endings, more):
    endings = endings + [(Bucket.UNGRADED, False, "a")] * more
    failed, passed = rates(endings, Bucket.WRONG), rates(endings, Bucket.CORRECT)
    for name, rate in rates(endings).items():
        assert (rate.at_least, rate.at_most) == (failed[name].mean, passed[name].mean)
        if rate.graded:
            assert 0 <= rate.at_least <= rate.mean <= rate.at_most <= 1
            assert (rate.at_least == rate.at_most) == (rate.ungraded == 0)


@pytest.mark.parametrize(
    ("graded", "ungraded", "wide"), [(19, 1, False), (18, 1, True), (0, 0, False)]
)
def test_the_range_leads_only_over_five_percent_ungraded(graded, ungraded, wide):
    assert Rate(mean=None, passed=0, graded=graded, ungraded=ungraded).is_wide is wide


def compared(base, new, scenarios=""):
    return compare(replace(scores(base, scenarios), name="base"), scores(new, scenarios))


@given(st.lists(st.text("+-!", min_size=1, max_size=3), max_size=8))
def test_a_comparisons_range_counts_each_case_once(cases):
    cases = ["+", *cases]
    found = compared("+" * len(cases), cases)
    reach = found.pairs[0].metrics["pass_rate"].new_range
    assert reach.at_least == pytest.approx(fmean(c.count("+") / len(c) for c in cases))
    assert reach.at_most == pytest.approx(1 - fmean(c.count("-") / len(c) for c in cases))
    assert [run.range for run in found.ranking if run.name == "new"] == [reach]


def test_a_rate_is_called_worse_only_if_no_grading_could_overturn_that():
    base, scenarios = "+" * 20 + "+" * 10 + "-" * 10, "a" * 20 + "b" * 20
    (pair,) = compared(base, ("-" * 10 + "!" * 10) * 2, scenarios).pairs
    verdicts = {each.name: each.pass_rate.verdict for each in pair.scenarios}
    assert verdicts == {"a": "worse", "b": "cannot tell"}
    assert pair.metrics["outcome_cost"].new_range is None


@pytest.mark.parametrize(
    ("new", "verdict", "swapped"),
    [
        ("-" * 10 + "!" * 10, "worse", "better"),
        # All that was graded fell, but the other cases may have risen as far.
        ("-" * 10 + "!" * 10 + "!" * 10, "cannot tell", "cannot tell"),
        # The ranges do not meet, yet by less than noise.
        ("-" * 10 + "!" * 10 + "!" * 9, "cannot tell", "cannot tell"),
    ],
)
def test_the_headline_must_hold_under_the_least_kind_grading(new, verdict, swapped):
    base = ("+" * 20).ljust(len(new), "-")
    (pair,), (back,) = compared(base, new).pairs, compared(new, base).pairs
    assert (pair.verdict, back.verdict) == (verdict, swapped)
    assert pair.metrics["outcome_cost"].verdict == verdict
