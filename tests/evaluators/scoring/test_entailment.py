import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whichlayer import Document
from whichlayer_collector import Step, StepKind, Trace
from whichlayer_evaluators import Case, Status
from whichlayer_evaluators._model.errors import InputError
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._scoring.verifier import OfflineVerifier, choice
from whichlayer_evaluators._scoring.verifier.entailment import EntailmentVerifier
from whichlayer_evaluators._scoring.verifier.entailment_model import (
    DEFAULT_MODEL,
    Odds,
    label_places,
)
from whichlayer_evaluators._settings import Settings

POLICY = Document(
    "policy",
    "Refunds take 14 days. Merchant M-4821 is based in Lisbon. Gift cards are not refundable. "
    "Customers may return damaged goods without paying for shipping.",
)
DOUBTFUL = "Customers may return broken goods without paying for postage."
REWORDED = "Shoppers may return broken, faulty merchandise without paying postage for shipping."
SURE_YES, SURE_NO, SILENT = Odds(0.995, 0.001), Odds(0.01, 0.98), Odds(0.02, 0.02)


class Scripted:
    def __init__(self, *odds):
        self.odds, self.calls = odds, []

    def __call__(self, pairs):
        self.calls.append(pairs)
        return [self.odds[index % len(self.odds)] for index in range(len(pairs))]


def verify(model, *claims, evidence=(POLICY,)):
    return EntailmentVerifier(OfflineVerifier(), model, "nli").verify(claims, evidence, "")


def offline(claim, evidence=(POLICY,)):
    return OfflineVerifier().verify([claim], evidence, "")[0]


@pytest.mark.parametrize(
    "claim",
    [
        "Refunds take 30 days.",
        "Merchant M-4822 is based in Lisbon.",
        "Merchant M-4821 is based in Madrid.",
        "Gift cards are refundable.",
        "Customers may return broken goods within 90 days without paying for postage.",
        "Loyal shoppers earn airline miles.",
    ],
)
def test_a_changed_figure_name_or_negation_never_reaches_the_model(claim):
    model = Scripted(SURE_YES)
    assert verify(model, claim)[0].support == "unsupported"
    assert model.calls == []


def test_only_unsure_claims_go_to_the_model_in_one_batch_and_keep_their_places():
    model = Scripted(SURE_NO, SURE_YES)
    made = ["Refunds take two weeks.", DOUBTFUL, "Refunds take 30 days.", REWORDED]
    verdicts = verify(model, *made)
    assert [[claim for _, claim in call] for call in model.calls] == [[DOUBTFUL, REWORDED]]
    assert [verdict.claim for verdict in verdicts] == made
    assert [v.support for v in verdicts] == ["supported", "unsupported", "unsupported", "doubtful"]


def test_a_sure_model_clears_a_doubtful_claim_and_says_so():
    assert offline(DOUBTFUL).support == "doubtful"
    (verdict,) = verify(Scripted(Odds(0.9, 0.01)), DOUBTFUL)
    assert (verdict.support, verdict.score, verdict.unsupported_words) == ("supported", 0.9, ())
    assert "entailment model" in verdict.reason
    assert (verdict.document_id, verdict.novelty) == ("policy", None)


def test_lifting_a_failure_takes_near_certainty_and_leaves_the_claim_doubtful():
    assert verify(Scripted(Odds(0.98, 0.01)), REWORDED)[0].support == "unsupported"
    (verdict,) = verify(Scripted(Odds(0.99, 0.01)), REWORDED)
    assert (verdict.support, verdict.score) == ("doubtful", offline(REWORDED).score)
    assert "faulty" in verdict.unsupported_words
    assert "entailment model" in verdict.reason


def test_a_sure_contradiction_fails_a_doubtful_claim():
    (verdict,) = verify(Scripted(SURE_NO), DOUBTFUL)
    assert (verdict.support, verdict.score) == ("unsupported", 0)
    assert "says otherwise" in verdict.reason


@given(st.floats(0, 0.89), st.floats(0, 0.89), st.sampled_from([DOUBTFUL, REWORDED]))
def test_a_model_that_is_not_sure_changes_no_verdict(entailed, contradicted, claim):
    (verdict,) = verify(Scripted(Odds(entailed, min(contradicted, 1 - entailed))), claim)
    assert verdict == offline(claim)


def test_a_pair_too_long_for_the_model_keeps_the_offline_verdict():
    assert verify(Scripted(None), DOUBTFUL) == [offline(DOUBTFUL)]


def test_the_model_reads_the_closest_passages_in_their_own_order():
    first, second = "Shipping is slow for customers.", "Damaged goods may be returned by customers."
    noise = " ".join(f"The goods lift is on floor {floor} of the depot." for floor in range(50))
    model = Scripted(SILENT)
    evidence = [Document("a", f"{noise} {first}"), Document("b", second)]
    verify(model, "Customers may return broken goods, though shipping crawls.", evidence=evidence)
    assert model.calls[0][0][0] == f"{first} {second}"


def test_a_long_passage_is_not_cut_short_of_its_exception():
    text = f"Customers may return damaged goods without paying for {'bulky ' * 300}unless used."
    model, evidence = Scripted(SURE_YES), [Document("a", text), Document("b", "Goods are sold.")]
    assert offline(DOUBTFUL, evidence).support == "doubtful"
    assert verify(model, DOUBTFUL, evidence=evidence) == [offline(DOUBTFUL, evidence)]


@pytest.mark.parametrize(
    ("labels", "places"),
    [
        (["entailment", "neutral", "contradiction"], (0, 2)),
        (["CONTRADICTION", "NEUTRAL", "ENTAILMENT"], (2, 0)),
        (["not_entailment", "entailment"], (1, None)),
    ],
)
def test_labels_are_read_from_the_config(labels, places):
    assert label_places(dict(enumerate(labels)), "nli") == places


@pytest.mark.parametrize("labels", [["LABEL_0", "LABEL_1"], ["entailment"]])
def test_labels_are_never_guessed(labels):
    with pytest.raises(InputError, match=f"no entailment model.*{labels[0]}"):
        label_places(dict(enumerate(labels)), "nli")


@pytest.mark.parametrize(
    ("local", "status", "decided_by"),
    [
        (False, Status.FAIL, "offline verifier"),
        (True, Status.PASS, f"offline verifier with {DEFAULT_MODEL}"),
        ("acme/nli", Status.PASS, "offline verifier with acme/nli"),
    ],
)
def test_the_settings_choose_the_verifier_and_results_name_it(
    monkeypatch, local, status, decided_by
):
    monkeypatch.setattr(choice, "_model", lambda source: Scripted(SURE_YES))
    search = Step(kind=StepKind.RETRIEVAL, name="search", documents=(POLICY,))
    trace = Trace(question="Returns?", answer=REWORDED, steps=(search,))
    outcome = Scorer(Settings(verifier={"local": local})).score(trace, Case(id="a", question="?"))
    result = outcome.checks["faithfulness"]
    assert (result.status, result.decided_by) == (status, decided_by)


def test_a_folder_starts_from_the_settings_file(monkeypatch, tmp_path):
    asked = []
    monkeypatch.setattr(choice, "_model", asked.append)
    (tmp_path / "models" / "nli").mkdir(parents=True)
    Scorer(Settings(root=tmp_path, verifier={"local": "models/nli"}))
    assert asked == [str(tmp_path.resolve() / "models" / "nli")]
    with pytest.raises(InputError, match="gone, which is not a folder"):
        Scorer(Settings(root=tmp_path, verifier={"local": "./gone"}))


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install .*\[local\]"):
        Scorer(Settings(verifier={"local": "acme/nli"}))
