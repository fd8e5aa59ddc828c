import asyncio
import json
import sqlite3
import sys
from collections import namedtuple
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

import whichlayer as wl
from replaying import CASES, corrected, recorded, replayed
from whichlayer_evaluators import InputError
from whichlayer_evaluators._agents.recordings import InexactError, read_recording
from whichlayer_evaluators._agents.recordings.freezing import Freezer
from whichlayer_evaluators._agents.recordings.thawing import thaw
from whichlayer_evaluators._agents.replay import served_and_live

FEE = "The fee is 2%."
Pair = namedtuple("Pair", "id text")


class Plan(Enum):
    OLD = 1


@dataclass(frozen=True, slots=True)
class Hit:
    id: str
    text: str
    plan: Plan = Plan.OLD


@dataclass
class Secretive:
    id: str
    token: str = field(repr=False)


class Model(BaseModel):
    id: str
    content: str
    hit: Hit | None = None


class OutageError(Exception):
    def __init__(self, service, *, code):
        super().__init__(f"{service} is down")
        self.code = code


def langchain():
    from langchain_core.documents import Document

    return [(Document(FEE, id="a", metadata={"page": 1}), 0.5)]


def llamaindex():
    from llama_index.core.schema import NodeRelationship, NodeWithScore, RelatedNodeInfo, TextNode

    related = {NodeRelationship.SOURCE: RelatedNodeInfo(node_id="fees")}
    return [NodeWithScore(node=TextNode(id_="a", text=FEE, relationships=related), score=0.5)]


def rows():
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    found = connection.execute("select 'a' as id, ? as text", [FEE]).fetchall()
    connection.close()
    return found


@pytest.mark.parametrize(
    "make",
    [
        lambda: [
            {"id": 7, "content": FEE, 3: Decimal("2.0"), "at": datetime(2024, 1, 2, tzinfo=UTC)}
        ],
        lambda: (FEE, "other"),
        lambda: [(wl.Document("a", FEE, metadata={"tags": {"x"}}), numpy.float32(0.1))],
        lambda: [Hit("a", FEE), Pair("b", FEE)],
        lambda: [Model(id="a", content=FEE, hit=Hit("b", ""))],
        langchain,
        llamaindex,
        rows,
    ],
)
def test_the_agent_gets_back_its_own_types(make):
    got, calls = [], []

    @wl.retriever
    def search(query):
        calls.append(query)
        return make()

    def agent(question):
        got.append(search(question))
        return FEE

    run = replayed(agent, recorded(agent), strict=True)
    assert (len(calls), run.summary.served, run.summary.live) == (1, 1, 0)
    assert got[1] == got[0]
    assert list(map(type, got[1])) == list(map(type, got[0]))


values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.binary()
    | st.decimals()
    | st.dates()
    | st.datetimes()
    | st.timedeltas()
    | st.uuids(),
    lambda inner: (
        st.lists(inner) | st.tuples(inner) | st.dictionaries(st.integers() | st.text(), inner)
    ),
    max_leaves=10,
)


@given(values)
def test_a_value_comes_back_from_json_as_it_was(value):
    assert repr(thaw(json.loads(json.dumps(Freezer().freeze(value))))) == repr(value)


def test_async_calls_and_streams_are_served_as_they_were_before_the_agent_changed_them():
    calls, got = [], []

    async def pages():
        yield {"id": "a", "text": FEE}

    @wl.retriever
    async def awaited(query):
        calls.append(query)
        return [{"id": "a", "text": FEE}]

    @wl.retriever
    def streamed(query):
        calls.append(query)
        yield {"id": "a", "text": FEE}

    @wl.retriever
    async def streamed_async(query):
        calls.append(query)
        yield {"id": "a", "text": FEE}

    @wl.retriever
    async def opened(query):
        calls.append(query)
        return pages()

    async def agent(question):
        got.extend([hit.pop("text") for hit in await awaited(question)])
        got.extend([hit.pop("text") for hit in streamed(question)])
        got.extend([hit.pop("text") async for hit in streamed_async(question)])
        got.extend([hit.pop("text") async for hit in await opened(question)])
        await asyncio.sleep(0)
        return FEE

    replayed(agent, recorded(agent))
    assert (len(calls), got) == (4, [FEE] * 8)


@pytest.mark.parametrize("error", [OutageError("index", code=503), FileNotFoundError(2, "no", "f")])
def test_an_error_is_raised_again_and_the_retry_gets_the_next_result(error):
    outcomes, caught = [FEE, error], []

    @wl.tool
    def look(query):
        if (outcome := outcomes.pop()) is error:
            raise outcome
        return outcome

    def agent(question):
        try:
            return look(question)
        except type(error) as raised:
            caught.append((type(raised), str(raised), vars(raised)))
            return look(question)

    [trial] = replayed(agent, recorded(agent, allow_writes=True)).trials()
    assert (trial.answer, trial.served, caught[1]) == (FEE, 2, caught[0])


def searching(result):
    calls = []

    @wl.retriever
    def search(query):
        calls.append(query)
        return result

    def agent(question, suffix=""):
        search(question + suffix)
        return FEE

    return agent, calls


def test_a_new_query_goes_live_and_is_counted():
    agent, calls = searching([FEE])
    run = replayed(agent, recorded(agent), values={"suffix": "!"})
    assert calls == ["What is the fee?", "What is the fee?!"]
    assert (run.summary.served, run.summary.live) == (0, 1)


def test_strict_leaves_the_trial_ungraded_and_not_crashed():
    agent, calls = searching([FEE])
    [trial] = replayed(agent, recorded(agent), values={"suffix": "!"}, strict=True).trials()
    assert (len(calls), trial.bucket, trial.cause) == (1, "ungraded", None)
    assert "--strict forbids" in trial.reason


@pytest.mark.parametrize(
    "result",
    [["x" * 600_000], [{"id": "a", "client": object()}], [Secretive("a", "hunter2")]],
    ids=["cut", "unknown type", "private field"],
)
def test_what_was_not_recorded_whole_is_not_served(result):
    agent, calls = searching(result)
    old = recorded(agent)
    assert (replayed(agent, old).summary.live, len(calls)) == (1, 2)
    assert b"hunter2" not in b"".join(old._store.export())


def test_a_recording_that_was_redacted_later_is_none():
    old = recorded(searching([FEE])[0])
    spans = old._store.spans(next(old.trials()).trace_id)
    [tape] = [s.attributes["whichlayer.tape"] for s in spans if "whichlayer.tape" in s.attributes]
    assert read_recording({"whichlayer.tape": tape}).result() == [FEE]
    assert read_recording({"whichlayer.tape": tape.replace("2%", "**")}) is None


@pytest.mark.parametrize("name", ["this:Zen", "subprocess:Popen", "os:system"])
@pytest.mark.parametrize("tag", ["record", "error"])
def test_a_trace_cannot_import_or_make_what_it_likes(name, tag):
    parts = [[], {"dict": []}, None, None, None] if tag == "record" else [[], {"dict": []}, ""]
    with pytest.raises(InexactError, match="not loaded"):
        thaw({tag: [name, *parts]})
    assert "this" not in sys.modules


def test_one_object_is_not_served_what_another_found():
    class Index:
        def __init__(self, name):
            self.name = name

        @wl.retriever
        def search(self, query):
            return [self.name]

    def agent(question, index):
        return Index(index).search(question)[0]

    old = recorded(agent, values={"index": "old"})
    assert replayed(agent, old, values={"index": "old"}).summary.served == 1
    assert next(replayed(agent, old, values={"index": "new"}).trials()).answer == "new"


def test_a_tool_that_searches_or_escalates_runs_so_that_the_checks_see_it():
    agent, calls = searching([FEE])
    ask = wl.tool(name="ask", read_only=True)(agent)
    hand_off = wl.tool(name="hand_off", read_only=True)(lambda: wl.escalate("unsure"))

    def outer(question):
        hand_off()
        return ask(question)

    [trial] = replayed(outer, recorded(outer)).trials()
    assert (len(calls), trial.served, trial.live, trial.bucket) == (1, 1, 2, "missed")


def test_a_run_of_other_cases_is_refused():
    agent, _ = searching([FEE])
    with pytest.raises(InputError, match="asked none of these cases"):
        replayed(agent, recorded(agent), [CASES[0] | {"inputs": {"suffix": "?"}}])


def test_a_call_that_changes_its_argument_or_shares_a_list_is_made_again():
    fill = wl.tool(name="fill", read_only=True)(lambda out: out.append(FEE))
    share = wl.tool(name="share", read_only=True)(lambda: dict(zip("ab", [[]] * 2, strict=True)))

    def agent(question):
        out, shared = [], share()
        fill(out)
        shared["a"].append(out[0])
        return shared["b"][0]

    replay = corrected(agent, recorded(agent), None)
    assert (replay.trace.answer, *served_and_live(replay.trace)) == (FEE, 0, 2)
