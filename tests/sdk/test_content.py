import json
import sqlite3
import threading
from collections import namedtuple
from contextlib import closing
from dataclasses import dataclass, field
from types import SimpleNamespace

import httpx
import pandas as pd
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whichlayer as wl
from whichlayer._content import OPEN, ValueWriter


class Page(pydantic.BaseModel):
    """The shape of LangChain's document."""

    id: str | None = None
    page_content: str
    metadata: dict = {}


class Node:
    """The shape of LlamaIndex's node."""

    node_id, ref_doc_id, metadata = "d1", "manual", None

    def get_content(self):
        return "Fees."


@dataclass
class Chunk:
    number: int
    text: str = field(repr=False)

    @property
    def id(self):
        return f"d{self.number}"


def sqlite_rows():
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        return database.execute("select 'd1' as id, 'Fees.' as text").fetchall()


@pytest.mark.parametrize(
    "hits",
    [
        [wl.Document("d1", "Fees.")],
        wl.Document("d1", "Fees."),
        *([{"id": "d1", key: "Fees."}] for key in ("text", "content", "page_content")),
        [Page(id="d1", page_content="Fees.")],
        [(Page(page_content="Fees.", metadata={"id": "d1"}), 0.5)],
        [Node()],
        [SimpleNamespace(node=Node(), score=0.5)],
        [Chunk(1, "Fees.")],
        (namedtuple("Hit", "id text")("d1", "Fees."),),
        pd.DataFrame([{"id": "d1", "text": "Fees."}]),
        sqlite_rows(),
    ],
)
def test_users_own_types_are_read_as_documents(traces, hits):
    assert wl.retriever(source="policies")(lambda query: hits)("q") is hits
    [trace] = traces()
    assert [(d.id, d.text, d.source) for d in trace.documents] == [("d1", "Fees.", "policies")]


def test_a_document_keeps_all_its_fields_and_a_string_is_text_with_no_id(traces):
    hit = wl.Document("d1", "Fees.", score=0.5, source="s", parent_id="p", metadata={"year": 2023})
    wl.retriever(source="policies")(lambda query: [hit, "Bare."])("q")
    assert traces()[0].documents == (hit, wl.Document(None, "Bare.", source="policies"))


def test_an_unknown_type_is_a_gap_until_a_function_maps_it(traces):
    def search(query):
        return {"hits": [("d1", "Fees.")]}

    wl.retriever(search)("q")
    wl.retriever(documents=lambda r: [wl.Document(*hit) for hit in r["hits"]])(search)("q")
    unknown, mapped = traces()
    assert "documents=" in unknown.gap
    assert (mapped.gap, mapped.documents[0].id) == (None, "d1")


@pytest.mark.parametrize(
    ("result", "ids"),
    [
        ([{"id": 1, "amount": 5}, {"id": "b"}], ["1", "b"]),
        ({"total": 1, "items": [{"id": "a"}]}, ["a", None]),
        ({"balance": 5}, [None]),
        ("Sunny.", [None]),
        (0, [None]),
        ([], []),
        (None, []),
    ],
)
def test_a_tools_rows_are_documents_and_else_its_whole_result_is_one(traces, result, ids):
    wl.tool(lambda: result)()
    assert [document.id for document in traces()[0].documents] == ids


def test_awkward_arguments_become_markers_and_are_left_untouched(traces):
    @dataclass
    class Ring:
        name: str
        next: object = None

    class Login(pydantic.BaseModel):
        name: str = "n"
        password: str = pydantic.Field("secret", repr=False)

    ring, numbers = Ring("a"), iter([1, 2])
    ring.next = ring
    with httpx.Client(trust_env=False) as client:
        wl.step(lambda **given: None)(
            ring=ring, lock=threading.Lock(), client=client, numbers=numbers, login=Login()
        )
    assert list(numbers) == [1, 2]
    assert traces()[0].steps[0].arguments == {
        "ring": {"name": "a", "next": "<cycle>"},
        "lock": "<lock>",
        "client": "<Client>",
        "numbers": "<list_iterator>",
        "login": {"name": "n"},
    }


@pytest.mark.parametrize("kind", ["retriever", "tool"])
@pytest.mark.parametrize("bulk", [{"text": "x" * 20_000}, {"vector": [0.5] * 1536}])
def test_huge_values_are_cut_and_every_id_is_kept(traces, kind, bulk):
    ids = [f"d{number}" for number in range(300)]
    search = getattr(wl, kind)(lambda query: [{**bulk, "id": id} for id in ids])
    with wl.agent(question="q"):
        search("y" * 20_000_000)
        wl.step(lambda: "neighbour")()
    [trace] = traces()
    huge, neighbour = trace.steps
    assert [document.id for document in huge.documents] == ids
    assert huge.arguments["query"].endswith("characters cut]")
    assert (huge.truncated, neighbour.output, trace.gap) == (True, "neighbour", None)


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=20,
    )
)
def test_json_values_are_written_unchanged(value):
    assert json.loads(ValueWriter(OPEN).json(value)) == value


def test_a_lone_surrogate_does_not_lose_the_span(traces):
    wl.agent(lambda question: question)("café \ud83d")
    assert traces()[0].answer == "café \ufffd"


SECRET = "4111111111111111"


def spread_the_secret():
    from opentelemetry import trace

    @wl.agent
    def agent(question, history):
        wl.rewriter(lambda q: q)(SECRET)
        hit = {"id": "d1", "text": SECRET, "metadata": {SECRET: SECRET}}
        wl.reranker(lambda hits: hits)(wl.retriever(lambda query: [hit])(SECRET))
        wl.tool(lambda card: {"card": card})(int(SECRET))
        with pytest.raises(ValueError, match=SECRET), wl.step("fails"):
            raise ValueError(SECRET)
        with trace.get_tracer("other").start_as_current_span("chat", attributes={"p": SECRET}):
            wl.evidence(SECRET)
        wl.cite("d1", claim=SECRET)
        wl.escalate(SECRET)
        yield from (SECRET[:8], SECRET[8:])

    assert "".join(agent(SECRET, [("user", SECRET)])) == SECRET


@pytest.mark.parametrize("rule", [r"\d{16}", [lambda text: text.replace(SECRET, "[redacted]")]])
def test_redaction_reaches_every_place_that_text_goes(traces, written, rule):
    wl.init(redact=rule)
    spread_the_secret()
    assert SECRET.encode() not in written()
    [trace] = traces()
    assert (trace.answer, trace.span_count, trace.gap) == ("[redacted]", 7, None)


def test_content_off_keeps_ids_and_steps_but_no_text(traces, written):
    wl.init(capture_content=False)
    spread_the_secret()
    assert SECRET.encode() not in written()
    [trace] = traces()
    assert (trace.content_hidden, trace.escalated, trace.answer) == (True, True, None)
    assert [(d.id, d.text) for d in trace.documents] == [("d1", None)]


def test_a_redaction_that_raises_withholds_the_text(traces, written):
    wl.init(redact=lambda text: 1 / 0)
    spread_the_secret()
    assert SECRET.encode() not in written()
    assert traces()[0].content_hidden
