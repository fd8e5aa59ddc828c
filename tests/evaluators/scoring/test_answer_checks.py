import pytest

from traces import case, result, search, trace
from whichlayer import Document

RETURNS = Document("returns", "Returns take 14 days.")
FEES = Document("fees", "The old plan charges 2.9% on card payments.")


def answered(answer, *hits, **fields):
    return trace(search("returns", *hits), answer=answer, **fields)


@pytest.mark.parametrize(("should", "status"), [(True, "pass"), (False, "fail")])
def test_a_refusal_is_judged_by_its_label_and_not_for_faithfulness(should, status):
    refusal = answered("I could not find that.", RETURNS)
    assert result("faithfulness", refusal, case()).status == "skip"
    assert result("escalation", refusal, case(should_escalate=should)).status == status


def test_a_hedged_guess_is_still_a_claim():
    found = result("faithfulness", answered("Not sure, but it costs 40 euros", RETURNS), case())
    assert (found.status, len(found.verdicts)) == ("fail", 1)


@pytest.mark.parametrize("hits", [(), (Document(None, ""),)])
def test_an_answer_without_evidence_scores_zero(hits):
    assert result("faithfulness", answered("Returns take 14 days.", *hits), case()).score == 0


def test_withheld_text_is_not_measured():
    assert result("faithfulness", answered(None, content_hidden=True), case()).status == "error"


@pytest.mark.parametrize(
    ("answer", "reference"),
    [
        ("John Adams", "John Smith"),
        ("Austria", "Australia"),
        ("Paris or Lyon", "Paris"),
        ("It is not true that the capital is Paris.", "Paris"),
        ("Spain beat Italy.", "Italy beat Spain."),
        (
            "Lee founded the firm in Oslo, and Kim later sold its northern branch.",
            "Lee founded the firm in Oslo, and Lee later sold its northern branch.",
        ),
        ("14 weeks", "14 days"),
    ],
)
def test_a_wrong_answer_with_the_right_words_does_not_pass(answer, reference):
    found = result("correctness", answered(answer), case(expected_answer=[reference]))
    assert found.status in ("fail", "error")


@pytest.mark.parametrize("answer", ["It takes fourteen days.", "Two weeks."])
def test_a_right_answer_passes_however_it_is_spelled(answer):
    labelled = case(expected_answer=["14 days"])
    assert result("correctness", answered(answer), labelled).status == "pass"


def test_some_of_the_required_facts_score_half():
    labelled = case(must_include=["14 days", "receipt"])
    assert result("correctness", answered("It takes 14 days."), labelled).score == 0.5


@pytest.mark.parametrize(("hit", "status"), [(RETURNS, "pass"), (FEES, "fail")])
def test_the_evidence_must_cover_the_reference(hit, status):
    labelled = case(expected_answer=["Returns take 14 days."])
    assert result("reference_coverage", answered("Soon.", hit), labelled).status == status


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("Returns take 14 days [returns]. The old plan charges 2.9% [fees].", "pass"),
        ("Returns take 14 days. [1] The old plan charges 2.9%. [2]", "pass"),
        ("Returns take 14 days [fees]. The old plan charges 2.9% [returns].", "fail"),
        ("Returns take 14 days [returns-9].", "fail"),
        ("Returns take 14 days [3].", "fail"),
        ("Returns take 14 days.", "skip"),
    ],
)
def test_a_citation_must_be_retrieved_and_support_its_own_sentence(answer, status):
    assert result("citations", answered(answer, RETURNS, FEES), case()).status == status


def test_a_number_is_ambiguous_after_two_searches():
    twice = trace(search("a", RETURNS), search("b", FEES), answer="Returns take 14 days [1].")
    assert result("citations", twice, case()).status == "error"
