"""Spans in the shapes that OpenLLMetry, Langfuse, MLflow and the Vercel AI SDK write."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whichlayer_collector import StepKind, _dialects
from whichlayer_collector._dialects import Hints, Price, assemble
from whichlayer_collector._span import Span
from whichlayer_evaluators import Case
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._settings import Settings

QUESTION, ANSWER = "What is the fee?", "The fee is $15."
HITS = [{"id": "fees", "page_content": ANSWER, "metadata": {"page": 3}}]
MESSAGES = [{"role": "system", "content": ANSWER}, {"role": "user", "content": QUESTION}]
J = json.dumps


def tree(root, *children):
    """Each is a name and attributes. The children run one after another."""
    top = Span(trace_id="t", span_id="0", name=root[0], end_ns=100, attributes=root[1])
    return [top] + [
        replace(
            top,
            span_id=str(n),
            parent_id="0",
            name=name,
            start_ns=n * 10,
            end_ns=n * 10 + 5,
            attributes=attributes,
        )
        for n, (name, attributes) in enumerate(children, 1)
    ]


def entity(kind, name, given, returned, **more):
    fields = {"span.kind": kind, "entity.name": name}
    fields |= {"entity.input": J(given), "entity.output": J(returned)}
    fields["association.properties.session_id"] = "s"
    return f"{name}.{kind}", {f"traceloop.{key}": value for key, value in fields.items()} | more


def observation(kind, name, given, returned, **more):
    fields = {"type": kind, "input": J(given), **more}
    fields["output"] = returned if isinstance(returned, str) else J(returned)
    return name, {f"langfuse.observation.{k}": v for k, v in fields.items()} | {"session.id": "s"}


def mlflow(kind, name, given, returned, **more):
    fields = {"spanType": kind, "spanInputs": given, "spanOutputs": returned, **more}
    return name, {f"mlflow.{k}": J(v) for k, v in fields.items()} | {"session.id": J("s")}


def vercel(operation, **fields):
    fields |= {"operationId": operation, "telemetry.metadata.session_id": "s"}
    return operation, {f"ai.{key}": value for key, value in fields.items()}


def called(*args, **kwargs):
    return {"args": args, "kwargs": kwargs}


def in_callback(**fields):
    return {**fields, "tags": [], "metadata": {}, "kwargs": {"name": "x"}}


def parts(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


RETRIEVE = {"gen_ai.operation.name": "vector_db_retrieve"}
CHAT = {
    "traceloop.workflow.name": "support",
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "small",
    "gen_ai.input.messages": J([parts("system", ANSWER), parts("user", QUESTION)]),
    "gen_ai.output.messages": J([parts("assistant", ANSWER)]),
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.output_tokens": 10,
    "gen_ai.usage.cache_read.input_tokens": 40,
}
OLD_CHAT = {
    "llm.request.type": "chat",
    "gen_ai.request.model": "small",
    **{f"gen_ai.prompt.{n}.{k}": v for n, said in enumerate(MESSAGES) for k, v in said.items()},
    "gen_ai.completion.0.content": ANSWER,
    "gen_ai.usage.prompt_tokens": 100,
    "gen_ai.usage.completion_tokens": 10,
    "gen_ai.usage.cache_read_input_tokens": 40,
}
REPLY = {"role": "assistant", "content": ANSWER}
OPENAI_USAGE = {
    "prompt_tokens": 100,
    "completion_tokens": 10,
    "prompt_tokens_details": {"cached_tokens": 40},
}
SPLIT_USAGE = {
    "input": 60,
    "input_cache_read": 40,
    "output": 6,
    "output_reasoning": 4,
    "total": 110,
}
MLFLOW_USAGE = {"input_tokens": 100, "output_tokens": 10, "cache_read_input_tokens": 40}
VERCEL_MODEL = {
    "model.id": "small",
    "usage.inputTokens": 100,
    "usage.outputTokens": 10,
    "usage.cachedInputTokens": 40,
    "response.text": ANSWER,
}
RESULT = {"type": "tool-result", "toolCallId": "1", "toolName": "search", "output": HITS}


def generation(usage, **more):
    more |= {"usage_details": J(usage), "model.name": "small"}
    return observation("generation", "chat", MESSAGES, REPLY, **more)


TRACES = {
    "openllmetry": tree(
        entity("workflow", "support", called(QUESTION), ANSWER),
        entity("task", "search", called("fee"), HITS),
        ("openai.chat", CHAT),
    ),
    "openllmetry with langchain and its old names": tree(
        entity(
            "workflow", "support", in_callback(inputs=QUESTION), {"outputs": ANSWER, "kwargs": {}}
        ),
        entity("task", "search", in_callback(query="fee"), {"documents": HITS}, **RETRIEVE),
        ("openai.chat", OLD_CHAT),
    ),
    "langfuse": tree(
        observation("span", "support", called(QUESTION), ANSWER),
        observation("retriever", "search", called("fee"), HITS),
        generation(OPENAI_USAGE),
    ),
    "langfuse with langchain": tree(
        observation("chain", "support", {"messages": MESSAGES}, {"messages": [*MESSAGES, REPLY]}),
        observation(
            "tool", "search", {"query": "fee"}, {"id": "m", "tool_call_id": "1", "content": J(HITS)}
        ),
        generation(SPLIT_USAGE),
    ),
    "mlflow": tree(
        mlflow("UNKNOWN", "support", {"question": QUESTION}, ANSWER),
        mlflow("RETRIEVER", "search", {"query": "fee", "k": 2}, HITS),
        mlflow(
            "CHAT_MODEL",
            "Completions",
            {"messages": MESSAGES},
            {"choices": [{"message": REPLY}]},
            **{"llm.model": "small", "chat.tokenUsage": MLFLOW_USAGE},
        ),
    ),
    "vercel": tree(
        vercel(
            "ai.generateText",
            prompt=J({"system": "Be brief", "prompt": QUESTION}),
            **{"telemetry.functionId": "support"},
            **VERCEL_MODEL,
        ),
        vercel(
            "ai.toolCall",
            **{"toolCall.name": "search", "toolCall.args": J({"query": "fee"})},
            **{"toolCall.result": J(HITS)},
        ),
        vercel(
            "ai.generateText.doGenerate",
            **{"prompt.messages": J([*MESSAGES, {"role": "tool", "content": [RESULT]}])},
            **VERCEL_MODEL,
        ),
    ),
}
HINTS = Hints(
    sources={"search": "policies"},
    retrievers=frozenset({"search"}),
    id_key="page",
    prices={"small": Price(input=2, output=10, cache_read=1)},
)
CASE = Case(id="a", question=QUESTION, must_include=["$15"], relevant_docs=[{"ids": ["fees"]}])
each_dialect = pytest.mark.parametrize("spans", TRACES.values(), ids=TRACES)


def outcome(spans, case=CASE):
    [trace] = assemble(spans, HINTS)
    return Scorer(Settings()).score(trace, case)


def rewritten(span, pattern, change):
    changed = {k: change(v) if re.search(pattern, k) else v for k, v in span.attributes.items()}
    return replace(span, attributes={k: v for k, v in changed.items() if v is not None})


@each_dialect
def test_every_dialect_tells_the_same_story(spans):
    [trace] = assemble(spans, HINTS)
    assert (trace.name, trace.question, trace.answer) == ("support", QUESTION, ANSWER)
    search, model = trace.steps
    assert (search.kind, search.source, search.query) == (StepKind.RETRIEVAL, "policies", "fee")
    assert [(d.id, d.text, d.source) for d in search.documents] == [("fees", ANSWER, "policies")]
    assert model.prompt.startswith(f"{ANSWER}\n\n{QUESTION}")
    assert (model.output, trace.input_tokens, trace.output_tokens) == (ANSWER, 100, 10)
    assert trace.cost == pytest.approx((60 * 2 + 40 * 1 + 10 * 10) / 1e6)
    assert (trace.tags, trace.gap) == ({"session": "s"}, None)
    assert outcome(spans).bucket == "correct"


@each_dialect
def test_an_agent_below_a_web_request_is_still_found(spans):
    request = Span(trace_id="t", span_id="http", name="POST /ask", end_ns=200)
    [trace] = assemble([request, replace(spans[0], parent_id="http"), *spans[1:]], HINTS)
    assert (trace.question, trace.answer, trace.gap) == (QUESTION, ANSWER, None)


@each_dialect
@pytest.mark.parametrize("damage", [lambda value: value[:20], lambda _: None], ids=["cut", "off"])
def test_results_that_are_cut_off_or_not_recorded_are_no_retrieval_miss(spans, damage):
    search = rewritten(spans[1], "(?i)outputs?$|result$", damage)
    assert outcome([spans[0], search, spans[2]]).checks["recall"].status == "error"


@each_dialect
def test_a_search_that_found_nothing_is_a_miss(spans):
    search = rewritten(spans[1], "(?i)outputs?$|result$", lambda _: "[]")
    assert outcome([spans[0], search, spans[2]]).checks["recall"].status == "fail"


def test_an_answer_that_is_cut_off_is_not_scored():
    top, *rest = TRACES["mlflow"]
    assert (
        outcome([rewritten(top, "Outputs", lambda v: v[:9]), *rest]).checks["recall"].score is None
    )


def test_a_state_that_holds_the_facts_is_not_the_answer():
    [trace] = assemble(tree(mlflow("AGENT", "support", {"question": QUESTION}, {"docs": HITS})))
    assert trace.answer is None


def test_a_vercel_tool_result_with_no_span_is_a_gap():
    top, _, model = TRACES["vercel"]
    assert "search" in assemble([top, model])[0].gap


def test_a_vercel_ranking_picks_among_the_documents_offered():
    ranking = [J({"index": 1, "relevanceScore": 0.9})]
    rerank = vercel("ai.rerank.doRerank", documents=[J("One."), J("Two.")], ranking=ranking)
    [step] = assemble(tree(("request", {}), rerank))[0].steps
    assert [(d.text, d.score) for d in step.documents] == [("Two.", 0.9)]


def test_a_forbidden_argument_passed_by_position_does_not_pass():
    case = Case(
        id="a", question=QUESTION, forbidden_tools=[{"name": "refund", "arguments": {"sum": 9}}]
    )
    top = observation("agent", "support", called(QUESTION), ANSWER)
    by_position = tree(top, observation("tool", "refund", called(9), "done"))
    by_name = tree(top, observation("tool", "refund", called(sum=9), "done"))
    assert outcome(by_position, case).checks["tools"].status == "error"
    assert outcome(by_name, case).bucket == "violated"


@pytest.mark.parametrize(("level", "status"), [("ERROR", "fail"), ("WARNING", "pass")])
def test_a_tool_that_langfuse_marks_by_its_level_alone_has_failed(level, status):
    tool = observation("tool", "payouts", called(), None, level=level, status_message="timed out")
    spans = tree(observation("agent", "support", QUESTION, ANSWER), tool)
    result = outcome(spans, Case(question=QUESTION)).checks["tool_errors"]
    assert (result.status, "timed out" in result.reason) == (status, status == "fail")


def test_the_cost_that_langfuse_was_told_is_kept_unless_the_table_has_the_model():
    spans = tree(generation(OPENAI_USAGE, cost_details=J({"input": 0.25, "output": 0.5})))
    assert assemble(spans)[0].cost == 0.75
    assert assemble(spans, HINTS)[0].cost == pytest.approx(0.00026)


@pytest.mark.parametrize(
    ("result", "hits"),
    [
        (["One.", "Two."], [(None, "One."), (None, "Two.")]),
        ({"total": 1, "items": [{"id": 7, "fee": 15}]}, [("7", '{"id":7,"fee":15}')]),
        ([{"text": "One.", "metadata": {"page": 3}}], [("3", "One.")]),
        ([{"page": 4, "fee": 15}], [("4", '{"page":4,"fee":15,"id":4}')]),
        ("Just text.", [(None, "Just text.")]),
        (None, []),
    ],
)
def test_a_tool_marked_as_a_retriever_gives_its_hits(result, hits):
    [trace] = assemble(tree(mlflow("TOOL", "search", {"terms": "fee", "k": 1}, result)), HINTS)
    assert [(d.id, d.text) for d in trace.documents] == hits
    assert trace.lookups[0].query == "fee"


def test_a_span_that_no_dialect_knows_consults_the_source_it_is_mapped_to():
    spans = [*TRACES["mlflow"], Span(trace_id="t", span_id="q", parent_id="0", name="SELECT pay")]
    assert assemble(spans)[0].sources == {"search"}
    assert assemble(spans, Hints(sources={"SELECT pay": "ledger"}))[0].sources == {
        "search",
        "ledger",
    }


DIALECTS = Path(_dialects.__file__).parent


def literals(*folders):
    paths = (path for name in folders for path in (DIALECTS / name).glob("*.py"))
    source = "".join(path.read_text() for path in paths)
    return sorted(set(re.findall(r'"([\w.-]+)"', source)))


WORDS = st.sampled_from(literals("reading", "libraries"))
SCALARS = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats() | WORDS
VALUES = st.recursive(
    SCALARS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=8,
)
DEEP = st.sampled_from(["[" * n + "]" * n for n in (200, 1000, 5000)])
ODD = VALUES | VALUES.map(J) | VALUES.map(lambda v: J(v)[:-1]) | st.binary(max_size=3) | DEEP


@each_dialect
@settings(max_examples=60)
@given(data=st.data())
def test_no_attribute_values_make_a_dialect_raise(spans, data):
    odd = []
    for span in spans:
        keys = st.sampled_from(sorted(span.attributes)) | WORDS
        changes = data.draw(st.dictionaries(keys, ODD, max_size=4))
        odd.append(replace(span, attributes={**span.attributes, **changes}))
    for trace in (*assemble(odd), *assemble(odd, HINTS)):
        assert isinstance(trace.question, str | None) and isinstance(trace.answer, str | None)
        assert trace.cost is None or 0 <= trace.cost < float("inf")
