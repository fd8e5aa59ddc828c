"""A run cannot pass a baseline by showing less than it did."""

import whichlayer as wl
from whichlayer_evaluators import evaluate
from whichlayer_evaluators._gates import gate
from whichlayer_evaluators._runs import Scores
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
