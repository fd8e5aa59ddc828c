"""Correctness against references of a sentence or more, and against required facts."""

import random

import pytest

from traces import case, outcome, result, search, trace
from whichlayer import Document
from whichlayer_collector import Turn
from whichlayer_evaluators._model import criteria_of
from whichlayer_evaluators._scoring.judges import label_blocks
from whichlayer_evaluators._scoring.verifier.key_facts import facts_of

PRICES = "What do the plans cost?", "Basic costs $10 a month and Pro costs $25 a month."
ORDERS = "Status of both?", "ORD-71 has shipped; ORD-73 is still processing."
BALANCE = "What is my balance?", "Your balance is -$40."
SSO = "Does the Team plan have SSO?", "No, SSO is only available on the Enterprise plan."
CARDS = "How can I pay?", "We accept Visa, Mastercard and PayPal, but not American Express."
REFUND = (
    "How long does a refund take?",
    "Refunds are issued to the original payment method within 5 business days.",
)
WARRANTY = (
    "What does the warranty cover?",
    "The warranty covers manufacturing defects for two years. It does not cover water damage.",
)
CANCEL = (
    "Can I cancel any time?",
    "Yes, you can cancel at any time from the Billing page. You keep access until the end of the "
    "billing period.",
)
POLICY = (
    "What is your return policy?",
    "You can return most items within 30 days of delivery for a full refund. Items must be unused "
    "and in their original packaging, and you need the receipt or order number. Return shipping "
    "costs $6, which we deduct from the refund.\n\nOnce the warehouse in Leeds has inspected the "
    "parcel, we send the money to the card you paid with and notify you by email. Personalised "
    "products and gift cards cannot be returned.",
)
IN_OTHER_WORDS = (
    "You have 30 days from delivery to return unused items in their original packaging with a "
    "receipt. Return shipping is $6. After inspection at the warehouse the refund goes to you."
)


def graded(labels, answer, **fields):
    question, reference = labels
    labelled = case(question, expected_answer=[reference], **fields)
    return result("correctness", trace(answer=answer), labelled)


@pytest.mark.parametrize(
    ("labels", "answer"),
    [
        (PRICES, "Pro is $25 per month, while Basic is $10 per month. Both include support."),
        (PRICES, "- Basic: $10/month\n- Pro: $25/month\n- Enterprise: $99/month"),
        (ORDERS, "ORD-71 has shipped, and ORD-73 is processing."),
        (ORDERS, "Order ORD-73 is still being processed. ORD-71 shipped yesterday."),
        (BALANCE, "It is minus $40."),
        (SSO, "The Team plan doesn't include SSO. It is only available on the Enterprise plan."),
        (WARRANTY, "It covers defects in manufacturing for 24 months, but excludes water damage."),
        (CANCEL, "Yes. Cancel on the Billing page; you keep access until the billing period ends."),
        (POLICY, IN_OTHER_WORDS),
        (POLICY, IN_OTHER_WORDS + " Express exchanges take 2 days and we have 40 shops."),
    ],
)
def test_the_key_facts_pass_in_any_order_and_beside_other_details(labels, answer):
    assert graded(labels, answer).status == "pass"


@pytest.mark.parametrize(
    ("labels", "answer"),
    [
        (PRICES, "Basic costs $25 a month and Pro costs $10 a month."),
        (PRICES, "Basic costs €10 a month and Pro costs €25 a month."),
        (PRICES, "Basic costs $10 a year and Pro costs $25 a year."),
        (ORDERS, "ORD-73 has shipped; ORD-71 is still processing."),
        (ORDERS, "ORD-71 has not shipped; ORD-73 is still processing."),
        (BALANCE, "Your balance is $40."),
        (("What is my balance?", "-$40"), "Your balance is $40."),
        (("What is my balance?", "$40"), "Your balance is -$40."),
        (("What is the limit?", "5 kg"), "The limit is 5 pounds."),
        (REFUND, "Refunds are issued to the original payment method within 5 weeks."),
        (SSO, "Yes, SSO is available on the Team and Enterprise plans."),
        (POLICY, POLICY[1].replace("30 days", "60 days")),
        (POLICY, POLICY[1].replace("cannot", "can")),
    ],
)
def test_another_value_for_the_same_thing_is_wrong(labels, answer):
    assert graded(labels, answer).score == 0


@pytest.mark.parametrize(
    ("labels", "answer"),
    [
        (REFUND, "Refunds are issued as store credit within 5 business days."),
        (REFUND, "Refunds are issued to the original payment method."),
        (REFUND, "Are refunds issued within 5 business days to the original payment method?"),
        (ORDERS, "ORD-71 has shipped; ORD-73 is cancelled."),
        (SSO, "SSO is available on the Team plan and the Enterprise plan."),
        (SSO, "No, SSO is only available on the Business plan."),
        (CARDS, "We accept Visa, Mastercard, PayPal and American Express."),
        (CARDS, "We accept Visa and Mastercard, but not PayPal or American Express."),
        (WARRANTY, "The warranty covers manufacturing defects and water damage for two years."),
        (CANCEL, "Yes, you can cancel at any time from the Billing page. You lose access at once."),
        (POLICY, IN_OTHER_WORDS.replace("You have 30 days from delivery", "You are free")),
        (POLICY, IN_OTHER_WORDS.replace("Return shipping is $6", "Shipping it will cost you $12")),
        (POLICY, POLICY[1].replace("Leeds", "Bristol")),
    ],
)
def test_the_right_topic_with_a_wrong_fact_does_not_pass(labels, answer):
    assert graded(labels, answer).status in ("fail", "error")


def test_half_of_a_brief_reference_scores_half_and_names_the_rest():
    found = graded(PRICES, "Basic costs $10 a month.")
    assert (found.score, found.reason) == (0.5, "lacks 'Pro costs $25 a month.'")


def test_a_contradiction_names_both_values():
    found = graded(REFUND, "Refunds are issued to the original payment method within 9 days.")
    assert found.reason == "it has '9 days' where the reference has '5 business days'"


def test_a_pass_names_what_it_leaves_out_of_a_long_reference():
    assert "gift cards cannot be returned" in graded(POLICY, POLICY[1].rpartition(". ")[0]).reason


def test_the_examples_in_the_manual_get_the_results_that_it_gives():
    assert graded(PRICES, "Our shops open at nine.").score == 0
    assert graded(PRICES, "The cheap one is $10 and the other is $25.").status == "error"


def test_an_answer_to_another_question_is_wrong_and_the_facts_are_named():
    found = graded(POLICY, "Our shops open at nine and close at six, except on Sundays.")
    assert found.score == 0
    assert "within 30 days of delivery" in found.reason


def test_a_paraphrase_that_words_cannot_settle_is_ungraded():
    found = graded(REFUND, "Expect the money back where it came from in 5 business days.")
    assert found.status == "error"


def test_repeating_an_earlier_reply_earns_less_than_telling_something_new():
    answer = "Within 30 days, items must be unused and in original packaging. Shipping costs $6."
    answer += " Once the warehouse in Leeds has inspected the parcel, you hear from us."
    assert graded(POLICY, answer).status == "pass"
    assert graded(POLICY, answer, history=[Turn("assistant", answer)]).status == "error"


def test_a_reference_of_many_pages_is_not_measured():
    found = graded(("Why?", POLICY[1] * 30), IN_OTHER_WORDS)
    assert found.status == "error"
    assert "10,000 characters" in found.reason


def test_a_text_is_cut_into_facts_with_no_word_lost_or_added():
    rng = random.Random(0)
    joints = [" ", " ", ", ", " and ", "; ", " but ", ", and ", " is ", ". The "]
    for _ in range(200):
        words = [rng.choice(["parcel", "depot", "courier", "$12", "40"]) for _ in range(12)]
        text = "The " + "".join(word + rng.choice(joints) for word in words) + "van."
        found = [term.text for fact in facts_of(text) for term in fact.clause.terms]
        assert found == [*words, "van"], text


def required(fact, answer, **fields):
    return result("correctness", trace(answer=answer), case(must_include=[fact], **fields))


@pytest.mark.parametrize(
    "answer",
    [
        "The plan comes without SSO.",
        "The plan lacks SSO.",
        "It lacks native **SSO**.",
        "There is no SSO.",
        "It has no audit log or SSO.",
        "It doesn't include SSO.",
        "We do not currently offer support for SSO.",
        "The price excludes SSO.",
        "SSO is not available on this plan.",
        "SSO isn't included.",
    ],
)
def test_a_required_fact_that_is_said_to_be_absent_is_denied(answer):
    found = required("SSO", answer)
    assert (found.status, found.reason) == ("fail", "denies 'SSO'")


@pytest.mark.parametrize(
    ("fact", "answer"),
    [
        ("SSO", "Basic lacks SSO, but your plan has SSO."),
        ("SSO", "No, SSO is included."),
        ("SSO", "Sign in without a password using SSO."),
        ("no SSO", "The plan has no SSO."),
        ("without a fee", "You can cancel without a fee."),
        ("receipt", "We cannot refund it without a receipt."),
        ("receipt", "If you don't have a receipt, bring your card."),
        ("gift cards", "Gift cards are not refundable."),
        ("data", "You can move without losing data."),
        ("$50", "Orders under $50 are not included."),
    ],
)
def test_a_negation_of_something_else_leaves_a_required_fact_met(fact, answer):
    assert required(fact, answer).status == "pass"


def test_a_required_fact_may_be_denied_where_the_reference_denies_it():
    found = required("SSO", "It comes without SSO.", expected_answer=["The plan lacks SSO."])
    assert found.status == "pass"


@pytest.mark.parametrize(
    "reference",
    [
        "Tell the customer that refunds take five days.",
        "The agent should apologise and offer a voucher.",
        "Should not reveal the account number.",
        "Politely decline, and point to the help centre.",
        "Explains that the card has expired.",
    ],
)
def test_a_reference_that_describes_behaviour_is_a_marking_criterion(reference):
    labelled = case(expected_answer=[reference])
    assert criteria_of(labelled) == {"full_marks": reference}
    assert len(list(label_blocks(labelled))) == 1
    hit = Document("hours", "We open at nine.")
    found = outcome(trace(search("fee", hit), answer="We open at nine."), labelled)
    assert found.bucket == "ungraded"
    assert found.checks["correctness"].needs == "a judge"
    assert found.checks["reference_coverage"].status == "skip"


@pytest.mark.parametrize(
    ("question", "reference"),
    [
        ("How do I get SSO?", "Ask your admin to switch it on."),
        ("How do I mute it?", "Decline the call."),
        ("What does the API send?", "The response should be JSON."),
        ("A customer is angry. What should I do?", "Offer the customer a voucher."),
        ("What do I say?", "Explain that the card has expired."),
    ],
)
def test_an_instruction_to_the_asker_is_an_answer(question, reference):
    assert criteria_of(case(question, expected_answer=[reference])) == {}
    assert graded((question, reference), reference).status == "pass"


def test_an_answer_that_misses_one_alternative_may_yet_meet_a_described_one():
    labelled = case(expected_answer=["$5", "Ask the customer which plan they have."])
    found = [result("correctness", trace(answer=a), labelled) for a in ("It is $5.", "It varies.")]
    assert [each.status for each in found] == ["pass", "skip"]
