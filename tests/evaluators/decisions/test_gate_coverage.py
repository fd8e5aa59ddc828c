"""A run cannot pass a baseline by showing less than it did."""

import whichlayer as wl
from whichlayer_evaluators import evaluate
from whichlayer_evaluators._decisions.gates import gate
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._settings import GateSettings

CASES = [{"id": str(n), "question": f"Fee {n}?", "must_include": "$15"} for n in range(20)]


def run(cases=CASES, cites=20, crashes=0):
    @wl.retriever
    def search(query):
        return [{"id": "fees", "text": "The fee is $15."}]

    def agent(question):
        number = int(question[4:-1])
        if number < crashes:
            raise OSError("down")
        return search(question)[0]["text"] + (" [fees]" if number < cites else "")

    return evaluate(agent, cases)


def verdict(new, **settings):
    found = gate(new, GateSettings(**settings), Scores.of(run()))
    return int(found.state), found.why


def test_leaving_out_half_of_the_cases_must_be_allowed():
    half = run(CASES[:10])
    assert verdict(half)[0] == 2
    assert "lacks 10 of its 20 cases" in verdict(half)[1]
    assert verdict(half, max_missing="50%")[0] == 0


def test_a_check_that_nearly_vanishes_cannot_be_told():
    code, why = verdict(run(cites=1))
    assert code == 2
    assert "citations on 20 cases, and this run on 1" in why


def test_several_new_crashes_fail_though_they_are_not_significant():
    code, why = verdict(run(crashes=4))
    assert code == 1
    assert "4 of 20 trials crashed" in why


def test_a_case_whose_question_changed_is_one_that_the_run_lacks():
    def reworded(count):
        changed = [case | {"question": f"Tax {case['id']}?"} for case in CASES[:count]]
        return run(changed + CASES[count:])

    code, why = verdict(reworded(3))
    assert code == 2
    assert "lacks 3 of its 20 cases, counting 3 whose question has changed" in why
    found = gate(reworded(2), GateSettings(), Scores.of(run()))
    assert found.state == 0
    assert "on 18 cases" in found.findings[0].detail
    assert "Left out, as the question has changed: 2 cases ('0' and '1')." in found.notes
    assert "shares no case" in verdict(reworded(20))[1]


def test_a_rule_on_every_scenario_is_no_laxer_than_one_on_each_by_name():
    cases = [case | {"scenario": "small" if n < 4 else "large"} for n, case in enumerate(CASES)]
    unlabelled = {"id": "0", "question": "Fee 0?", "scenario": "small"}
    for new, rule in (
        (run(cases, crashes=3), "correctness >= 0.9"),
        (run([unlabelled, *cases[1:]]), "pass_rate >= 0.9"),
    ):
        scopes = "scenario large", "scenario small", "every scenario"
        found = gate(new, GateSettings(rules=[f"{rule} in {s}" for s in scopes], max_crashes=3))
        assert [finding.state for finding in found.findings] == [0, 2, 2]
