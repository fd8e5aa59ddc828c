import math
from dataclasses import replace
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whichlayer_evaluators import Bucket, InputError, Layer, Status
from whichlayer_evaluators._decisions.comparison import SwitchCosts, compare
from whichlayer_evaluators._decisions.comparison.shared import on_shared_checks
from whichlayer_evaluators._runs.scorecards import CheckScore, TrialScores
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._scoring.checks import NO_LABEL

PASS, FAIL = CheckScore(Status.PASS, 1), CheckScore(Status.FAIL, 0)
UNRECORDED = CheckScore(Status.SKIP, None, needs="a documents column")
ERROR = CheckScore(Status.ERROR, None)
LAYERS = {
    "recall": Layer.RETRIEVAL,
    "faithfulness": Layer.GENERATION,
    "correctness": Layer.GENERATION,
}


def trial(case, bucket="correct", cause=None, scenario=None, weight=1, **checks):
    checks = {"correctness": FAIL if bucket == "wrong" else PASS, **checks}
    return TrialScores(
        case=str(case),
        bucket=Bucket(bucket),
        cause=cause,
        scenario=scenario,
        weight=weight,
        checks=dict.fromkeys(LAYERS, PASS) | checks,
    )


def run(name, trials, **details):
    return Scores(name=name, layers=LAYERS, trials=tuple(trials), **details)


def failing(name, causes, cases=100, **details):
    trials = (trial(n, "wrong", causes[n]) if n in causes else trial(n) for n in range(cases))
    return run(name, trials, **details)


def first(count, cause="rewrite"):
    return dict.fromkeys(range(count), cause)


def test_a_drop_is_split_by_cause_and_tested_as_a_sign_test_would():
    (pair,) = compare(failing("a", {}), failing("b", first(8, "retrieval") | first(6))).pairs
    assert [(p.cause, round(p.pass_rate, 9), round(p.outcome_cost, 9)) for p in pair.causes] == [
        ("rewrite", -0.06, 0.6),
        ("retrieval", -0.02, 0.2),
    ]
    assert pair.verdict == "worse"
    assert pair.metrics["pass_rate"].p == pytest.approx(2 / 2**8)
    assert pair.metrics["correctness"].p == pytest.approx(6 * 2 / 2**8)
    assert pair.metrics["outcome_cost"].verdict == "worse"
    assert ({case.case for case in pair.regressed}, pair.improved) == (set("01234567"), ())


OUTCOMES = st.tuples(st.sampled_from(list(Bucket)), st.sampled_from([None, "unknown", *Layer]))
TRIES = st.lists(OUTCOMES, min_size=1, max_size=3)


@given(st.lists(st.tuples(TRIES, TRIES, st.sampled_from([0, 0.5, 1, 7])), min_size=1, max_size=8))
def test_the_parts_sum_to_the_whole_change(cases):
    base, new = (
        run(
            name,
            (trial(n, *tried, weight=c[2]) for n, c in enumerate(cases) for tried in c[side]),
            settings={"costs": {"escalated": 1.5}},
        )
        for side, name in enumerate("ab")
    )
    (pair,) = compare(base, new).pairs
    graded = [[[b for b, _ in side if b != "ungraded"] for side in case[:2]] for case in cases]
    shares = [
        [fmean(b in ("correct", "lucky", "escalated") for b in side) for side in case]
        for case in graded
        if all(case)
    ]
    if not shares:
        assert (pair.verdict, pair.causes) == ("cannot tell", ())
        return
    assert pair.metrics["pass_rate"].change == pytest.approx(fmean(b - a for a, b in shares))
    assert len(pair.regressed) == sum(b < a for a, b in shares)
    for metric in "pass_rate", "outcome_cost":
        whole = pair.metrics[metric]
        parts = math.fsum(getattr(part, metric) for part in pair.causes)
        assert parts == pytest.approx(whole.change, abs=1e-9)
        assert parts == pytest.approx(whole.new - whole.base, abs=1e-9)


def test_one_scenarios_gain_does_not_hide_anothers_loss():
    def side(name, broken):
        return run(
            name,
            (
                trial(f"{s}{n}", *(("wrong", "tool") if s == broken else ("correct", None)), s)
                for s in ("fees", "payouts")
                for n in range(10)
            ),
        )

    (pair,) = compare(side("a", "fees"), side("b", "payouts")).pairs
    assert (pair.verdict, pair.metrics["pass_rate"].change) == ("noise", 0)
    assert [(s.name, s.pass_rate.verdict, s.cause) for s in pair.scenarios] == [
        ("payouts", "worse", "tool"),
        ("fees", "better", "tool"),
    ]


@pytest.mark.parametrize("recorded", [0, 10])
def test_a_run_does_not_win_where_its_faithfulness_was_never_measured(recorded):
    ours = [trial(n) for n in range(10)]
    ours += [trial(n, "unsupported", "generation", faithfulness=FAIL) for n in range(10, 30)]
    theirs = [trial(n, faithfulness=PASS if n < recorded else UNRECORDED) for n in range(30)]
    found = compare(run("ours", ours), run("vendor", theirs))
    assert found.pairs[0].metrics["pass_rate"].change == 0
    assert found.pairs[0].metrics["outcome_cost"].change == 0
    assert "'vendor' did not measure faithfulness" in found.differences[0].detail


def test_an_answer_with_no_claim_does_not_excuse_the_other_runs_invention():
    ours = run("a", [trial(1, "unsupported", "generation", faithfulness=FAIL)])
    silent = run("b", [trial(1, faithfulness=CheckScore(Status.SKIP, None))])
    assert on_shared_checks([ours, silent])[0].trials[0].bucket == "unsupported"


@pytest.mark.parametrize(
    ("ours", "bucket", "cause"),
    [
        (trial(1, "lucky", "retrieval", recall=FAIL), "correct", None),
        (trial(1, "wrong", "retrieval", recall=FAIL), "wrong", "unknown"),
        (trial(1, "wrong", "generation"), "wrong", "unknown"),
        (trial(1, "violated", "retrieval", recall=replace(FAIL, violation=True)), "correct", None),
        (trial(1, "ungraded", recall=FAIL, faithfulness=ERROR), "ungraded", None),
    ],
)
def test_buckets_and_causes_rest_on_the_shared_checks(ours, bucket, cause):
    levelled, _ = on_shared_checks([run("a", [ours]), run("b", [trial(1, recall=UNRECORDED)])])
    assert (levelled.trials[0].bucket, levelled.trials[0].cause) == (bucket, cause)


@pytest.mark.parametrize(
    ("was", "actions", "needs", "bucket"),
    [
        ("wrong", FAIL, NO_LABEL, "wrong"),
        ("lucky", PASS, NO_LABEL, "correct"),
        ("escalated", PASS, NO_LABEL, "escalated"),
        ("ungraded", PASS, "a judge", "ungraded"),
    ],
)
def test_actions_still_grade_a_trial_when_another_check_is_hidden(was, actions, needs, bucket):
    def acting(name, bucket, **checks):
        checks["correctness"] = replace(UNRECORDED, needs=needs)
        return replace(run(name, [trial(1, bucket, **checks)]), layers=LAYERS | {"actions": "tool"})

    ours = acting("a", was, actions=actions, recall=FAIL)
    levelled, _ = on_shared_checks([ours, acting("b", "correct", actions=PASS, recall=UNRECORDED)])
    assert levelled.trials[0].bucket == bucket


def test_a_run_whose_failures_went_ungraded_is_not_called_better():
    lost = [trial(n, "ungraded", correctness=ERROR) for n in range(80, 100)]
    new = run("b", [*map(trial, range(80)), *lost])
    found = compare(failing("a", first(20)), new, stakes=SwitchCosts(1, 1))
    assert (found.pairs[0].verdict, found.pairs[0].break_even) == ("cannot tell", None)
    assert [d.topic for d in found.differences] == ["ungraded"]


@pytest.mark.parametrize(
    ("details", "topic"),
    [
        ({"finished": False}, "unfinished"),
        ({"golden_set": "other"}, "golden set"),
        ({"cases": 90}, "golden set"),
        ({"settings": {"thresholds": {"recall": 0.5}}}, "checks"),
        ({"judges": ("large",)}, "judge"),
        ({"prompt_versions": {"correctness": ("2",)}}, "judge"),
        ({"settings": {"verifier": {"threshold": 9}}}, "verifier"),
        ({"documents": {"fees": "edited"}}, "documents"),
        ({"settings": {"costs": {"wrong": 1}}}, "costs"),
    ],
)
def test_a_difference_other_than_the_agent_is_named(details, topic):
    base = failing("a", first(5), documents={"fees": "1"}, prompt_versions={"correctness": ("1",)})
    found = compare(base, failing("b", first(5), **details))
    assert [difference.topic for difference in found.differences] == [topic]
    assert found.pairs[0].metrics["outcome_cost"].change == 0


def test_an_id_given_to_another_question_is_not_paired():
    with pytest.raises(InputError, match="no case in common"):
        compare(run("a", [trial(1)]), run("b", [replace(trial(1), question="Another?")]))


def test_a_ranking_says_which_gaps_are_noise():
    found = compare(failing("c", first(30)), failing("a", first(2)), failing("b", first(4)))
    assert [(s.name, s.mean) for s in found.ranking] == [("a", 0.98), ("b", 0.96), ("c", 0.7)]
    assert {(g.ahead, g.behind): g.lead.verdict for g in found.gaps} == {
        ("a", "b"): "noise",
        ("a", "c"): "better",
        ("b", "c"): "better",
    }


def test_runs_that_only_search_are_ranked_by_what_they_found():
    def search(name, found):
        results = (PASS if n < found else FAIL for n in range(20))
        no_answer = CheckScore(Status.SKIP, None)
        trials = (
            trial(n, "ungraded", recall=r, correctness=no_answer) for n, r in enumerate(results)
        )
        return run(name, trials)

    found = compare(search("a", 5), search("b", 19), search("c", 10))
    assert (found.ranked_by, [each.name for each in found.ranking]) == ("recall", ["b", "c", "a"])


def test_the_break_even_is_never_sure_for_a_gain_within_noise():
    stakes = SwitchCosts(point_worth=2000, switch_cost=30000)
    found = compare(failing("a", first(3)), failing("b", {}), stakes=stakes).pairs[0].break_even
    assert (found.points_needed, found.worth, found.periods) == pytest.approx((15, 6000, 5))
    assert found.periods_soonest < 5
    assert found.periods_latest is None


def test_uneven_trials_are_pointed_out():
    even, uneven = run("a", [trial(1), trial(2)]), run("b", [trial(1), trial(1), trial(2)])
    assert [each.topic for each in compare(even, uneven).differences] == ["trials"]
