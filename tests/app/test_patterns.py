import json
from pathlib import Path

import whichlayer as wl
from whichlayer_app._reports import FORMATS
from whichlayer_evaluators import evaluate

FEES = {"id": "card-fees", "text": "The card fee is $15."}


def support(question):
    @wl.retriever(source="policies")
    def search(query):
        return [FEES] if "card" in query else []

    hits = search(" ".join(word for word in question.split() if "-" not in word))
    return hits[0]["text"] if hits else "I don't know."


def reports(*rows):
    keys = ("id", "question", "relevant_docs", "expected_sources")
    cases = [dict(zip(keys, row, strict=False), must_include="$20") for row in rows]
    run = evaluate(support, cases)
    text, md, data = ("".join(FORMATS[name](run)) for name in ("text", "md", "json"))
    return " ".join(text.split()), md, json.loads(data)


def test_failures_of_one_cause_are_grouped_with_an_example_each():
    text, md, data = reports(
        ("a", "What does M-4821 pay?", "terms"),
        ("b", "What does M-7754 pay?", "terms"),
        ("c", "What about INV-77?", "invoice"),
        ("d", "When are payouts?", "payouts"),
        ("e", "How fast are payouts?", "payouts"),
        ("f", "Any outage?", "status", "tickets"),
    )
    found = {
        total["cause"]: [
            (p["pattern"], p["trials"], p["example"]["case"]) for p in total["patterns"]
        ]
        for total in data["fix_first"]
    }
    assert found == {
        "rewrite": [("dropped an id like M-####", 2, "a"), ("dropped an id like INV-##", 1, "c")],
        "retrieval": [("never found 'payouts'", 2, "d")],
        "routing": [("never looked in 'tickets'", 1, "f")],
    }
    assert "2 dropped an id like M-#### (as in a)" in text
    assert "| retrieval | never found 'payouts' | 2 | d |" in md


def test_an_id_in_no_corpus_and_no_trace_is_a_likely_mistake():
    Path("corpus.jsonl").write_text(json.dumps({"id": "payouts", "text": "Mondays."}))
    rows = ("a", "When are payouts?", "payouts"), ("b", "When is it paid?", "payuots")
    Path("whichlayer.toml").write_text('corpus = "corpus.jsonl"')
    text, _, data = reports(*rows)
    assert data["unknown_ids"] == [{"id": "payuots", "case": "b", "near": None}]
    assert "'payuots' of case b is in no corpus and no trace" in text


def test_with_no_corpus_only_another_spelling_of_a_hit_is_suspected():
    *_, data = reports(("a", "What card fee?", "Card_Fees"), ("b", "When is it paid?", "payouts"))
    assert data["unknown_ids"] == [{"id": "Card_Fees", "case": "a", "near": "card-fees"}]
