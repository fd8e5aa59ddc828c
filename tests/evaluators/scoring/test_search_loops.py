"""Reranked tool rows, follow-up questions and repeated calls."""

import pytest

from traces import case, outcome, rerank, result, search, tool, trace
from whichlayer import Document

SMALL = Document("small", "A small locker costs $4.")
LARGE = Document("large", "A large locker costs $9.")
HOURS = Document("hours", "Lockers open at six.")
ROWS = tool("lockers", {"query": "large locker cost"}, SMALL, LARGE)
UNSURE = "I don't have that information."


@pytest.mark.parametrize(
    ("steps", "given"),
    [
        ([ROWS, rerank(SMALL)], ["small"]),
        ([ROWS, rerank()], []),
        ([tool("lockers", {}, SMALL), tool("lockers", {}, LARGE), rerank(SMALL)], ["small"]),
        ([ROWS, search("q", HOURS), rerank(HOURS, SMALL)], ["hours", "small"]),
        ([tool("clock", {}, HOURS), ROWS, rerank(SMALL)], ["hours", "small"]),
        ([ROWS, search("q", HOURS), rerank(HOURS)], ["small", "large", "hours"]),
        ([ROWS, search("q", SMALL), rerank(SMALL)], ["small", "large", "small"]),
        ([ROWS, search("q"), rerank()], ["small", "large"]),
        ([ROWS, rerank(SMALL), tool("lockers", {}, LARGE)], ["small", "large"]),
    ],
)
def test_a_reranker_replaces_only_the_tool_rows_that_it_was_given(steps, given):
    assert [document.id for document in trace(*steps).context] == given


def test_rows_with_no_ids_are_known_to_the_reranker_by_their_text():
    rows = tool("lockers", {}, Document(None, f'["{SMALL.text}","{LARGE.text}"]'))
    kept = Document(None, SMALL.text)
    assert trace(rows, rerank(kept)).context == (kept,)


def test_a_needed_row_that_the_reranker_cut_is_a_fault_of_context():
    asked = case("What does a large locker cost?", needs=["large"], must_include=["$9"])
    found = outcome(trace(ROWS, rerank(SMALL), answer=SMALL.text), asked)
    assert (found.cause, found.reason) == ("context", "'large' came back, and was cut by 'rerank'")


@pytest.mark.parametrize(
    ("question", "query", "cause"),
    [
        ("How heavy is it?", "How heavy is it?", "rewrite"),
        ("When do they ship?", "shipping time", "rewrite"),
        ("How heavy is it?", "theodolite how heavy", "retrieval"),
        ("Is it possible to pay later?", "Is it possible to pay later?", "retrieval"),
        ("Opening hours?", "Opening hours?", "retrieval"),
    ],
)
@pytest.mark.parametrize("opening", ["Do you stock a theodolite?", "What do you sell?"])
def test_a_follow_up_must_be_searched_with_its_subject(opening, question, query, cause):
    history = [
        {"role": "user", "content": opening},
        {"role": "assistant", "content": "We stock one theodolite."},
    ]
    asked = case(question, history=history, needs=["d81"], must_include=["4 kg"])
    found = outcome(trace(search(query), answer=UNSURE), asked)
    assert found.cause == cause
    assert ("dropped 'theodolite'" in found.reason) == (cause == "rewrite")


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, "fail"),
        (
            {"all": [{"a": 1, "b": {"c": 2, "d": 3}}]},
            {"all": [{"b": {"d": 3, "c": 2}, "a": 1}]},
            "fail",
        ),
        ('{"a": 1, "b": 2}', '{"b":2,"a":1}', "fail"),
        ({"a": 1, "b": 2}, {"a": 2, "b": 1}, "pass"),
        ([1, 2], [2, 1], "pass"),
    ],
)
def test_the_order_of_keys_makes_no_call_new(first, second, status):
    calls = (tool("seats", {"filter": value}, "free") for value in (first, second, first))
    assert result("no_loop", trace(*calls), case()).status == status
