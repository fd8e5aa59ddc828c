import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whichlayer import Document
from whichlayer_collector import Step, StepKind, Trace, Turn
from whichlayer_collector._store import Label, Store
from whichlayer_evaluators._curation.labelling import LabelTarget
from whichlayer_evaluators._curation.new_cases import CaseConflict, arguments, kept_cases, save_case
from whichlayer_evaluators._curation.suggesting import split_session, suggest
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._settings import Settings

WORDS = st.text(' a1:"[{\n\r\u2028', max_size=4) | st.sampled_from(["NaN", "true", "1e999", "007"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=150)
@given(st.dictionaries(WORDS, VALUES, max_size=3))
def test_arguments_read_back_as_they_are_spelled(given):
    assert repr(arguments.parsed(arguments.spelled(given))) == repr(given)


@pytest.mark.parametrize(
    ("text", "answer", "facts"),
    [
        ("A refund takes 5 business days.", "It takes 5 business days.", ("5 business days",)),
        ("Order 1042 costs $12.50.", "Order 1042 costs $12.50.", ("$12.50",)),
        ("It was sent from Lisbon, by road.", "It was sent from Lisbon, by road.", ("Lisbon",)),
        ("Order 1042 costs $12.50.", "Order 1042 costs $99.", ()),
    ],
)
def test_a_fact_is_suggested_if_the_evidence_has_it_and_the_user_did_not(text, answer, facts):
    documents = Document("cats", "Cats purr."), Document("needed", text)
    search = Step(kind=StepKind.RETRIEVAL, name="search", documents=documents)
    trace = Trace(question="What of order 1042?", answer=answer, steps=(search,))
    found = suggest(trace, Case(question=trace.question), Settings())
    assert found.facts == facts
    assert [each.ids for each in found.evidence] == ([("needed",)] if facts else [])


def test_no_action_is_suggested_where_it_is_unknown_which_tools_write():
    trace = Trace(question="Do it.", answer="Done.", steps=(Step(kind=StepKind.TOOL, name="go"),))
    found = suggest(trace, Case(question="Do it."), Settings())
    assert (found.actions, found.undeclared_tools) == (None, ("go",))


def test_a_session_is_split_where_a_turn_does_not_go_on_from_the_last():
    def turn(minute, question, *earlier):
        history = tuple(Turn("user", text) for text in earlier)
        return Trace(question=question, history=history, start_ns=minute * 60 * 10**9)

    turns = [turn(0, "a"), turn(1, "b"), turn(200, "c"), turn(400, "d", "c"), turn(401, "e")]
    found = split_session([*turns, turn(402, "e")][::-1])
    assert ["".join(each.question for each in turns) for turns in found] == ["ab", "cd", "e", "e"]


def test_of_people_who_save_one_question_at_once_all_but_one_are_asked(store_url):
    start, asked = threading.Barrier(4), []

    def save(number):
        case = Case(question="Fee?", must_include=(f"${number}",), reviewed=True)
        start.wait()
        try:
            save_case(store, LabelTarget(f"{number:032x}"), case, f"person {number}")
        except CaseConflict as conflict:
            asked.append(conflict.rivals[0].case.must_include)

    with Store.open(store_url) as store:
        threads = [threading.Thread(target=save, args=(number,)) for number in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        (kept,) = kept_cases(store)
    assert asked == [kept.case.must_include] * 3


def test_cases_of_the_first_release_open_and_can_be_edited():
    def label(trace, value):
        return Label(trace_id=trace * 32, reviewer="first", kind="golden case", value=value)

    case = {"id": "fee", "question": "Fee?", "reviewed": True}
    with Store.open("sqlite://") as store:
        for each in label("a", case), label("b", None), label("c", case):
            store.labels.put([each])
        first, second = kept_cases(store)
        assert (first.id, second.id) == ("fee", "fee-2")
        new = second.case.model_copy(update={"scenario": "fees"})
        save_case(store, second.target, new, "second", opened=second.version)
        assert [each.case for each in kept_cases(store)] == [first.case, new]
