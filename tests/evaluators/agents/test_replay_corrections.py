from dataclasses import dataclass
from enum import Enum

import pytest

import whichlayer as wl
from replaying import corrected, recorded
from whichlayer_evaluators._agents.replay import Correction, served_and_live

FEE = wl.Document("fee", "The fee is 2%.")


class Source(Enum):
    FAQ = "faq"
    POLICIES = "policies"


@dataclass(frozen=True)
class Hit:
    key: str
    body: str
    title: str = ""


def given_by(step, correction, *arguments):
    """What the agent gets from the step in a corrected replay, and the parts that applied."""
    got = []

    def agent(question):
        result = step(*(arguments or [question]))
        got.append(list(result) if hasattr(result, "send") else result)
        return "answer"

    replay = corrected(agent, recorded(agent), correction)
    return got[-1], set(replay.applied)


@pytest.mark.parametrize(
    ("chosen", "mapper", "expected"),
    [
        (["faq"], None, ["policies"]),
        ("faq", None, "policies"),
        ((Source.FAQ,), None, (Source.POLICIES,)),
        ({"why": "faq", "to": ["faq"]}, lambda r: r["to"], {"why": "faq", "to": ["policies"]}),
    ],
)
def test_a_router_gives_the_sources_in_its_own_type(chosen, mapper, expected):
    route = wl.router(sources=mapper)(lambda question: chosen)
    assert given_by(route, Correction(sources=("policies",))) == (expected, {"sources"})


def test_a_correction_that_changes_nothing_is_not_applied():
    route = wl.router(lambda question: ["b", "a"])
    assert given_by(route, Correction(sources=("a", "b"))) == (["b", "a"], set())


@pytest.mark.parametrize(("made", "expected"), [("x", "q"), (("x", "y"), ("q", "q"))])
def test_a_rewriter_gives_as_many_queries_as_it_did(made, expected):
    assert given_by(wl.rewriter(lambda _: made), Correction(query="q")) == (expected, {"query"})


@pytest.mark.parametrize("declared", [wl.retriever, wl.tool(read_only=True)])
def test_with_no_rewriter_the_search_is_asked_the_query(declared):
    search = declared(lambda source, query: [f"{source}: {query}"])

    def agent(question):
        return search("faq", "vague")[0]

    replay = corrected(agent, recorded(agent), Correction(query="exact"))
    assert (replay.trace.answer, *served_and_live(replay.trace)) == ("faq: exact", 0, 1)
    assert replay.trace.lookups[0].arguments["query"] == "exact"


@pytest.mark.parametrize(
    ("hit", "needed", "mapper"),
    [
        (lambda n: wl.Document(n, n * 2), FEE, None),
        (lambda n: n, FEE.text, None),
        (lambda n: {"id": n, "content": n * 2}, {"id": "fee", "content": FEE.text}, None),
        (lambda n: (wl.Document(n, n * 2), 0.5), (FEE, 0.5), None),
        (
            lambda n: Hit(n, n * 2, "another's title"),
            Hit("fee", FEE.text),
            lambda hits: [wl.Document(hit.key, hit.body) for hit in hits],
        ),
    ],
)
def test_a_document_goes_first_in_the_hits_own_type_and_the_last_makes_room(hit, needed, mapper):
    search = wl.retriever(documents=mapper)(lambda query: [hit("a"), hit("b"), hit("c")])
    got = given_by(search, Correction(documents=(FEE,)))
    assert got == ([needed, hit("a"), hit("b")], {"documents"})


def test_a_document_joins_langchain_and_llamaindex_hits():
    from langchain_core.documents import Document
    from llama_index.core.schema import NodeWithScore, TextNode

    search = wl.retriever(lambda query: [Document("other", metadata={"id": "a"})])
    [hit], _ = given_by(search, Correction(documents=(FEE,)))
    assert hit == Document(FEE.text, metadata={"id": "fee"})
    search = wl.retriever(lambda query: [NodeWithScore(node=TextNode(text="other"), score=1)])
    [hit], _ = given_by(search, Correction(documents=(FEE,)))
    assert (hit.node_id, hit.get_content()) == ("fee", FEE.text)


def test_a_row_joins_a_tools_envelope():
    look = wl.tool(read_only=True)(lambda name: {"total": 1, "rows": [{"id": 1, "amount": 5}]})
    row = wl.Document("2", '{"id":2,"amount":9}')
    got, _ = given_by(look, Correction(documents=(row,)))
    assert got == {"total": 1, "rows": [{"id": 2, "amount": 9}]}


def test_documents_take_the_place_of_a_call_that_raised():
    @wl.tool(read_only=True)
    def look(name) -> list[dict[str, str]]:
        raise ConnectionError("down")

    def agent(question):
        return look("fee")[0]["text"]

    old = recorded(agent)
    assert corrected(agent, old, None).trace.error == "ConnectionError: down"
    assert corrected(agent, old, Correction(documents=(FEE,))).trace.answer == FEE.text


def test_a_stream_is_corrected():
    @wl.retriever
    def search(query):
        yield from ("a", "b")

    assert given_by(search, Correction(documents=(FEE,)))[0] == [FEE.text, "a"]


def test_a_document_goes_only_to_its_own_source():
    search = wl.retriever(lambda query, source: ["other"])

    def agent(question):
        return "|".join(search(question, "faq") + search(question, "policies"))

    needed = wl.Document("fee", FEE.text, source="policies")
    replay = corrected(agent, recorded(agent), Correction(documents=(needed,)))
    assert replay.trace.answer == f"other|{FEE.text}"


def test_a_reranker_keeps_what_is_needed_in_place_of_its_last():
    hits = [wl.Document("a", "x"), wl.Document("b", "y"), FEE]
    rerank = wl.reranker(lambda query, documents: documents[:2])
    got = given_by(rerank, Correction(keep=lambda d: d.id == "fee"), "q", hits)
    assert got == ([hits[0], FEE], {"keep"})
