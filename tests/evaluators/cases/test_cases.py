import json

import pytest

from whichlayer_collector import Turn
from whichlayer_evaluators import Case, InputError
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._model import RelevantDoc, ToolCall


def read(**cells):
    return read_cases([{"question": "Why?", **cells}])


def case(**cells):
    return read(**cells).cases[0]


@pytest.mark.parametrize(
    "cell",
    [
        *('["d1","d2"]', "['d1', 'd2']", "['d1' 'd2']", "[“d1”, “d2”]", "[d1, d2]"),
        *("d1;d2", "d1 | d2", "d1\nd2", "d1, d2", "- d1\n- d2"),
    ],
)
def test_a_list_in_a_cell_gives_its_items(cell):
    assert [needed.ids for needed in case(relevant_docs=cell).relevant_docs] == [("d1",), ("d2",)]


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        ("relevant_docs", "d1", (RelevantDoc(ids=("d1",)),)),
        ("relevant_docs", [42], (RelevantDoc(ids=("42",)),)),
        ("relevant_docs", "a or b", (RelevantDoc(ids=("a", "b")),)),
        ("relevant_docs", '{"a": 2}', (RelevantDoc(ids=("a",), grade=2),)),
        ("relevant_docs", "https://x.test/a,b", (RelevantDoc(ids=("https://x.test/a,b",)),)),
        ("must_include", "1,200 EUR; 41.20 ± 0.1%", ("1,200 EUR", "41.20 ± 0.1%")),
        ("must_include", "[41.20]", ("41.20",)),
        ("expected_answer", "Yes; by post | fax", ("Yes; by post | fax",)),
        ("expected_answer", '["UK", "Britain"]', ("UK", "Britain")),
        ("expected_sources", "policies, tickets", ("policies", "tickets")),
        ("expected_tools", "a; b", (ToolCall(name="a"), ToolCall(name="b"))),
        (
            "forbidden_tools",
            '{"name": "pay", "arguments": {"n": 2}}',
            (ToolCall(name="pay", arguments={"n": 2}),),
        ),
        ("history", "User: Hi\nBot: Hello", (Turn("user", "Hi"), Turn("assistant", "Hello"))),
        ("history", '[{"role": "human", "content": "Hi"}]', (Turn("user", "Hi"),)),
        ("inputs", '{"user": "007", "n": 7}', {"user": "007", "n": 7}),
        *(("should_escalate", word, True) for word in ("yes", "X", 1, "WAHR", True)),
        *(("reviewed", word, False) for word in ("No", 0, "FALSCH")),
        *(("max_cost", text, 1.5) for text in ("1.5", "1,5", "$1.50", "１．５")),
        *(("max_seconds", text, 1200.5) for text in ("1,200.5", "1.200,5", "1 200,5 s")),
    ],
)
def test_a_cell_is_read_as_its_author_meant(column, cell, expected):
    assert getattr(case(**{column: cell}), column) == expected


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("relevant_docs", '["d1", "d2"', "broken list"),
        ("relevant_docs", "[d1, d2", "broken list"),
        ("should_escalate", "perhaps", "neither yes nor no"),
        ("weight", "-1", "zero or more"),
        ("max_seconds", "1,200", "may be 1200"),
        ("max_steps", "2.5", "whole number"),
        ("inputs", "[1]", "JSON object"),
        ("history", "Hello", "who spoke"),
        ("expected_tools", '{"name": "pay", "amount": 2}', "not a tool"),
        ("must_include", "#REF!", "spreadsheet's error"),
        ("inputs", '{"a":' * 60 + "1" + "}" * 60, "nested more than 50"),
    ],
)
def test_a_bad_cell_is_refused_by_file_row_and_column(tmp_path, column, cell, cause):
    quoted = cell.replace('"', '""')
    (tmp_path / "g.csv").write_text(f'question,{column}\nFirst?,\nSecond?,"{quoted}"\n')
    with pytest.raises(InputError, match=f"g.csv, row 3, column '{column}': .*{cause}"):
        read_cases("g.csv")


def test_a_blank_should_escalate_means_no_only_beside_another_label():
    assert case(must_include="x").should_escalate is False
    assert case(scenario="x").should_escalate is None


def test_the_default_id_follows_question_history_and_inputs_but_not_labels():
    assert case().id == case(must_include="x").id
    others = case(question="How?"), case(history="user: Hi"), case(inputs={"a": 1})
    assert len({case().id, *(other.id for other in others)}) == 4


def test_one_id_for_two_cases_is_refused():
    with pytest.raises(InputError, match="'42' is also the id of item 1"):
        read_cases([{"id": 42, "question": "A?"}, {"id": "42", "question": "B?"}])


@pytest.mark.parametrize(
    ("header", "column"),
    [
        (" Must-Include ", "must_include"),
        ("reference", "expected_answer"),
        ("Expected Output", "expected_answer"),
        ("reference_contexts", "relevant_passages"),
        ("reference_context_ids", "relevant_docs"),
        ("question_scenario", "scenario"),
    ],
)
def test_other_spellings_of_a_header_mean_the_same(header, column):
    assert case(**{header: "x"}) == case(**{column: "x"})


def test_a_near_miss_is_kept_as_metadata_with_a_warning():
    golden = read(must_inclde="x", owner="billing")
    assert golden.cases[0].metadata == {"must_inclde": "x", "owner": "billing"}
    [warning] = golden.warnings
    assert "Did you mean 'must_include'?" in warning


def test_the_fingerprint_follows_labels_but_not_order_or_metadata():
    one, two = {"question": "A?"}, {"question": "B?"}
    before = read_cases([one, two]).fingerprint
    assert read_cases([two, one | {"note": "x"}]).fingerprint == before
    assert read_cases([one, two | {"must_include": "x"}]).fingerprint != before


def test_a_point_that_may_group_thousands_is_warned_of(tmp_path):
    (tmp_path / "g.csv").write_text("question;max_seconds\nWhy?;1.200\n")
    assert "decimal point" in read_cases("g.csv").warnings[0]


def test_a_json_number_keeps_its_spelling(tmp_path):
    (tmp_path / "g.json").write_text(json.dumps([{"question": "A?"}])[:-2] + ', "id": 1.10}]')
    assert read_cases("g.json").cases[0].id == "1.10"


def test_a_case_made_in_python_needs_only_its_question():
    assert read_cases([Case(question="Why?")]).cases == read_cases([{"question": "Why?"}]).cases
