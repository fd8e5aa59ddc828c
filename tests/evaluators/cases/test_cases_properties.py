import csv
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whichlayer_collector import Turn
from whichlayer_evaluators import InputError
from whichlayer_evaluators._cases import read_answers, read_cases, write_cases
from whichlayer_evaluators._model import Case, RelevantDoc, ToolCall

PIECES = [*"ab1 ,;|\t\n\"'[]{}:=-#\\.ß東", " or ", "None", "0042", "n/a", "1.10", "```", "#N/A"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).map(str.strip)
texts = texts.filter(lambda text: text not in ("", "#N/A"))
lists = st.lists(texts, max_size=3, unique=True).map(tuple)
objects = st.dictionaries(texts, texts | st.integers() | st.booleans(), max_size=2)
needed = st.builds(RelevantDoc, ids=lists.filter(bool), grade=st.sampled_from([0, 1, 2.5]))
cases = st.builds(
    Case,
    id=texts,
    question=texts,
    history=st.lists(st.builds(Turn, st.just("user"), texts), max_size=2).map(tuple),
    inputs=objects,
    expected_answer=lists,
    must_include=lists,
    relevant_docs=st.lists(needed, max_size=2, unique_by=lambda d: frozenset(d.ids)).map(tuple),
    relevant_passages=lists,
    expected_sources=lists,
    expected_tools=st.lists(st.builds(ToolCall, name=texts, arguments=objects), max_size=2),
    should_escalate=st.none() | st.booleans(),
    weight=st.sampled_from([0, 1, 1.234, 1e-7, 1200]),
    metadata=objects,
)


@given(cases)
def test_any_case_survives_saving_in_every_format(case):
    with tempfile.TemporaryDirectory() as folder:
        for suffix in "csv", "tsv", "json", "jsonl", "yaml":
            write_cases([case], path := Path(folder, f"g.{suffix}"))
            assert read_cases(path).cases == (case,), suffix


@given(st.lists(texts.map("Q{}".format), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_is_read_back(questions, separator):
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "g.csv")).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=separator).writerows(
                [("id", "question"), *enumerate(questions)]
            )
        assert [case.question for case in read_cases(path).cases] == questions


@given(lists, st.sampled_from([json.dumps, repr]))
def test_a_json_or_python_list_is_never_split_further(items, spell):
    [case] = read_cases([{"question": "Why?", "must_include": spell(list(items))}]).cases
    assert case.must_include == items


@pytest.mark.parametrize("column", [*Case.model_fields, "trial", "documents", "citations", "cost"])
@settings(max_examples=25)
@given(cell=texts | st.lists(texts | objects | st.none(), max_size=2) | objects)
def test_any_cell_is_read_or_refused_by_name(column, cell):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.jsonl")
        path.write_text(json.dumps([{"question": "Why?", "answer": "So.", column: cell}]))
        try:
            outcome = len(read_answers(path, None).answers)
        except InputError as error:
            outcome = str(error)
        assert outcome == 1 or f"column '{column}'" in outcome
