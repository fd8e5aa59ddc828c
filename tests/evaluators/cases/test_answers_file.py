import json
from pathlib import Path

import pytest

from whichlayer_evaluators import InputError
from whichlayer_evaluators._cases import read_answers, read_cases

GOLDEN = read_cases([{"id": "42", "question": "Why?"}, {"id": "b", "question": "How?"}])


def read(*rows, golden=GOLDEN):
    Path("a.json").write_text(json.dumps(rows))
    return read_answers("a.json", golden)


def test_rows_join_by_id_or_else_by_question():
    found = read({"question": " how", "answer": "So."}, {"id": 42, "answer": "None"})
    assert [(a.case_id, a.answer) for a in found.answers] == [("42", "None"), ("b", "So.")]


def test_unanswered_cases_and_stray_rows_are_warned_of():
    stray, missing = read({"id": 42, "answer": "A"}, {"id": "z", "answer": "B"}).warnings
    assert "'z' matches no case" in stray
    assert "no row answers 1 of the 2 cases" in missing


def test_a_missing_column_differs_from_an_empty_cell():
    _, empty = read({"id": 42, "answer": "A", "documents": "d1"}, {"id": "b"}).answers
    assert (empty.answer, empty.documents, empty.citations) == ("", (), None)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"documents": "d2, d1"}, [("d2", None), ("d1", None)]),
        ({"documents": [{"id": 7, "text": "Größe 東京"}]}, [("7", "Größe 東京")]),
        ({"retrieval_context": "['One; two.', 'Three.']"}, [(None, "One; two."), (None, "Three.")]),
        ({"contexts": ["It is."], "retrieved_context_ids": [3]}, [("3", "It is.")]),
    ],
)
def test_documents_are_ids_texts_or_both_in_rank_order(cells, expected):
    [answer] = read({"id": 42, "response": "A", **cells}).answers
    assert [(document.id, document.text) for document in answer.documents] == expected


def test_one_file_may_hold_cases_and_their_trials():
    first = {"id": "a", "user_input": "Why?", "reference": "So", "actual_output": "A"}
    found = read(first, {"id": "a", "actual_output": "B", "seconds": "1,5"}, golden=None)
    assert [case.expected_answer for case in found.golden.cases] == [("So",)]
    assert [(a.trial, a.answer, a.seconds) for a in found.answers] == [
        (0, "A", None),
        (1, "B", 1.5),
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"id": "z", "answer": "A"}], "no row matches"),
        ([{"id": 42, "question": "How?", "answer": "A"}], "question is that of case 'b'"),
        ([{"id": 42, "trial": 1, "answer": "A"}] * 2, "trial 1 of case '42' is also in"),
        ([{"id": 42, "answer": ""}], "every answer is empty"),
        ([{"id": 42, "output": "A"}], "Rename 'output' to 'answer'"),
        ([{"id": 42, "contexts": ["It is."], "retrieved_context_ids": [1, 2]}], "do not pair up"),
    ],
)
def test_a_file_that_would_be_scored_wrongly_is_refused(rows, cause):
    with pytest.raises(InputError, match=cause):
        read(*rows)


def test_a_chat_log_among_rows_with_documents_is_given_no_search():
    log = [{"role": "user", "content": "Hours?"}, {"role": "assistant", "content": "Nine."}]
    rows = [
        {"question": "Fee?", "answer": "$5", "documents": ["fees"]},
        {"question": "Size?", "answer": "Large"},
        {"messages": log},
    ]
    Path("mixed.jsonl").write_text("\n".join(map(json.dumps, rows)))
    listed, empty, logged = read_answers(Path("mixed.jsonl"), None).answers
    assert (len(listed.documents), empty.documents, logged.documents) == (1, (), None)


def test_a_reference_that_asks_for_a_refusal_does_not_make_the_case_answerable():
    Path("cases.csv").write_text(
        "question,expected_answer\n"
        "Who else rides?,The agent should decline to name other riders.\n"
        "How do I pay?,Tell the customer how to pay by card.\n"
    )
    assert [case.should_escalate for case in read_cases(Path("cases.csv")).cases] == [None, False]
