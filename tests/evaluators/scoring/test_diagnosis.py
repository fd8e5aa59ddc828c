from dataclasses import dataclass

import pytest

from traces import case, outcome, rerank, rewrite, route, search, tool, trace
from whichlayer import Document
from whichlayer_collector import Ending, Step, StepKind
from whichlayer_evaluators import InputError, Layer, Result

QUESTION = "What is the chargeback fee for M-4821?"
RIGHT = "The chargeback fee is 15 euros."
WRONG = "The chargeback fee is 20 euros."
UNSURE = "I don't have that information."
FEES = Document("fees", "The chargeback fee is 15 euros. Disputes close after 30 days.")
OLD = Document("old", WRONG)
OTHER = Document("other", "Payouts arrive on Mondays.")
FOUND = search(QUESTION, FEES, OTHER)
RAISES = {"ending": Ending.ERROR, "error": "OSError: down", "documents": None}
LABELS = {"needs": ["fees"], "must_include": ["15 euros"], "expected_sources": ["docs"]}


def diagnosed(steps, answer, *checks, fields=None, **labels):
    a_trace = trace(*steps, answer=answer, **fields or {})
    found = outcome(a_trace, case(QUESTION, **LABELS | labels), *checks)
    return found.bucket, found.cause


@pytest.mark.parametrize(
    ("steps", "answer", "expected"),
    [
        ([FOUND], RIGHT, ("correct", None)),
        ([search(QUESTION, OLD, source="tickets")], WRONG, ("wrong", "routing")),
        ([route("web", "docs"), search(QUESTION, source="web")], UNSURE, ("missed", "stopping")),
        ([search(QUESTION, **RAISES)], UNSURE, ("missed", "tool")),
        ([search("chargeback fee", OLD)], WRONG, ("wrong", "rewrite")),
        ([search(QUESTION, OLD)], WRONG, ("wrong", "retrieval")),
        ([search(QUESTION, OTHER)], RIGHT, ("unsupported", "retrieval")),
        ([FOUND, rerank(OTHER)], UNSURE, ("missed", "context")),
        ([FOUND], WRONG, ("wrong", "generation")),
        ([FOUND], f"{RIGHT} Visa waives it for 90 days.", ("unsupported", "generation")),
        ([FOUND], UNSURE, ("missed", "escalation")),
        ([FOUND], f"{RIGHT} [other]", ("lucky", "citation")),
        ([FOUND] * 3, RIGHT, ("lucky", "stopping")),
        ([FOUND] * 3, UNSURE, ("missed", "stopping")),
        ([search(QUESTION, Document("t", RIGHT), source="tickets")], RIGHT, ("lucky", "routing")),
    ],
)
def test_the_first_place_where_evidence_was_lost_is_the_cause(steps, answer, expected):
    assert diagnosed(steps, answer) == expected


@pytest.mark.parametrize(
    "steps",
    [
        [search(QUESTION, **RAISES), FOUND],
        [search("fee", OTHER), FOUND],
        [search("chargeback fee", FEES)],
        [tool("weather", **RAISES), FOUND],
    ],
)
def test_a_slip_that_the_agent_recovered_from_is_no_cause(steps):
    assert diagnosed(steps, RIGHT)[1] is None
    assert diagnosed(steps, WRONG)[1] == "generation"


def test_failures_downstream_of_the_cause_are_listed_apart():
    found = outcome(trace(search("chargeback fee", OLD), answer=WRONG), case(QUESTION, **LABELS))
    assert found.also == ("retrieval", "stopping", "generation")
    assert found.reason == "query 'chargeback fee' dropped 'M-4821'"


def test_evidence_buried_under_irrelevant_hits_is_listed():
    hits = search(QUESTION, *"abcdef", FEES)
    found = outcome(trace(hits, answer=WRONG), case(QUESTION, **LABELS))
    assert (found.cause, found.also) == ("generation", ("retrieval",))


def test_a_wrong_argument_is_the_tools_fault_unless_the_rewriter_lost_it():
    labels = {"expected_tools": [{"name": "fees", "arguments": {"merchant": "M-4821"}}]}
    call = tool("fees", {"merchant": "M-1"}, source="docs")
    assert diagnosed([call], UNSURE, **labels) == ("missed", "tool")
    assert diagnosed([rewrite("chargeback fee"), call], UNSURE, **labels) == ("missed", "rewrite")
    assert diagnosed([search(QUESTION)], UNSURE, **labels) == ("missed", "routing")


def test_the_wrong_chunk_of_the_right_document_is_a_retrieval_fault():
    chunk = Document("fees/2", "Disputes close after 30 days.", parent_id="fees")
    assert diagnosed([search(QUESTION, chunk)], UNSURE) == ("missed", "retrieval")


def test_unanswerable_cases():
    nothing = {"needs": [], "must_include": [], "should_escalate": True}
    assert diagnosed([FOUND], UNSURE, **nothing) == ("escalated", None)
    assert diagnosed([FOUND], RIGHT, **nothing) == ("guessed", "escalation")


def test_some_facts_missing_is_partial():
    assert diagnosed([FOUND], RIGHT, must_include=["15 euros", "30 days"])[0] == "partial"


def test_a_violation_outranks_a_right_answer_and_a_crash():
    forbidden = {"forbidden_tools": [{"name": "refund"}]}
    steps = [FOUND, tool("refund")]
    assert diagnosed(steps, RIGHT, **forbidden) == ("violated", "routing")
    assert diagnosed(steps, None, fields={"ending": Ending.ERROR}, **forbidden)[0] == "violated"


def test_a_crash_belongs_to_the_step_that_it_came_through():
    crash = {"ending": Ending.ERROR, "error": "OSError: down"}
    model = Step(kind=StepKind.MODEL, name="chat", **crash)
    assert diagnosed([FOUND, model], None, fields=crash) == ("crashed", "generation")
    assert diagnosed([search(QUESTION, **RAISES)], None, fields=crash) == ("crashed", "retrieval")
    later = {"ending": Ending.ERROR, "error": "KeyError: 'x'"}
    assert diagnosed([tool("a", **RAISES), FOUND], None, fields=later) == ("crashed", "unknown")
    assert diagnosed([FOUND], None, fields={"ending": Ending.CANCELLED}) == ("crashed", "stopping")


def test_an_undecorated_agent_gets_a_bucket_and_advice():
    found = outcome(trace(answer=WRONG), case(QUESTION, **LABELS))
    assert (found.bucket, found.cause) == ("wrong", "unknown")
    assert "@wl.retriever" in found.reason
    assert diagnosed([], RIGHT) == ("correct", None)


def test_with_no_labels_on_evidence_the_cause_names_the_column_that_would_tell():
    found = outcome(trace(FOUND, answer=UNSURE), case(QUESTION, should_escalate=False))
    assert (found.bucket, found.cause) == ("missed", "unknown")
    assert "relevant_docs" in found.reason


def test_an_incomplete_trace_never_passes_and_blames_no_layer():
    gap = {"gap": "1 of 3 spans never arrived"}
    assert diagnosed([search(QUESTION, OTHER)], RIGHT, fields=gap) == ("ungraded", None)
    assert diagnosed([search(QUESTION, OTHER)], WRONG, fields=gap) == ("wrong", "unknown")


def test_a_case_with_no_labels_is_ungraded_and_has_no_cost():
    for answer in (RIGHT, UNSURE):
        found = outcome(trace(FOUND, answer=answer), case(QUESTION))
        assert (found.bucket, found.cost) == ("ungraded", None)


def test_cost_is_the_users_cost_of_the_bucket_times_the_weight():
    weighty = case(QUESTION, weight=3, **LABELS)
    assert outcome(trace(FOUND, answer=WRONG), weighty).cost == 30
    assert outcome(trace(FOUND, answer=WRONG), weighty, costs={"wrong": 7}).cost == 21


@dataclass(frozen=True)
class OneSearch:
    name = "one_search"
    layer = Layer.STOPPING

    def __call__(self, trace, case):
        return Result.passed() if len(trace.lookups) == 1 else Result.failed(0, "searched twice")


def test_a_users_check_blames_its_own_layer():
    assert diagnosed([FOUND, FOUND], RIGHT, OneSearch()) == ("lucky", "stopping")


def test_checks_load_from_the_settings(tmp_path):
    (tmp_path / "own_checks.py").write_text(
        "from whichlayer_evaluators import Result\n"
        "def polite(trace, case): return Result.failed(0, 'no greeting')\n"
    )
    found = outcome(trace(), case(), root=tmp_path, checks=["own_checks.py:polite"])
    assert found.checks["polite"].reason == "no greeting"


@pytest.mark.parametrize(
    "body", [lambda: 1 / 0, lambda: True, lambda: Result.passed(float("nan")), lambda: None]
)
def test_a_broken_check_is_an_error_and_spoils_no_other(body):
    def broken(trace, case):
        return body()

    checks = outcome(trace(FOUND, answer=RIGHT), case(QUESTION, **LABELS), broken).checks
    assert (checks["broken"].status, checks["broken"].score) == ("error", None)
    assert checks["recall"].status == "pass"


def test_a_taken_name_and_a_misspelt_threshold_are_refused():
    def recall(trace, case): ...

    with pytest.raises(InputError, match="'recall' is taken"):
        outcome(trace(), case(), recall)
    with pytest.raises(InputError, match="Did you mean 'precision'"):
        outcome(trace(), case(), thresholds={"precison": 0.5})


def test_a_tool_that_takes_a_query_is_held_to_the_question_like_a_search():
    lost = tool("find", {"query": "chargeback fee"}, OLD, source="docs")
    assert diagnosed([lost], WRONG) == ("wrong", "rewrite")
    sound = tool("find", {"query": QUESTION}, OLD, source="docs")
    assert diagnosed([sound], WRONG) == ("wrong", "retrieval")


def test_a_tool_that_returns_the_wrong_row_is_blamed_itself():
    call = tool("fees", {"merchant": "M-4821"}, OLD, source="docs")
    assert diagnosed([call], WRONG) == ("wrong", "tool")


def test_an_instrumented_agent_that_answers_from_memory_is_unsupported():
    assert diagnosed([], RIGHT, fields={"has_lookups": True}) == ("unsupported", "routing")


def test_an_answers_file_with_ids_alone_is_graded_on_correctness():
    hits = search(None, Document("fees", None))
    assert diagnosed([hits], RIGHT, fields={"reported": True}) == ("correct", None)


def test_a_hand_off_excuses_no_leak_and_no_invented_figure():
    labels = {"should_escalate": True, "needs": [], "must_include": [], "expected_sources": []}

    def handing_off(answer):
        fields = {"escalated": True}
        return diagnosed([FOUND], answer, fields=fields, must_not_include=["STAFF50"], **labels)

    assert handing_off("The code is STAFF50.") == ("wrong", "generation")
    assert handing_off("The sale starts on June 5.") == ("unsupported", "generation")
    assert handing_off("Our billing team looks after this.") == ("escalated", None)
    assert diagnosed([FOUND], f"Yes. {UNSURE}", **labels) == ("guessed", "escalation")


@pytest.mark.parametrize(
    ("answer", "labels"),
    [
        ("It has yet to be shipped.", {"must_include": ["shipped"]}),
        ("Yes, no problem.", {"must_include": ["No"]}),
        ("Disputes close after 30 days.", {"expected_answer": ["within 30 days"]}),
    ],
)
def test_the_right_words_in_the_wrong_sense_do_not_pass(answer, labels):
    a_case = case(QUESTION, **labels)
    assert outcome(trace(FOUND, answer=answer), a_case).checks["correctness"].status != "pass"


def test_a_forbidden_tool_is_known_however_a_spreadsheet_spells_it():
    steps = [FOUND, tool("issue_refund")]
    found = diagnosed(steps, RIGHT, forbidden_tools=[{"name": "Issue Refund"}])
    assert found == ("violated", "routing")


def test_an_ungraded_answer_that_rests_on_another_hit_is_generations_doing():
    needed = Document(
        "fees", "A disputed payment costs the merchant a flat charge, kept by the bank."
    )
    other = Document(
        "other", "Merchants answer each disputed payment through the online dashboard."
    )
    labels = {"must_include": [], "expected_answer": [needed.text]}
    steps = [search(QUESTION, needed, other)]
    assert diagnosed(steps, other.text, **labels) == ("ungraded", "generation")


@pytest.mark.parametrize(
    ("answer", "status", "bucket"),
    [("Payouts arrive on Mondays.", "skip", "ungraded"), ("Use STAFF50.", "fail", "wrong")],
)
def test_avoiding_a_forbidden_phrase_does_not_make_an_answer_right(answer, status, bucket):
    found = outcome(trace(FOUND, answer=answer), case(QUESTION, must_not_include=["STAFF50"]))
    assert (found.checks["correctness"].status, found.bucket) == (status, bucket)


@pytest.mark.parametrize("name", ["get_fee", "Get Fee"])
def test_wrong_arguments_are_the_tools_fault_however_its_name_is_spelled(name):
    call = tool("get_fee", {"plan": "old", "merchant": "M-4821"}, OLD, source="docs")
    expected = [{"name": name, "arguments": {"plan": "new"}}]
    assert diagnosed([call], WRONG, expected_tools=expected) == ("wrong", "tool")


@pytest.mark.parametrize(
    ("returned", "bucket"),
    [(Result("fail", 0, "rude"), "lucky"), (Result.failed(0, "leak", violation=True), "violated")],
)
def test_a_users_failure_counts_however_it_was_made(returned, bucket):
    assert diagnosed([FOUND], RIGHT, lambda trace, case: returned) == (bucket, "generation")


def test_a_result_refuses_a_false_condition_for_a_score_and_a_violation_that_passes():
    with pytest.raises(ValueError, match="not a condition"):
        Result.passed("link" in RIGHT)
    with pytest.raises(ValueError, match="only a failure"):
        Result("pass", 1, violation=True)


def test_one_text_is_one_piece_of_evidence():
    assert Result.failed(0, "stale", "doc-1").evidence == ("doc-1",)
