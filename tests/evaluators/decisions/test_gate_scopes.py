"""A constraint for a scenario that no case has must not pass in silence."""

from dataclasses import replace
from pathlib import Path

from whichlayer_evaluators import evaluate
from whichlayer_evaluators._decisions.gates import State, gate
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._settings import GateSettings


def gated(scenario, section="constraints", others=(), **changes):
    body = 'never_call=["a"]' if section == "constraints" else 'name="tone"\ncriteria="Kind"'
    Path("whichlayer.toml").write_text(f'[[{section}]]\nscenario="{scenario}"\n{body}')
    cases = [{"question": "How long?", "must_include": "5 days", "scenario": "Refunds"}]
    scores = replace(Scores.of(evaluate(lambda question: "5 days.", cases)), **changes)
    found = gate(scores, GateSettings(rules=["violated <= 0"], other_scenarios=others))
    doubts = [each.detail for each in found.findings if each.state is State.CANNOT_TELL]
    return doubts, list(found.notes)


def test_a_near_miss_cannot_tell_even_in_a_narrowed_run():
    for doubts, _ in gated("Refund"), gated("Refund", narrowed=True), gated("Refund", "rubrics"):
        assert doubts == ["no case has the scenario 'Refund'. Did you mean 'Refunds'?"]


def test_a_constraint_for_no_case_cannot_tell():
    [doubt], _ = gated("Payouts")
    assert "other_scenarios" in doubt


def test_a_scenario_that_is_known_to_be_elsewhere_gets_a_note():
    for doubts, [note] in (
        gated("Payouts", others=["payouts"]),
        gated("Payouts", narrowed=True, all_scenarios=("Payouts", "Refunds")),
        gated("Payouts", narrowed=True, all_scenarios=None),
        gated("Payouts", "rubrics"),
    ):
        assert (doubts, "tested nothing" in note) == ([], True)
