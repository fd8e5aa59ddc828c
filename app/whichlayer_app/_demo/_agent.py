"""A payments support assistant. It has no model: rules decide, and sources are quoted.

The file keeps its underscore because stored runs name this module as their target.
"""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import whichlayer as wl
from whichlayer_app._demo.database import Row, execute, full_text_search, vocabulary
from whichlayer_app._demo.fee_refunds import fee_refund_reply
from whichlayer_app._demo.language import (
    MERCHANT_ID,
    TRANSACTION_ID,
    best_sentence,
    coverage,
    first,
    keywords,
    parts,
)

KIND = re.compile(r"\b(?:payout|charge|refund|dispute)\b", re.IGNORECASE)
RECENT = re.compile(r"\b(?:last|latest)\b", re.IGNORECASE)
TROUBLE = re.compile(r"\b(?:broken|error|missing|not|problem|stuck|unexpected)\b", re.IGNORECASE)
REFERS_BACK = re.compile(r"\b(?:it|that|them|those)\b", re.IGNORECASE)
REFUND_ORDER = re.compile(r"(?:please )?refund (?:charge )?(ch_\d+)", re.IGNORECASE)
HAND_OFF = "I don't have that information, so I'll pass this to a colleague."


@wl.agent
def support(
    question: str, history: Sequence[Mapping[str, str]] = (), scrub_ids: bool = False
) -> str:
    """Answer each part of the question from one source, or hand all of it to a person."""
    earlier = [turn["content"] for turn in history if turn["role"] == "user"]
    if reply := fee_refund_reply(question, earlier):
        return reply
    topic = " ".join(earlier)
    sentences = []
    for part in parts(question):
        [source] = choose_source(part)
        query = rewrite(part, topic, scrub_ids)
        if source != "transactions":
            evidence = read_documents(source, query)
        elif order := REFUND_ORDER.match(part):
            evidence = [describe(row) for row in issue_refund(order[1].lower())]
        else:
            evidence = read_transactions(query)
        if not evidence:
            wl.escalate(f"nothing in {source} answers this")
            return HAND_OFF
        best = evidence[0]
        sentences.append(f"{best_sentence(query, best.text or '')} [{best.id}].")
        topic = best.metadata.get("reason", "")
    return " ".join(sentences)


@wl.router
def choose_source(question: str) -> list[str]:
    if TRANSACTION_ID.search(question) or (RECENT.search(question) and KIND.search(question)):
        return ["transactions"]
    return ["tickets" if TROUBLE.search(question) else "policies"]


@wl.rewriter
def rewrite(question: str, topic: str, scrub_ids: bool) -> str:
    """The question's keywords, with what it leaves unsaid taken from the topic so far."""
    unsaid = topic if REFERS_BACK.search(question) else first(MERCHANT_ID, topic)
    query = f"{question} {unsaid or ''}"
    if scrub_ids:
        # The demo's bad change. It is meant to keep merchant ids out of the search logs.
        query = MERCHANT_ID.sub("", query)
    return " ".join(keywords(query))


@wl.rewriter
def respell(query: str) -> str:
    """The query, with each word replaced by a near twin from the documents, if it has one."""
    return " ".join(
        next(iter(get_close_matches(word, vocabulary(), 1, 0.8)), word) if word.isalpha() else word
        for word in query.split()
    )


@wl.retriever
def search(source: str, query: str) -> list[wl.Document]:
    rows = full_text_search(source, query, first(MERCHANT_ID, query))
    return [wl.Document(row["id"], row["text"]) for row in rows]


@wl.reranker
def keep_best(query: str, hits: list[wl.Document]) -> list[wl.Document]:
    """The two hits that cover most of the query. Each must cover over half of it."""
    ranked = sorted(hits, key=lambda hit: -coverage(query, hit.text or ""))
    return [hit for hit in ranked[:2] if coverage(query, hit.text or "") > 0.5]


@wl.tool(source="transactions", read_only=True)
def find_transaction(id: str | None, merchant_id: str | None, kind: str | None) -> list[Row]:
    """The transaction with this id, or else the merchant's latest of this kind."""
    return execute(
        "SELECT * FROM transactions WHERE id = ? OR (merchant_id = upper(?) AND kind = ?)"
        " ORDER BY id IS ? DESC, date DESC LIMIT 1",
        *(id, merchant_id, kind, id),
    )


def pretend_refund(charge_id: str) -> list[Row]:
    rows = execute("SELECT * FROM transactions WHERE id = ? AND status = 'paid'", charge_id)
    return [row | {"status": "pending refund"} for row in rows]


# Under `whichlayer run` the stub answers in its place, so a golden set moves no money.
@wl.tool(source="transactions", read_only=False, stub=pretend_refund)
def issue_refund(charge_id: str) -> list[Row]:
    return execute(
        "UPDATE transactions SET status = 'pending refund'"
        " WHERE id = ? AND status = 'paid' RETURNING *",
        charge_id,
    )


def read_documents(source: str, query: str) -> list[wl.Document]:
    """Search, and if nothing good comes back, try once more with the spelling mended."""
    kept = keep_best(query, search(source, query))
    if not kept and (mended := respell(query)) != query:
        kept = keep_best(mended, search(source, mended))
    return kept


def read_transactions(query: str) -> list[wl.Document]:
    filters = (first(pattern, query) for pattern in (TRANSACTION_ID, MERCHANT_ID, KIND))
    return [describe(row) for row in find_transaction(*filters)]


def describe(row: Row) -> wl.Document:
    text = "The status of {kind} {id} for {amount} is {status}".format_map(row)
    return wl.Document(
        row["id"], f"{text} ({row['reason']})" if row["reason"] else text, metadata=row
    )
