"""Causes for searches of several hops, and for the leads that hits give."""

import pytest

from traces import case, outcome, rerank, rewrite, search, tool, trace
from whichlayer import Document
from whichlayer_collector import Ending, Step, StepKind
from whichlayer_evaluators._scoring.diagnosis import Findings
from whichlayer_evaluators._scoring.diagnosis.evidence import where_lost
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._settings import Settings

QUESTION = "In which town is the foundry that cast the bronze clapper of the Tarn Bell?"
BELL = Document("Tarn Bell", "The Tarn Bell hangs in Osk. It was cast by Velder Works in 1871.")
MUTE = Document("Tarn Bell", "The Tarn Bell hangs in Osk, and is rung at noon.")
WORKS = Document("Velder Works (foundry)", "Velder Works is a foundry in the town of Brimsey.")
OSK = Document("Osk", "Osk is a market town with a ferry.")
GUIDE = Document("Bell guide", "The foundry that cast the Tarn Bell stands in Brimsey.")
LABELS = {"needs": [BELL.id, WORKS.id], "expected_answer": ["Brimsey"]}
FIRST = search("Tarn Bell", BELL)
UNSURE = "I don't have that information."


def scored(*steps, answer="Osk", question=QUESTION, fields=None, **labels):
    return outcome(trace(*steps, answer=answer, **fields or {}), case(question, **LABELS | labels))


def as_tool(step):
    return tool("find", {"query": step.query}, *step.documents)


def as_search_tool(step):
    return tool("wiki_search", {"entity": step.query}, *step.documents)


@pytest.mark.parametrize("traced", [lambda step: step, as_tool, as_search_tool])
@pytest.mark.parametrize(
    "ending",
    [
        {"answer": "Osk"},
        {"answer": UNSURE},
        {"answer": ""},
        {"answer": None, "fields": {"content_hidden": True}},
        {"answer": None, "fields": {"ending": Ending.ERROR, "error": "MaxTurnsExceeded: 6"}},
    ],
)
@pytest.mark.parametrize(
    ("steps", "cause", "said"),
    [
        ([FIRST], "stopping", "the hit 'Tarn Bell' named 'Velder Works', and the agent stopped"),
        ([FIRST, search("Osk", OSK)], "rewrite", "'Velder Works', and it searched for 'Osk'"),
        ([FIRST, search("Velder Works")], "retrieval", "query 'Velder Works' returned nothing"),
        ([search("Tarn Bell")], "retrieval", "'Tarn Bell' asked for 'Tarn Bell' and returned"),
        ([search("Tarn Bell", MUTE)], "stopping", "never about 'clapper'"),
        ([search("Tarn Bell", MUTE), search("Osk ferry")], "rewrite", "never about 'clapper'"),
        (
            [search("Tarn Bell", MUTE), search("Acme Iron")],
            "rewrite",
            "'Acme Iron' has a name",
        ),
        ([search("Tarn Bell", MUTE), search("bronze clapper foundry")], "retrieval", "nothing"),
        ([search(QUESTION, MUTE)], "retrieval", "returned 'Tarn Bell'"),
    ],
)
def test_the_retriever_is_blamed_only_for_what_it_was_asked(steps, cause, said, ending, traced):
    found = scored(*map(traced, steps), **ending)
    assert found.cause == cause
    assert said in found.reason
    assert found.checks["rewrite"].status == "pass"


def test_a_call_that_is_no_search_changes_no_blame():
    assert scored(tool("clock"), FIRST, tool("finish", {"answer": "Osk"})).cause == "stopping"


def test_a_word_looked_up_within_a_page_follows_no_lead():
    found = scored(FIRST, tool("find_in_page", {"word": "Velder Works"}, BELL))
    assert (found.cause, "named 'Velder Works'" in found.reason) == ("stopping", True)


def test_a_search_that_raised_is_the_tools_fault_though_a_later_one_ran():
    raised = search("Velder Works", ending=Ending.ERROR, error="OSError: down", documents=None)
    assert scored(FIRST, raised, search("Osk", OSK)).cause == "tool"


@pytest.mark.parametrize(
    ("later", "cause", "said"),
    [
        ([], "stopping", "named 'RMA-88'"),
        (["RMA-11"], "tool", "called 'record' for 'RMA-11' instead"),
        (["RMA-88"], "tool", "from 'record'"),
    ],
)
def test_a_row_that_points_at_another_is_a_lead_for_a_tool(later, cause, said):
    first = tool("record", {"id": "o1"}, Document("o1", "Returned under RMA-88."))
    calls = (tool("record", {"id": id}) for id in later)
    found = scored(first, *calls, question="Where did my parcel go?", needs=["o1", "RMA-88"])
    assert (found.cause, said in found.reason) == (cause, True)


def test_a_crash_of_another_kind_is_not_put_down_to_the_searches():
    crash = {"ending": Ending.ERROR, "error": "KeyError: 'x'"}
    assert scored(FIRST, answer=None, fields=crash).cause == "unknown"


def test_running_out_of_steps_with_all_the_evidence_is_a_fault_of_stopping():
    crash = {"ending": Ending.ERROR, "error": "RuntimeError: ran out of steps"}
    steps = FIRST, search("Velder Works", WORKS)
    assert scored(*steps, answer=None, fields=crash).cause == "stopping"


def test_a_query_that_found_a_namesake_did_not_ask_for_the_needed_page():
    novel = Document("Velder Works", "Velder Works is a novel.")
    found = scored(FIRST, search("Velder Works history"), search("Velder Works", novel))
    assert found.cause == "rewrite"
    assert "no query asked for 'Velder Works (foundry)' itself" in found.reason


def test_a_page_that_may_have_come_under_another_id_blames_no_layer():
    same = Document("Velder Works (bell foundry)", "Velder Works casts bells.")
    found = scored(FIRST, search(same.id, same))
    assert found.cause == "unknown"
    assert "add its id to that label" in found.reason


def test_a_lead_that_was_cut_before_the_model_is_no_lead():
    steps = search(QUESTION, BELL, OSK), rerank(OSK)
    assert scored(*steps, needs=[WORKS.id]).cause == "retrieval"
    assert scored(steps[0], needs=[WORKS.id]).cause == "stopping"


@pytest.mark.parametrize(
    ("label", "text", "cause"),
    [
        ("KB-2210", "For older models see KB-2210.", "stopping"),
        ("help/battery-recall.md", "Read the battery recall first.", "stopping"),
        ("https://example.com/help/battery-recall", "Read the Battery Recall.", "stopping"),
        ("battery", "The battery is sold apart.", "retrieval"),
        ("12", "It ships in 12 days.", "retrieval"),
        ("9f3c1a77", "Read the battery recall first.", "retrieval"),
    ],
)
def test_an_id_is_a_lead_only_where_a_hit_names_the_document_by_it(label, text, cause):
    question = "Why does my scooter smoke?"
    step = search(question, Document("faq", text))
    assert scored(step, question=question, needs=[label]).cause == cause


def test_a_relevant_passage_goes_by_the_name_that_opens_it():
    found = scored(FIRST, needs=[], relevant_passages=[BELL.text, WORKS.text])
    assert (found.cause, "named 'Velder Works'" in found.reason) == ("stopping", True)


@pytest.mark.parametrize(
    ("later", "cause"), [([], "stopping"), ([search("velder works location")], "retrieval")]
)
def test_hops_are_known_under_ids_that_say_nothing(later, cause):
    bell = Document("d17", BELL.text, metadata={"title": "Tarn Bell"})
    found = scored(search("who made the Tarn Bell", bell), *later, needs=["d17", "d42"])
    assert (found.cause, found.checks["rewrite"].status) == (cause, "pass")


def test_a_rewriters_only_query_is_held_to_the_whole_question():
    assert scored(rewrite("Tarn Bell"), search("Tarn Bell", MUTE)).cause == "rewrite"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Osk", ("wrong", "generation")),
        (UNSURE, ("missed", "escalation")),
        ("Brimsey", ("lucky", None)),
    ],
)
def test_a_missing_page_is_no_cause_where_another_hit_held_the_answer(answer, expected):
    found = scored(search("bell", GUIDE), answer=answer)
    assert (found.bucket, found.cause) == expected
    assert {found.checks[name].status for name in ("rewrite", "no_early_stop")} == {"pass"}
    assert found.cause is None or "'Brimsey' stood in the hit 'Bell guide'" in found.reason


def test_an_answer_in_another_hit_must_reach_the_model():
    steps = search(QUESTION, GUIDE, OSK)
    model = Step(kind=StepKind.MODEL, name="chat", prompt=OSK.text)
    assert scored(steps, rerank(OSK)).cause == "context"
    assert scored(steps, model).cause == "context"


def test_the_same_figure_on_another_subject_is_not_the_answer():
    labels = {"question": "What is the late fee?", "needs": ["a7"], "expected_answer": ["$9"]}
    found = scored(search("late fee", Document("b", "Gift wrap costs $9.")), answer="$4", **labels)
    assert found.cause == "retrieval"


def test_a_fact_found_without_the_id_may_be_another_accounts():
    other = Document("b", "The limit of account A-1002 is 500 euros.")
    labels = {"needs": ["a7"], "expected_answer": ["500 euros"]}
    question = "What is the limit of A-7731?"
    found = scored(search("account limit", other), answer=UNSURE, question=question, **labels)
    assert found.cause == "rewrite"


@pytest.mark.parametrize(
    ("question", "reference", "answer"),
    [
        ("Which is older, Tarn Bell or Mirror Gong?", "Tarn Bell", "Mirror Gong"),
        ("Is the Tarn Bell older than the Mirror Gong?", "no", "yes"),
    ],
)
def test_a_choice_or_a_verdict_needs_a_page_on_each_side(question, reference, answer):
    bell = search("Tarn Bell", Document("Tarn Bell", "The Tarn Bell is of 1871, no later."))
    gong = Document("gongs", "The Mirror Gong is of 1902.")
    labels = {"needs": ["Tarn Bell", "Mirror Gong"], "expected_answer": [reference]}

    def cause(*later):
        return scored(bell, *later, question=question, answer=answer, **labels).cause

    assert cause() == "stopping"
    assert cause(search("Mirror Gong")) == "retrieval"
    assert cause(search("Mirror Gong", gong)) == "generation"


def test_a_sound_run_of_hops_need_not_repeat_an_id_of_the_question():
    question = "In which town is the foundry that cast the Tarn Bell, listed as HB-204?"
    found = scored(FIRST, search("Velder Works", WORKS), question=question, answer="Brimsey")
    assert (found.bucket, found.cause) == ("correct", None)


@pytest.mark.parametrize(
    ("steps", "place"),
    [
        ([search("Osk", OSK), FIRST, search("Velder Works")], 2),
        ([search("Osk", OSK), FIRST, search("Osk ferry")], 1),
        ([rewrite("town"), search("town", OSK)], 0),
        ([FIRST, rerank(BELL), search("Velder Works", WORKS), rerank(), rerank(BELL)], 3),
    ],
)
def test_a_blame_has_the_step_that_shows_the_fault(steps, place):
    a_trace, a_case, scorer = trace(*steps), case(QUESTION, **LABELS), Scorer(Settings())
    found = Findings(a_trace, a_case, scorer.score(a_trace, a_case).checks, scorer.layers)
    assert where_lost(found, right=False).step is a_trace.steps[place]
