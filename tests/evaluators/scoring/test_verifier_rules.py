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
        ("The dose is 500 mcg.", "The dose is 0.5 mg.", "The dose is 500 mg."),
        ("The bottle holds 5 ml.", "The bottle holds 5 milliliters.", "The bottle holds 5 mg."),
        ("The parcel weighs 2 lb.", "The parcel weighs 32 oz.", "The parcel weighs 2 kg."),
        ("Store it at 40 °F.", "Store it at 40°F.", "Store it at 40 °C."),
        ("The low was -5 degrees.", "The low was minus 5 degrees.", "The low was 5 degrees."),
        ('{"refund": -40}', "The refund is $40.", "The refund is $45."),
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
        ("a refund", "You get no refund."),
        ("a charger", "It ships without a charger."),
        ("refunded", "It cannot be refunded."),
        ("Paris", "Neither Paris nor Lyon."),
        ("Lyon", "Neither Paris nor Lyon."),
        ("-5 degrees", "It is 5 degrees."),
    ],
)
def test_such_a_change_to_the_reference_is_not_correct(reference, answer):
    assert result("correctness", trace(answer=answer), case(expected_answer=[reference])).score == 0


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("Paris", "Anywhere except Paris."),
        ("more than 14 days", "It takes 14 days."),
        ("14 days", "It takes more than 14 days."),
        ("$5", "It costs less than $5."),
    ],
)
def test_a_reference_that_is_left_out_or_loses_its_bound_is_ungraded(reference, answer):
    found = result("correctness", trace(answer=answer), case(expected_answer=[reference]))
    assert found.status == "error"


def test_a_required_fact_is_not_met_by_its_denial():
    answers = "It can be refunded.", "It cannot be refunded."
    labelled = case(must_include=["refunded"])
    found = [result("correctness", trace(answer=answer), labelled).status for answer in answers]
    assert found == ["pass", "fail"]


def test_lists_nested_without_end_are_no_evidence():
    assert faithfulness("Refunds are free.", "[" * 1000 + "]" * 1000) == "fail"


def test_a_promise_of_money_in_the_words_of_a_hand_off_is_a_claim():
    assert faithfulness("We will send 500 dollars to your manager.", "Refunds are free.") == "fail"
    assert faithfulness("We will send this to your manager.", "Refunds are free.") == "skip"
