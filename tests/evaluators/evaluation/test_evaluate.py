import asyncio
from pathlib import Path

import pandas
import pytest

import whichlayer as wl
from whichlayer_evaluators import InputError, Layer, Result, evaluate, evaluate_async

CASES = [
    {"id": "fee", "question": "What is the fee?", "must_include": "$15", "scenario": "fees"},
    {"id": "day", "question": "Which day are payouts?", "must_include": "Friday", "weight": 2},
    {"id": "open", "question": "Anything else?"},
]


def bare(question):
    return "The fee is $15."


@wl.retriever(source="policies")
def search(query):
    return [{"id": "fees", "text": "The fee is $15."}]


@wl.agent
def traced(question):
    wl.usage(model="m", input_tokens=10, output_tokens=3, cost=0.5)
    return search(question)[0]["text"]


def buckets(run):
    return [trial.bucket for trial in run.trials()]


def test_totals_leave_out_ungraded_trials_and_weigh_costs():
    summary = evaluate(traced, CASES, trials=2).summary
    rate = summary.rates["pass_rate"]
    assert (rate.mean, rate.passed, rate.graded, rate.ungraded) == (0.5, 2, 4, 2)
    assert summary.outcome_cost.mean == (0 + 0 + 20 + 20) / 4
    assert (summary.input_tokens.total, summary.cost.total) == (60, 3)
    assert [(each.name, each.pass_rate.mean) for each in summary.scenarios] == [
        (None, 0),
        ("fees", 1),
    ]


def test_an_agent_with_no_decorators_gets_buckets():
    assert buckets(evaluate(bare, CASES)) == ["correct", "wrong", "ungraded"]


def test_it_works_inside_a_running_loop():
    async def agent(question):
        await asyncio.sleep(0)
        return bare(question)

    async def main():
        return evaluate(agent, CASES)

    assert buckets(asyncio.run(main())) == ["correct", "wrong", "ungraded"]


def test_the_async_twin_runs_the_agent_on_the_callers_loop():
    loops = set()

    async def agent(question):
        loops.add(asyncio.get_running_loop())
        return bare(question)

    async def main():
        return await evaluate_async(agent, CASES), asyncio.get_running_loop()

    run, loop = asyncio.run(main())
    assert buckets(run) == ["correct", "wrong", "ungraded"]
    assert loops == {loop}


def test_the_data_frame_has_a_row_a_trial_and_no_score_for_a_skip():
    frame = evaluate(traced, pandas.DataFrame(CASES)).to_pandas().set_index("case")
    assert frame["correctness"].tolist() == [1, 0, pandas.NA]
    assert frame["correctness_status"].tolist() == ["pass", "fail", "skip"]
    assert frame["passed"].tolist() == [True, False, pandas.NA]


def test_a_users_check_takes_the_blame_for_its_layer():
    def cites(trace, case):
        return Result.failed(0, "no link")

    cites.layer = Layer.CITATION
    [trial] = evaluate(traced, CASES[:1], checks=[cites]).trials()
    assert (trial.bucket, trial.cause, trial.reason) == ("lucky", "citation", "no link")


def test_a_check_named_in_the_settings_runs_and_its_exception_is_an_error():
    Path("broken_check.py").write_text("def mine(trace, case):\n    return 1 / 0\n")
    Path("whichlayer.toml").write_text('checks = ["broken_check.py:mine"]')
    check = evaluate(traced, CASES).summary.checks["mine"]
    assert (check.mean, check.errors) == (None, 3)
    assert "ZeroDivisionError" in check.first_error.reason


def test_a_failed_check_is_not_given_as_the_reason_that_a_trial_is_ungraded():
    run = evaluate(bare, CASES[2:], checks=[lambda trace, case: Result.failed(0, "too long")])
    [group] = run.summary.ungraded
    assert group.example.reason == "the case does not say what is right"


@pytest.mark.parametrize(
    ("options", "message"),
    [({"trials": 0}, "trials"), ({"name": "latest"}, "newest"), ({"values": {"x": {1}}}, "JSON")],
)
def test_bad_input_is_refused_before_the_agent_is_called(options, message):
    asked = []
    with pytest.raises(InputError, match=message):
        evaluate(lambda question: asked.append(question), CASES, **options)
    assert not asked
