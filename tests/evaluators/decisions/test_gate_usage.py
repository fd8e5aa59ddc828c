"""Rules on cost, tokens and time."""

from dataclasses import replace

import pytest

from gating import gated, scores
from whichlayer_evaluators import InputError, Layer


def spending(**amounts):
    count = len(next(iter(amounts.values())))
    run = scores("+" * count, "a" * (count - 1) + "b")
    own = ({name: values[at] for name, values in amounts.items()} for at in range(count))
    return replace(run, trials=[replace(t, **o) for t, o in zip(run.trials, own, strict=True)])


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("seconds <= 10.5", 0),
        ("seconds < 10.5", 1),
        ("p95.seconds <= 19", 0),
        ("p95.seconds < 19", 1),
        ("seconds <= 10 in scenario a", 0),
        ("seconds <= 19 in every scenario", 1),
        ("seconds <= 20 in every case", 0),
        ("tokens = 110", 0),
        ("p95.output_tokens <= 9", 1),
        ("cost <= 100", 2),
    ],
)
def test_the_mean_and_the_95th_percentile(rule, code):
    run = spending(seconds=range(1, 21), input_tokens=[100] * 20, output_tokens=[10] * 20)
    assert gated(run, rule).state == code


def test_what_was_not_recorded_is_not_free():
    assert "no trial recorded its tokens" in gated("++", "tokens <= 5").why
    assert gated(spending(cost=[1, None]), "cost <= 1", "p95.cost <= $1.00").state == 0
    assert gated(spending(cost=[1, None, None]), "cost <= 1").state == 2
    unpriced = spending(cost=[1, 1, None], input_tokens=[5, 5, 5])
    assert "no known price" in gated(unpriced, "cost <= 1").why
    assert gated(unpriced, "cost <= 0.5").state == 1


def test_a_near_miss_is_shown_in_full():
    assert "it is 2.001 over" in gated(spending(cost=[2.001]), "cost <= 2").why


def test_an_amount_is_no_share_but_a_users_check_keeps_its_name():
    with pytest.raises(InputError, match="not a share"):
        gated("++", "cost <= 5%")
    run = scores("++")
    trials = [replace(trial, checks={"cost": trial.checks["recall"]}) for trial in run.trials]
    assert gated(replace(run, layers={"cost": Layer.TOOL}, trials=trials), "cost >= 90%").state == 0


@pytest.mark.parametrize(
    ("was", "now", "shown"), [(2, 3, True), (2, 2.9, False), (0.1, 0.5, False)]
)
def test_only_a_steep_rise_in_time_is_named(was, now, shown):
    verdict = gated(spending(seconds=[now] * 10), base=spending(seconds=[was] * 10))
    assert (verdict.state, "seconds rose" in verdict.why) == (0, shown)
