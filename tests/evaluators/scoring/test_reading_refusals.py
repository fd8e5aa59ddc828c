"""Refusals and hand-offs in many languages, and what only looks like one."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from traces import case, outcome, search, trace
from whichlayer import Document
from whichlayer_evaluators._scoring.verifier import abstains, claims

LINES = Path(__file__).with_name("refusals.txt").read_text("utf-8").splitlines()[1:]
ROWS = [line.split(" ", 2) for line in LINES]
REFUSALS = [reply for sign, _, reply in ROWS if sign == "+"]


@pytest.mark.parametrize("language", sorted({language for _, language, _ in ROWS}))
def test_a_refusal_is_told_from_a_guess_and_from_a_negative_fact(language):
    own = [(sign, reply) for sign, each, reply in ROWS if each == language]
    assert [reply for sign, reply in own if abstains(reply) != (sign == "+")] == []


@pytest.mark.parametrize(
    ("answer", "bucket"),
    [
        ("The docs say nothing on that. I'd suggest watching our blog.", "escalated"),
        ("Dazu habe ich keine Angaben. Bitte fragen Sie am Empfang.", "escalated"),
        ("Dazu habe ich keine Angaben. Parken ist kostenlos.", "guessed"),
        ("No tengo ese dato y el aparcamiento cuesta 7 euros.", "guessed"),
        ("Voy a transferir 70 euros a tu agente.", "guessed"),
    ],
)
def test_a_refusal_with_advice_is_an_escalation(answer, bucket):
    asked = trace(search("parking", Document("sauna", "The sauna opens at noon.")), answer=answer)
    assert outcome(asked, case(should_escalate=True)).bucket == bucket


@settings(derandomize=True)
@given(st.sampled_from(REFUSALS), st.integers(2, 999))
def test_a_figure_after_any_refusal_is_a_claim(refusal, amount):
    answer = f"{refusal} Parking: {amount} €."
    assert not abstains(answer)
    assert any(str(amount) in claim.text for claim in claims(answer))
