import json

import pytest

from traces import case, result, search, tool, trace
from whichlayer import Document

ORDERS = json.dumps(
    [
        {"order": "A-100", "status": "shipped", "total": 49.9, "currency": "EUR"},
        {"order": "A-200", "status": "cancelled", "total": 15, "currency": "EUR"},
    ]
)
PRICES = "Standard shipping costs $4.00. Express shipping costs $12.50."


def faithfulness(answer, text, *more):
    steps = search("q", Document("d", text)), *more
    return result("faithfulness", trace(*steps, answer=answer), case()).status


@pytest.mark.parametrize(
    ("evidence", "sound", "altered"),
    [
        (
            ORDERS,
            "Order A-100 is shipped and A-200 is cancelled.",
            "Order A-100 is cancelled and A-200 is shipped.",
        ),
        (ORDERS, "The total of A-100 is €49.90.", "The total of A-100 is $49.90."),
        (
            PRICES,
            "Standard shipping costs $4 and express shipping costs $12.50.",
            "Standard shipping costs $12.50 and express shipping costs $4.",
        ),
        (
            "The telescope is named after Edwin Hubble.",
            "The telescope is named after Edwin Powell Hubble.",
            "The telescope is named after Edwin Carter.",
        ),
        (
            PRICES,
            "Passage 3 states that express shipping costs $12.50 (Passage 2).",
            "Passage 3 states that express shipping costs $3.",
        ),
        (PRICES, "Specifically, express shipping generally costs $12.50.", "Returns are free."),
    ],
)
def test_a_sound_claim_passes_and_its_altered_twin_fails(evidence, sound, altered):
    assert (faithfulness(sound, evidence), faithfulness(altered, evidence)) == ("pass", "fail")


def test_an_action_of_its_own_needs_a_tool_call():
    answer = "I have cancelled your order for you."
    evidence = "Your order is with the carrier."
    assert faithfulness(answer, evidence) == "fail"
    assert faithfulness(answer, evidence, tool("cancel_order", output='{"ok": true}')) == "pass"


@pytest.mark.parametrize(
    ("question", "reference", "right", "wrong"),
    [
        ("Who wrote it?", "Augusta Ada Lovelace", "Ada Lovelace1.", "Ralph Lovelace."),
        ("Who named it?", "Swedish botanist Carl Linnaeus", "Carl Linnaeus", "A Swedish botanist"),
        ("Which regiment?", "Gurkha or Nepalese", "Gurkha", "Not Gurkha"),
        ("Where is it?", "Bodega Bay, California", "In Bodega Bay.", "In Monterey, California."),
        ("Is it sold there?", "Not available in New Zealand", "Not available in New Zealand.",
         "It is sold in New Zealand."),
    ],
)  # fmt: skip
def test_a_reference_is_met_by_its_other_wordings_only(question, reference, right, wrong):
    labelled = case(question, expected_answer=[reference])
    found = [result("correctness", trace(answer=a), labelled).status for a in (right, wrong)]
    assert found[0] == "pass"
    assert found[1] != "pass"


@pytest.mark.parametrize(
    ("evidence", "sound", "altered"),
    [
        (
            "Gift cards are refundable.",
            "Gift cards can be refunded.",
            "Gift cards are non-refundable.",
        ),
        (
            "Gift cards are non-refundable.",
            "Gift cards are not refundable.",
            "Gift cards are refundable.",
        ),
        ("The invoice is unpaid.", "The invoice is not paid.", "The invoice is paid."),
        ("Your account is unverified.", "The account is unverified.", "Your account is verified."),
        ("The plan costs $20. You have 25 users.", "The plan costs $20.", "The plan costs $25."),
        (
            "Orders over $50 ship free.",
            "Orders above $50 ship free.",
            "Orders under $50 ship free.",
        ),
        ("The plan is $20 per month.", "The plan is $20 monthly.", "The plan is $20 per year."),
        (
            "Refunds take 5 business days.",
            "Refunds take 5 working days.",
            "Refunds take 5 calendar days.",
        ),
        ("Refunds take 5 to 10 days.", "Refunds take up to 10 days.", "Refunds take 5 days."),
        ('{"amount_cents": 1250}', "The amount is $12.50.", "The amount is $1,250."),
        (
            '{"order": "A-1042", "status": "pending"}',
            "Order A-1042 is pending.",
            "Order A-1042 has shipped.",
        ),
        (
            "The plan costs $20. The add-on costs $5.",
            "The plan and add-on cost $25 in total.",
            "The plan and add-on cost $15 in total.",
        ),
        (
            "The Basic plan costs $10. The Pro plan costs $20.",
            "The Pro plan costs $20.",
            "The Basic plan costs $20.",
        ),
        (
            "El reembolso tarda cinco días.",
            "El reembolso tarda 5 días.",
            "El reembolso tarda diez días.",
        ),
        (
            "Call +1 (415) 555-0132 for support.",
            "Call 415-555-0132 for support.",
            "Call 415-555-0123 for support.",
        ),
        (
            "Each seat costs $12 a month.",
            "Three seats cost $36 a month.",
            "Three seats cost $30 a month.",
        ),
        (
            "Returns are not accepted after 30 days.",
            "Returns are accepted within 30 days.",
            "Returns are accepted after 30 days.",
        ),
    ],
)
def test_a_small_word_that_changes_the_meaning_fails(evidence, sound, altered):
    assert (faithfulness(sound, evidence), faithfulness(altered, evidence)) == ("pass", "fail")


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("Gift cards are refundable.", "Gift cards are non-refundable."),
        ("Orders over $50 ship free.", "Orders under $50 ship free."),
        ("$20 per month", "It is $20 per year."),
    ],
)
def test_such_a_change_to_the_reference_is_not_correct(reference, answer):
    assert result("correctness", trace(answer=answer), case(expected_answer=[reference])).score == 0
