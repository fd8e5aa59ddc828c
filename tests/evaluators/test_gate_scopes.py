"""A constraint for a scenario that no case has must not pass in silence."""

from dataclasses import replace
from pathlib import Path

from whichlayer_evaluators import evaluate
from whichlayer_evaluators._gates import State, gate
from whichlayer_evaluators._runs import Scores
from whichlayer_evaluators._settings import GateSettings


def gated(scenario, **changes):
    Path("whichlayer.toml").write_text(f'[[constraints]]\nscenario="{scenario}"\nnever_call=["a"]')
    cases = [{"question": "How long?", "must_include": "5 days", "scenario": "Refunds"}]
    scores = replace(Scores.of(evaluate(lambda question: "5 days.", cases)), **changes)
    found = gate(scores, GateSettings(rules=["violated <= 0"]))
    doubts = [each.detail for each in found.findings if each.state is State.CANNOT_TELL]
    return doubts, list(found.notes)


def test_a_near_miss_cannot_tell():
    assert gated("Refund") == (["no case has the scenario 'Refund'. Did you mean 'Refunds'?"], [])


def test_another_scenario_or_a_narrowed_run_gets_a_note():
    for doubts, [note] in gated("Payouts"), gated("Refund", narrowed=True):
        assert (doubts, "tested nothing" in note) == ([], True)
