import json
from dataclasses import dataclass
from pathlib import Path

import pytest

import whichlayer as wl
from whichlayer_evaluators import evaluate

TEXT = "Express shipping costs $12.50."
UNKNOWN = "I don't have that information."


@dataclass
class Hit:
    id: str
    text: str
    price: float
    score: float


@wl.retriever
def search(query):
    found = [Hit("ship", TEXT, 12.5, 0.9)] if "express" in query else []
    return [*found, Hit("old", "Old note.", 3.0, 0.6)]


def by_price(question):
    return f"It costs ${search(question)[0].price:.2f}."


def by_score(question):
    return next((hit.text for hit in search(question) if hit.score > 0.7), UNKNOWN)


def confirmed(agent, *others, **row):
    Path("corpus.jsonl").write_text(json.dumps({"id": "ship", "text": TEXT, **row}))
    labels = {"must_include": "$12.50", "relevant_docs": "ship"}
    cases = [{"id": w, "question": f"What does {w} cost?", **labels} for w in ("delivery", *others)]
    return next(evaluate(agent, cases, confirm=True, corpus="corpus.jsonl").trials("delivery"))


@pytest.mark.parametrize("agent", [by_price, by_score])
def test_the_object_that_another_trial_got_is_the_one_added(agent):
    trial = confirmed(agent, "express")
    assert (trial.cause, trial.confirmed) == ("retrieval", True)


def test_the_corpus_row_fills_fields_in_the_hits_own_types():
    trial = confirmed(by_price, price="12.5")
    assert (trial.cause, trial.confirmed) == ("retrieval", True)


@pytest.mark.parametrize(
    ("agent", "row", "field"), [(by_price, {}, "price"), (by_score, {"price": 12.5}, "score")]
)
def test_a_failure_with_a_made_up_field_proves_nothing(agent, row, field):
    trial = confirmed(agent, **row)
    assert (trial.cause, trial.confirmed, trial.also_confirmed) == ("retrieval", None, ())
    assert (trial.proof.gap, field in trial.proof.reason) == ("made up", True)


@pytest.mark.parametrize(("name", "best"), [("score", max), ("distance", min)])
def test_an_added_document_scores_as_well_as_the_best_hit(name, best):
    hits = [{"id": str(n), "text": "Old note.", name: n} for n in (0.5, 0.9, 0.1, 0.4)]
    find = wl.retriever(lambda query: hits)
    trial = confirmed(lambda question: best(find(question), key=lambda hit: hit[name])["text"])
    assert (trial.cause, trial.confirmed) == ("retrieval", True)


def test_a_crash_that_only_the_added_document_causes_is_shown_and_proves_nothing():
    trial = confirmed(lambda question: f"You get {3 / search(question)[0].price} parcels.")
    assert (trial.cause, trial.confirmed) == ("retrieval", None)
    assert "ZeroDivisionError" in trial.proof.reason


def test_a_plain_class_is_named_as_the_obstacle():
    class Plain:
        id, text = "old", "Old note."

    mapped = wl.retriever(documents=lambda hits: [wl.Document(h.id, h.text) for h in hits])
    find = mapped(lambda query: [Plain()])
    reason = confirmed(lambda question: find(question)[0].text).proof.reason
    assert ("plain class" in reason, "annotation" in reason) == (True, False)


def test_a_field_that_the_corpus_gives_as_null_is_not_made_up():
    find = wl.retriever(lambda query: [wl.Document("old", "Old note.", metadata={"title": "Old"})])
    trial = confirmed(lambda question: find(question) and "It costs $3.", title=None)
    assert (trial.cause, trial.confirmed, trial.proof.gap) == ("generation", False, None)
