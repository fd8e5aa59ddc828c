import pytest

from judging import blocks, diagnosed, graded, judged, ranked, verdict, verdicts
from traces import case, rerank, search, trace
from whichlayer import Document
from whichlayer_evaluators import Layer, Status

FEES = Document("fees", "The chargeback fee is 150 euros.")
PAYOUTS = Document("payouts", "Payouts arrive within\ntwo working days.")
FOUND = search("fee", FEES, PAYOUTS)
PLAIN = trace(FOUND, answer="The chargeback fee is 150 euros. Payouts arrive within two days.")
CITED = trace(FOUND, answer="The fee is 150 euros [fees]. Payouts take two days [fees].")
FEE, DAYS = ("d1", "fee is 150 euros"), ("d2", "Within two working days")
BOTH = "faithfulness citations"


def test_faithfulness_and_citations_share_one_call_and_are_matched_by_id():
    reply = verdicts(verdict("c4"), verdict("c2", DAYS), verdict("c3", FEE), verdict("c1", FEE))
    faithfulness, citations, (request,) = judged(BOTH, CITED, case(), reply)
    assert (faithfulness.status, faithfulness.score) == (Status.PASS, 1)
    assert [v.document_id for v in faithfulness.verdicts] == ["fees", "payouts"]
    assert (citations.status, citations.score) == (Status.FAIL, 0.5)
    assert "Why c4." in citations.reason
    assert "For c4 use only: d1." in request["messages"][1]["content"]


def test_the_score_is_the_share_of_supported_claims():
    reply = {**verdicts(verdict("c1", FEE), verdict("c2")), "score": 1}
    found, _ = judged("faithfulness", PLAIN, case(), reply)
    assert (found.status, found.score, found.decided_by) == (Status.FAIL, 0.5, "judge judge-a")


@pytest.mark.parametrize(
    "second",
    [
        [],
        [verdict("c1", FEE)],
        [verdict("c3", DAYS)],
        [verdict("c2", DAYS), verdict("c3", DAYS)],
        [verdict("c2", DAYS, verdict="mostly")],
        [verdict("c2", verdict="supported")],
        [verdict("c2", ("d2", "within one day"))],
        [verdict("c2", ("d1", DAYS[1]))],
        [verdict("c2", ("d9", DAYS[1]))],
        [verdict("c2", ("d2", "..."))],
        [verdict("c2", ("d1", "fee is 15"))],
    ],
)
def test_verdicts_that_do_not_line_up_or_quote_what_is_not_there_are_an_error(second):
    found, requests = judged("faithfulness", PLAIN, case(), verdicts(verdict("c1", FEE), *second))
    assert (found.status, found.score, len(requests)) == (Status.ERROR, None, 2)


def test_a_quote_from_a_document_that_was_not_cited_is_an_error():
    reply = verdicts(*(verdict(f"c{i}", FEE if i % 2 else DAYS) for i in range(1, 5)))
    *results, _ = judged(BOTH, CITED, case(), reply)
    assert [result.status for result in results] == [Status.ERROR] * 2


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ('{"fee": 15, "name": "M\\u00fcller"}', '"name":"Müller"'),
        ("The \u201cold\u201d plan, sold until May, costs 15.", 'the "old" plan … costs 15'),
        ("手数料は15円です。", "手数料は15円"),
        ("In 2023 15 were sold.", "15 were sold"),
    ],
)
def test_a_quote_may_differ_as_copying_makes_it(text, quote):
    answer = trace(search("fee", Document("a", text)), answer="The fee is 15.")
    found, _ = judged("faithfulness", answer, case(), verdicts(verdict("c1", ("d1", quote))))
    assert found.status is Status.PASS


def test_a_citation_that_was_never_retrieved_fails_whatever_the_judge_says():
    answer = trace(FOUND, answer="The fee is 150 euros [7].")
    found, _ = judged("citations", answer, case(), verdicts(verdict("c1", FEE)))
    assert "never retrieved" in found.reason


@pytest.mark.parametrize(
    "answer",
    ["The fee is 150 euros [fees] [payouts].", "The fee is 150 euros.\n\n[fees] [payouts]"],
)
def test_a_cited_document_that_the_judge_does_not_draw_on_fails(answer):
    reply = verdicts(verdict("c1", FEE), verdict("c2", FEE))
    found, _ = judged("citations", trace(FOUND, answer=answer), case(), reply)
    assert (found.status, found.evidence) == (Status.FAIL, ("payouts",))


@pytest.mark.parametrize(("weight", "support"), [(2, "doubtful"), (1, "unsupported")])
def test_a_claim_needs_over_half_of_the_panel(weight, support):
    script = [verdicts(verdict("c1", FEE), c2) for c2 in (verdict("c2", DAYS), verdict("c2"))]
    judges = [{"model": "a", "weight": weight}, {"model": "b"}]
    found, _ = judged("faithfulness", PLAIN, case(), *script, judges=judges)
    assert (found.verdicts[1].support, found.disagreement) == (support, True)
    assert len(found.opinions) == 4


def test_only_the_claims_that_the_verifier_is_unsure_of_can_be_sent():
    unsure = "Payouts normally reach merchants within two working days."
    answer = f"{FEES.text} The chargeback fee is 90 euros. {unsure}"
    found, (request,) = judged(
        "faithfulness",
        trace(FOUND, answer=answer),
        case(),
        verdicts(verdict("c1", DAYS)),
        judging={"claims": "unsure"},
    )
    assert [text for label, text in blocks(request) if label.startswith("claim")] == [unsure]
    assert [v.support for v in found.verdicts] == ["supported", "unsupported", "supported"]
    assert found.decided_by == "offline verifier, then judge judge-a"


def test_with_nothing_unsure_there_is_no_call():
    answer = trace(FOUND, answer="The chargeback fee is 150 euros [fees].")
    *results, requests = judged(BOTH, answer, case(), "?", judging={"claims": "unsure"})
    assert {(r.status, r.decided_by) for r in results} == {(Status.PASS, "offline verifier")}
    assert requests == []


def hits(count, prefix="doc"):
    return [Document(f"{prefix}-{i}", f"Text {prefix} {i}.") for i in range(1, count + 1)]


def test_relevance_grades_each_result_with_a_reason_by_the_users_examples():
    examples = [{"question": "Fee?", "text": "Gebühr: 15 €", "grade": 4, "reason": "States it."}]
    found, (request,) = judged(
        "relevance", PLAIN, case(), ranked("4", 1), relevance={"examples": examples}
    )
    assert (found.status, found.score) == (Status.PASS, 5 / 8)
    assert [(o.rank, o.document_id, o.grade, o.reasoning) for o in found.opinions] == [
        (1, "fees", "4", "Why 1."),
        (2, "payouts", "1", "Why 2."),
    ]
    assert "Gebühr: 15 €" in request["messages"][0]["content"]


def test_the_top_ten_are_drawn_from_every_search_once_each():
    two = trace(search("a", *hits(12)), search("b", *hits(1), *hits(1, "late")))
    found, _ = judged("relevance", two, case(), ranked(*[2] * 10))
    assert [o.document_id for o in found.opinions][:4] == ["doc-1", "doc-2", "late-1", "doc-3"]
    assert found.status is Status.FAIL


@pytest.mark.parametrize("reply", [ranked(4), ranked(4, 4, 4), ranked(4, 5), ranked(4, -1)])
def test_grades_that_do_not_line_up_are_an_error(reply):
    assert judged("relevance", PLAIN, case(), reply)[0].status is Status.ERROR


@pytest.mark.parametrize(("when", "status"), [("unlabelled", "skip"), ("always", "pass")])
def test_labelled_cases_are_graded_only_on_request(when, status):
    labelled = case(needs=["fees"])
    found, _ = judged("relevance", PLAIN, labelled, ranked(4, 0), relevance={"when": when})
    assert found.status == status


@pytest.mark.parametrize(
    ("steps", "grades", "cause"),
    [
        ([FOUND], [1, 0], Layer.RETRIEVAL),
        ([FOUND], [4, 0], Layer.GENERATION),
        ([FOUND, rerank(PAYOUTS)], [4, 0], Layer.CONTEXT),
        ([FOUND], [2, 2], "unknown"),
        ([search("fee", *hits(11))], [0] * 10, "unknown"),
    ],
)
def test_relevance_names_the_layer_where_labels_cannot(steps, grades, cause):
    def reply(request):
        return ranked(*grades) if "r1" in request["messages"][1]["content"] else graded("C")

    wrong = trace(*steps, answer=PAYOUTS.text)
    assert diagnosed(wrong, case(full_marks="States the fee"), reply).cause == cause
