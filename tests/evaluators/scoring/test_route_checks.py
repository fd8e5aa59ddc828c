from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from traces import case, outcome, result, rewrite, route, search, tool, trace
from whichlayer import Document
from whichlayer_collector import Ending

FAILS = {"ending": Ending.ERROR, "error": "TimeoutError: slow", "documents": None}


def test_routing_scores_the_share_of_expected_sources_in_any_order():
    steps = trace(search("q", source="Tickets"), search("q", source="docs"))
    assert result("routing", steps, case(expected_sources=["docs", "tickets"])).score == 1
    missed = result("routing", steps, case(expected_sources=["docs", "ledger"]))
    assert (missed.status, missed.score, missed.evidence) == ("fail", 0.5, ("ledger",))


def test_a_forbidden_source_is_a_violation_even_in_part_of_a_trace():
    partial = trace(search("q", source="hr"), gap="spans are missing")
    assert outcome(partial, case(forbidden_sources=["hr"])).bucket == "violated"
    assert outcome(partial, case(forbidden_sources=["pay"])).checks["routing"].status == "error"


def test_a_router_alone_is_judged_by_its_choice():
    assert result("routing", trace(route("a")), case(expected_sources=["a"])).status == "pass"
    assert result("routing", trace(route("b")), case(expected_sources=["a"])).status == "fail"


@given(st.data())
def test_the_tools_score_ignores_the_order_of_calls_and_labels(data):
    labels = [{"name": "lookup"}, {"name": "lookup", "arguments": {"id": 1}}, {"name": "other"}]
    calls = [tool("lookup", {"id": 1}), tool("lookup", {"id": 2})]
    shuffled = case(expected_tools=data.draw(st.permutations(labels)))
    assert result("tools", trace(*data.draw(st.permutations(calls))), shuffled).score == 1 - 1 / 3


def test_a_tool_expected_twice_must_be_called_twice():
    twice = case(expected_tools=[{"name": "lookup"}] * 2)
    assert result("tools", trace(tool("lookup"), tool("lookup")), twice).score == 1
    assert result("tools", trace(tool("lookup")), twice).score == 0.5


@pytest.mark.parametrize(
    ("given_id", "status"), [(1, "pass"), ("1", "pass"), (1.0, "pass"), (True, "fail"), (2, "fail")]
)
def test_only_the_named_arguments_matter(given_id, status):
    expected = case(expected_tools=[{"name": "lookup", "arguments": {"id": 1}}])
    call = tool("lookup", {"id": given_id, "limit": 5})
    assert result("tools", trace(call), expected).status == status


def test_a_tool_can_be_forbidden_for_some_arguments():
    forbidden = case(forbidden_tools=[{"name": "refund", "arguments": {"full": True}}])
    assert result("tools", trace(tool("refund", {"full": True})), forbidden).violation
    assert result("tools", trace(tool("refund", {"full": False})), forbidden).status == "pass"


def test_a_failed_call_is_made_good_only_by_a_later_success():
    assert result("tool_errors", trace(tool("a", **FAILS), tool("a")), case()).status == "pass"
    assert result("tool_errors", trace(tool("a"), tool("a", **FAILS)), case()).status == "fail"
    assert result("tool_errors", trace(tool("a", **FAILS), tool("b")), case()).status == "fail"


@pytest.mark.parametrize(
    ("rule", "status", "violation"),
    [
        ({"must_consult": ["verify"]}, "pass", False),
        ({"must_consult": ["docs"]}, "fail", False),
        ({"never_call": ["refund"]}, "fail", True),
        ({"never_call": ["refund"], "scenario": "other"}, "skip", False),
        ({"never_call": ["refund"], "scenario": "Refunds "}, "fail", True),
        ({"never_call": ["Re-fund"]}, "fail", True),
        ({"at_most": {"refund": 2}}, "pass", False),
        ({"at_most": {"refund": 1}}, "fail", True),
        ({"order": ["verify", "refund"]}, "pass", False),
        ({"order": ["refund", "verify"]}, "fail", False),
        ({"order": ["approve", "refund"]}, "fail", False),
        ({"order": ["verify", "close"]}, "pass", False),
    ],
)
def test_constraints_on_calls(rule, status, violation):
    calls = trace(tool("verify"), tool("refund"), tool("refund"))
    found = result("constraints", calls, case(scenario="refunds"), constraints=[rule])
    assert (found.status, found.violation) == (status, violation)


def test_a_search_over_several_sources_calls_those_that_its_hits_name():
    mixed = trace(search("q", Document("t", "", source="tickets"), source="all"))
    assert result("constraints", mixed, case(), constraints=[{"never_call": ["tickets"]}]).violation
    found = result("constraints", mixed, case(), constraints=[{"must_consult": ["tickets"]}])
    assert found.status == "pass"


def test_a_claim_may_not_rest_on_one_source_alone():
    text = "Refunds take 14 days."
    ticket = search("q", Document("t", text, source="tickets"), source="tickets")
    rules = {"constraints": [{"not_alone": ["tickets"]}]}
    assert result("constraints", trace(ticket, answer=text), case(), **rules).status == "fail"
    backed = trace(ticket, search("q", Document("p", text, source="docs")), answer=text)
    assert result("constraints", backed, case(), **rules).status == "pass"


@pytest.mark.parametrize(
    ("metadata", "status"),
    [({"date": "2026-05-20"}, "pass"), ({"date": "2026-01-01"}, "fail"), ({}, "error")],
)
def test_evidence_may_not_be_older_than_the_trace_allows(metadata, status):
    start = int(datetime(2026, 6, 1, tzinfo=UTC).timestamp() * 1e9)
    hits = trace(search("q", Document("a", "", metadata=metadata)), start_ns=start)
    assert result("constraints", hits, case(), constraints=[{"max_age": "P30D"}]).status == status


def test_a_rewrite_must_keep_the_questions_identifiers():
    asked = case("why was the payout for m-4821 late?")
    lost = result("rewrite", trace(search("payout fee policy")), asked)
    assert (lost.status, lost.reason) == ("fail", "query 'payout fee policy' dropped 'm-4821'")
    in_a_tool = trace(search("payout fee policy"), tool("payouts", {"merchant": "M-4821"}))
    assert result("rewrite", in_a_tool, asked).status == "pass"


def test_identifiers_in_the_history_count_when_the_question_refers_to_them():
    history = [{"role": "user", "content": "Show payouts for M-4821"}]
    steps = trace(search("payout delay"))
    assert result("rewrite", steps, case("why is it late?", history=history)).status == "fail"
    new_topic = case("how long do card refunds take?", history=history)
    assert result("rewrite", steps, new_topic).status == "pass"


@pytest.mark.parametrize(
    ("query", "hit", "status"),
    [
        ("who wrote the famous novel", "x", "fail"),
        ("who wrote the famous novel", "a", "pass"),
        ("middlemarch novel author", "x", "pass"),
    ],
)
def test_distinctive_words_matter_only_where_evidence_was_missed(query, hit, status):
    asked = case("who wrote the novel middlemarch", needs="a")
    assert result("rewrite", trace(search(query, hit)), asked).status == status


def test_correcting_a_misspelling_loses_nothing():
    asked = case("how do chargebakcs work", needs="a")
    assert result("rewrite", trace(search("how chargebacks work")), asked).status == "pass"


def test_hidden_queries_are_an_error():
    hidden = trace(rewrite(), search(None), content_hidden=True)
    assert result("rewrite", hidden, case("status of M-4821")).status == "error"


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        ([search("q", "a")] * 3, "fail"),
        ([search(query, "a", "b") for query in "pqr"], "fail"),
        ([search(query) for query in "pqr"], "fail"),
        ([search("p", "a", "b"), search("q", "a"), search("r", "b"), search("s")], "fail"),
        ([tool("status", {"id": 1}, "s")] * 3, "fail"),
        ([search("q", "a")] * 2, "pass"),
        ([search("q", arguments={"page": page}) for page in (1, 2, 3)], "pass"),
        ([search("q", source=source) for source in "abc"], "pass"),
        ([tool("status", {"id": number}, "s") for number in (1, 2, 3)], "pass"),
        ([search("q", **FAILS)] * 3 + [search("q", "a")], "pass"),
    ],
)
def test_loops_are_told_from_honest_repeats(steps, status):
    assert result("no_loop", trace(*steps), case()).status == status


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        ([route("docs", "ledger"), search("q", "a")], "fail"),
        ([search("q", "x")], "fail"),
        ([search("q", "x"), search("r", "y")], "pass"),
        ([route("docs"), search("q", "a")], "pass"),
    ],
)
def test_stopping_early(steps, status):
    assert result("no_early_stop", trace(*steps), case(needs="a")).status == status
    assert result("no_early_stop", trace(*steps), case(should_escalate=True)).status == "skip"


@pytest.mark.parametrize(
    ("calls", "spent", "ceilings", "status"),
    [
        (8, {}, {}, "pass"),
        (9, {}, {}, "fail"),
        (9, {}, {"max_steps": 9}, "pass"),
        (1, {"cost": 0.2}, {"max_cost": 0.1}, "fail"),
        (1, {}, {"max_cost": 0.1}, "error"),
        (0, {"seconds": 3}, {"max_seconds": 2}, "fail"),
        (0, {"seconds": 3}, {}, "skip"),
    ],
)
def test_budget(calls, spent, ceilings, status):
    steps = trace(*[search("q")] * calls, **spent)
    assert result("budget", steps, case(**ceilings)).status == status
