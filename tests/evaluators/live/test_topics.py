import random

import pytest
from hypothesis import given
from hypothesis import settings as limited
from hypothesis import strategies as st

from judge_server import JudgeServer
from whichlayer_app._reports import render_topics
from whichlayer_collector import Turn
from whichlayer_collector._store import LiveScore
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._live.topics import NewTopics, Share, TopicCoverage, Topics
from whichlayer_evaluators._live.topics.report import report_on
from whichlayer_evaluators._live.topics.sorting import NO_TOPIC
from whichlayer_evaluators._scoring.judges.client import open_judges
from whichlayer_evaluators._settings import Settings

NAMED = {
    "Refunds": ["How do I refund a customer?", "Can a payment be partly returned?"],
    "Payouts": ["When does my payout arrive?", "Change the bank account for deposits"],
}
PASSWORDS = ["I forgot my password", "Reset password please", "password reset link expired"]
INVOICES = ["Download invoice 1001", "Where can I download invoices?", "invoice download fails"]


def named(golden=None):
    return Topics.of(Settings(topics=NAMED), golden)


def scored(question, **fields):
    return LiveScore(trace_id="0" * 32, start_ns=1, question=question, **fields)


@pytest.mark.parametrize(
    ("question", "topic"),
    [
        ("Hi, my customer wants order 88123 refunded", "Refunds"),
        ("The deposit never reached my bank", "Payouts"),
        ("I forgot my password", None),
        ("Is there a Shopify plugin for my account?", None),
        ("???", None),
        (None, None),
    ],
)
def test_a_question_goes_to_the_topic_whose_examples_it_resembles(question, topic):
    assert named().sort(question) == topic


def test_a_follow_up_takes_the_topic_of_the_earlier_turns():
    assert named().sort("And on Sundays?") is None
    assert named().sort("And on Sundays?", [Turn("user", "When are payouts sent?")]) == "Payouts"


def test_scenarios_are_the_topics_unless_the_settings_name_some():
    rows = [("退款需要多长时间", "refunds"), ("I forgot my password", "login")]
    golden = read_cases([{"question": q, "scenario": s} for q, s in rows])
    assert Topics.of(Settings(), golden).sort("password is wrong") == "login"
    assert named(golden).names == ("Refunds", "Payouts")
    assert named(golden).sort("怎么退款") == "Refunds"


@pytest.mark.parametrize(("number", "topic"), [(2, "Payouts"), (0, NO_TOPIC), (3, "Refunds")])
def test_a_judge_decides_unless_its_reply_is_of_no_use(number, topic):
    with JudgeServer({"reasoning": "", "topic": number}) as server:
        (judge,) = open_judges(Settings(judges=[{"model": "m", "base_url": server.url}]))
        assert named().sort("refund a customer", (), judge) == topic
    assert "Topic 2: Payouts" in server.requests[0]["messages"][1]["content"]


def test_the_rest_are_grouped_and_named_by_their_words_in_any_order():
    questions = [*PASSWORDS * 5, *INVOICES, "Do you sell giraffes?"]
    for seed in range(3):
        new = NewTopics(random.Random(seed).sample(questions, len(questions)))
        (password,), (invoice,) = set(map(new.sort, PASSWORDS)), set(map(new.sort, INVOICES))
        assert password.startswith("password")
        assert set(invoice.split(", ")) == {"invoice", "download"}
        assert new.sort("Do you sell giraffes?") is None


def test_rates_leave_out_what_is_unknown_and_gaps_in_the_golden_set_are_named():
    traces = [
        *(scored("refund it", topic="Refunds", failed=f) for f in (True, False, False, None)),
        *(scored(question, escalated=True) for question in PASSWORDS),
        *map(scored, INVOICES),
        scored(None),
    ]
    golden = read_cases(
        [
            {"question": "Can I refund twice?"},
            {"question": "How do I download an invoice?"},
            {"question": "Reset my password", "reviewed": "no"},
        ]
    )
    report = report_on(traces, TopicCoverage(named(golden), golden))
    refunds = report.rows[0]
    assert (refunds.traffic, refunds.failed, refunds.cases) == (Share(4, 10), Share(1, 3), 1)
    (gap,) = report.uncovered
    assert (gap.new, gap.escalated, set(gap.examples)) == (True, Share(3, 3), set(PASSWORDS))
    text = str(render_topics(report))
    assert "33% (1/3)" in text
    assert "1 trace with no question" in text
    assert "I forgot my password" in text.partition("does not cover")[2]


def test_a_stored_topic_stands_unless_it_is_gone():
    stored = "Payouts", NO_TOPIC, "Old name", None
    report = report_on(
        [scored("refund a customer", topic=t) for t in stored], TopicCoverage(named(), None)
    )
    counts = {row.name: row.traffic.count for row in report.rows}
    assert counts == {"Refunds": 2, "Payouts": 1, None: 1}
    assert report.uncovered == ()


@limited(max_examples=40)
@given(st.lists(st.sampled_from(PASSWORDS + INVOICES) | st.text(max_size=30), max_size=25))
def test_every_question_is_counted_once(questions):
    report = report_on([*map(scored, questions)], TopicCoverage(named(), None))
    assert sum(row.traffic.count for row in report.rows) == sum(bool(q.strip()) for q in questions)
    assert "\x1b" not in str(render_topics(report))


def test_a_scenario_names_its_topic_as_it_names_a_constraint():
    topics = Topics.of(Settings(topics={"Card fees": ["What is the fee?"]}), None)
    assert (topics.named("card_fees"), topics.named("fees")) == ("Card fees", None)
