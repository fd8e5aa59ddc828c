import gzip
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whichlayer_collector import Ending, StepKind, Turn
from whichlayer_collector._dialects import assemble
from whichlayer_collector._otlp import decode_spans
from whichlayer_collector._otlp.json_form import parse_json
from whichlayer_collector._span import Span
from whichlayer_evaluators import Case
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._settings import Settings

QUESTION = "What does express shipping cost?"
ANSWER = "Express shipping costs 12 euros."
CASE = Case(
    id="c",
    question=QUESTION,
    must_include=["12 euros"],
    relevant_docs=[{"ids": ["shipping"]}],
    expected_sources=["policies"],
    should_escalate=False,
)
KIND = "openinference.span.kind"


def span(id, parent, at, attributes=None, **fields):
    written = {
        key: json.dumps(value) if isinstance(value, list | dict) else value
        for key, value in (attributes or {}).items()
        if value is not None
    }
    return Span(
        trace_id="t",
        span_id=id,
        parent_id=parent,
        name=id,
        start_ns=at[0],
        end_ns=at[1],
        attributes=written,
        **fields,
    )


def inference(kind, id, parent, at, given=None, made=None, more=None, **fields):
    attributes = {KIND: kind, "input.value": given, "output.value": made, **(more or {})}
    return span(id, parent, at, attributes, **fields)


def genai(operation, id, parent, at, **attributes):
    named = {f"gen_ai.{key.replace('__', '.')}": value for key, value in attributes.items()}
    return span(id, parent, at, {"gen_ai.operation.name": operation, **named})


def said(role, text=None, **part):
    return {"role": role, "parts": [part or {"type": "text", "content": text}]}


ROWS = [{"id": "shipping", "text": ANSWER}]
ASKED = said("user", QUESTION)
CALL = said("assistant", type="tool_call", id="1", name="policies", arguments={"query": QUESTION})
RESULT = said("tool", type="tool_call_response", id="1", response=ROWS)
TOOLS = [{"type": "function", "name": "policies"}]
REPLY = said("assistant", ANSWER)


def chat(id, at, asked, reply, parent="agent"):
    messages = {"input__messages": asked, "output__messages": [reply]}
    return genai("chat", id, parent, at, tool__definitions=TOOLS, **messages)


def policies(result=ROWS):
    call = {"tool__call__arguments": {"query": QUESTION}, "tool__call__result": result}
    return genai("execute_tool", "policies", "agent", (3, 4), **call)


AGENT = genai("invoke_agent", "agent", None, (0, 9))
LOOP = [
    AGENT,
    chat("first", (1, 2), [ASKED], CALL),
    policies(),
    chat("last", (5, 6), [ASKED, CALL, RESULT], REPLY),
]
HIT = {
    "retrieval.documents.0.document.id": "shipping",
    "retrieval.documents.0.document.content": ANSWER,
}


def pipeline(prompt=ANSWER, name="", parent=None, at=0):
    top = f"chain{name}"
    told = {"llm.input_messages.0.message.role": "user"}
    told["llm.input_messages.0.message.content"] = f"Use this: {prompt}"
    return [
        inference("CHAIN", top, parent, (at, at + 9), {"input": QUESTION + name}, ANSWER),
        inference("RETRIEVER", f"policies{name}", top, (at + 1, at + 2), QUESTION, more=HIT),
        inference("LLM", f"model{name}", top, (at + 3, at + 4), made=ANSWER, more=told),
    ]


def scored(spans):
    [trace] = assemble(spans)
    return Scorer(Settings()).score(trace, CASE)


def statuses(spans, *checks):
    outcome = scored(spans)
    return [outcome.checks[name].status for name in checks]


def public_trace(public_data, name):
    data = (public_data / "traces" / name).read_bytes()
    requests = parse_json(gzip.decompress(data) if name.endswith(".gz") else data)
    [trace] = assemble(s for request in requests for s in decode_spans(request.SerializeToString()))
    return trace


def test_a_real_langchain_trace_whose_root_has_no_input_is_read(public_data):
    trace = public_trace(public_data, "langchain_openinference.json.gz")
    assert trace.question == "what was meta's revenue in Q4 2023"
    assert trace.answer == "Meta Platforms Inc.'s revenue in Q4 2023 was $40.1 billion."
    assert (trace.span_count, trace.input_tokens, trace.output_tokens) == (18, 629, 19)
    assert trace.gap is None
    search, model = trace.steps
    assert (search.source, search.query) == ("VectorStoreRetriever", trace.question)
    assert [(d.id, d.metadata["source"]) for d in search.documents] == [
        (None, "data/meta_q4_2023.txt")
    ] * 3
    assert search.documents[0].text in model.prompt


def test_the_specifications_lone_span_is_kept_and_marked(public_data):
    trace = public_trace(public_data, "otlp_spec_example.json")
    assert trace.span_count == 1
    assert "never arrived" in trace.gap


@pytest.mark.parametrize("spans", [LOOP, pipeline()])
def test_a_sound_trace_is_correct_in_any_order_and_with_repeats(spans):
    assert assemble(spans) == assemble([*reversed(spans), *spans])
    [trace] = assemble(spans)
    assert (trace.question, trace.answer, trace.gap) == (QUESTION, ANSWER, None)
    assert scored(spans).bucket == "correct"


def test_history_has_no_tool_traffic_and_the_answer_no_reasoning():
    before = [said("system", "Be brief."), said("user", "Hi"), CALL, RESULT, said("model", "Yes?")]
    reply = {"role": "assistant", "parts": [{"type": "reasoning", "content": "Hm."}]}
    reply["parts"] += REPLY["parts"]
    [trace] = assemble([AGENT, chat("only", (1, 2), [*before, ASKED], reply)])
    assert trace.history == (Turn("user", "Hi"), Turn("assistant", "Yes?"))
    assert (trace.answer, trace.gap, trace.lookups) == (ANSWER, None, ())
    assert ANSWER in trace.given[0].text


def test_evidence_that_is_not_in_the_prompt_fails_context():
    assert statuses(pipeline(prompt="nothing"), "recall", "context") == ["pass", "fail"]


def test_tools_on_offer_and_none_called_fails_routing_and_recall():
    spans = [AGENT, chat("only", (1, 2), [ASKED], REPLY)]
    assert statuses(spans, "routing", "recall") == ["fail", "fail"]


@pytest.mark.parametrize("lost", [{"agent"}, {"policies"}, {"policies", "first"}])
def test_lost_spans_of_a_tool_loop_are_a_gap_and_no_miss(lost):
    spans = [span for span in LOOP if span.span_id not in lost]
    assert statuses(spans, "routing", "recall") == ["error", "error"]
    assert scored(spans).cause is None


def test_a_call_that_was_asked_for_and_never_seen_is_no_miss():
    assert "fail" not in statuses(LOOP[:2], "routing", "recall")


def test_a_lost_span_inside_an_agent_is_a_gap():
    spans = [replace(s, parent_id="lost") if s.name == "policies" else s for s in LOOP]
    [trace] = assemble(spans)
    assert (trace.span_count, trace.gap) == (4, "the span above 'policies' never arrived")


@pytest.mark.parametrize("spans", [LOOP, pipeline()])
def test_a_missing_caller_is_harmless(spans):
    called = [replace(spans[0], parent_id="gateway"), *spans[1:]]
    assert scored([*called, span("sql", "gateway", (2, 3))]).bucket == "correct"


def test_dropped_attributes_are_a_gap():
    chain, search, model = pipeline()
    spans = [chain, replace(search, attributes={KIND: "RETRIEVER"}, dropped=23), model]
    assert "dropped 23" in scored(spans).checks["recall"].reason


def test_tools_that_are_not_traced_are_read_from_the_messages():
    spans = [span("agent", None, (0, 9)), LOOP[1], LOOP[3]]
    [call] = assemble(spans)[0].lookups
    assert (call.name, call.arguments) == ("policies", {"query": QUESTION})
    assert scored(spans).bucket == "correct"


BARE = [AGENT, genai("retrieval", "search", "agent", (1, 2), data_source__id="policies")]
REDACTED = [
    replace(s, attributes=dict.fromkeys(s.attributes, "__REDACTED__") | {KIND: s.attributes[KIND]})
    for s in pipeline()
]


@pytest.mark.parametrize("spans", [BARE, REDACTED])
def test_content_that_was_not_recorded_is_an_error(spans):
    checks = ("recall", "rewrite", "correctness", "faithfulness", "escalation")
    assert statuses(spans, *checks) == ["error"] * 5
    assert statuses(spans, "routing") == ["pass"]
    assert scored(spans).bucket == "ungraded"


@pytest.mark.parametrize("result", [ANSWER, json.dumps(ROWS)[:12]])
def test_a_result_that_shows_no_ids_is_no_miss(result):
    assert statuses([*LOOP[:2], policies(result), LOOP[3]], "recall") == ["error"]


def test_a_result_that_its_span_lacks_is_read_from_the_next_prompt_if_there_is_one():
    assert statuses([*LOOP[:2], policies(None), LOOP[3]], "recall") == ["pass"]
    assert statuses([*LOOP[:2], policies(None)], "recall") == ["error"]


@pytest.mark.parametrize("made", ["[]", {"documents": []}])
def test_a_search_that_found_nothing_is_a_miss(made):
    chain, _, model = pipeline()
    search = inference("RETRIEVER", "policies", "chain", (1, 2), QUESTION, made)
    assert statuses([chain, search, model], "recall") == ["fail"]


def test_flattened_documents_keep_their_rank_past_ten():
    hits = {f"retrieval.documents.{n}.document.id": n for n in sorted(range(12), key=str)}
    [trace] = assemble([inference("RETRIEVER", "search", None, (0, 1), more=hits)])
    assert [document.id for document in trace.documents] == [str(n) for n in range(12)]


@pytest.mark.parametrize(
    ("agent", "wrapper", "calls", "total"),
    [
        (300, None, (100, 200), 300),
        (100, 100, (100,), 100),
        (300, None, (None, None), 300),
        (300, None, (100, None), 300),
        (None, 100, (None,), 100),
        (None, None, (None,), None),
    ],
)
def test_tokens_count_once(agent, wrapper, calls, total):
    spans = [
        genai("invoke_agent", "agent", None, (0, 9), usage__input_tokens=agent),
        inference("LLM", "wrapper", "agent", (1, 8), more={"llm.token_count.prompt": wrapper}),
        *(
            genai("chat", f"call {n}", "wrapper", (2, 3), usage__input_tokens=tokens)
            for n, tokens in enumerate(calls)
        ),
    ]
    assert assemble(spans)[0].input_tokens == total


def test_graph_nodes_that_are_named_agent_are_one_trace():
    nodes = [inference("AGENT", f"agent {at}", "chain", (at, at + 1)) for at in (5, 7)]
    [trace] = assemble([*pipeline(), *nodes])
    assert (trace.question, trace.answer, trace.sources) == (QUESTION, ANSWER, {"policies"})


def test_a_search_before_the_agent_belongs_to_it():
    search = inference("RETRIEVER", "policies", "app", (1, 2), QUESTION, more=HIT)
    agent = inference("AGENT", "agent", "app", (3, 4), f"{ANSWER} {QUESTION}", ANSWER)
    [trace] = assemble([span("app", None, (0, 9)), search, agent])
    assert (trace.question, trace.answer, len(trace.documents)) == (QUESTION, ANSWER, 1)


def test_questions_below_one_span_are_kept_apart():
    spans = [span("app", None, (0, 30)), *pipeline(name="a", parent="app")]
    spans += pipeline(name="b", parent="app", at=10)
    assert [trace.question for trace in assemble(spans)] == [f"{QUESTION}a", f"{QUESTION}b"]


def test_a_chain_that_failed_inside_a_sound_span_crashed():
    chain = inference("CHAIN", "chain", "app", (1, 2), QUESTION, failed=True, status_message="no")
    [trace] = assemble([span("app", None, (0, 9)), chain])
    assert (trace.ending, trace.error) == (Ending.ERROR, "no")


def test_what_a_model_wrote_inside_a_tool_is_no_evidence():
    inner = [
        inference("CHAIN", "engine", "policies", (3, 4), QUESTION, ANSWER),
        inference("LLM", "writer", "engine", (3, 4), made=ANSWER),
    ]
    spans = [*LOOP[:2], policies(ANSWER), *inner, LOOP[3]]
    assert assemble(spans)[0].steps_of(StepKind.TOOL)[0].documents == ()
    assert statuses(spans, "faithfulness") == ["fail"]


def test_an_objects_repr_is_not_the_answer():
    _, search, model = pipeline()
    chain = inference("CHAIN", "chain", None, (0, 9), QUESTION, "StopEvent(result=AgentOutput(...")
    assert assemble([chain, search, model])[0].answer == ANSWER


@pytest.mark.parametrize("written", [QUESTION, str({"query": QUESTION})])
def test_a_tools_bare_argument_gets_its_name_from_the_models_request(written):
    tool = inference("TOOL", "policies", "agent", (3, 4), written, ROWS)
    [trace] = assemble([*LOOP[:2], tool, LOOP[3]])
    assert trace.lookups[0].arguments == {"query": QUESTION}


FIELDS = ["role", "parts", "type", "content", "messages", "id", "name", "kwargs", "documents"]
WORDS = ["user", "tool", "assistant", "tool_call", "tool_call_response", "text", '{"a', ""]
VALUES = st.recursive(
    st.booleans() | st.integers(-5, 5) | st.floats() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner),
    max_leaves=6,
)
KNOWN = [*LOOP, *pipeline(), *BARE, inference("TOOL", "t", None, (0, 1), "a", "b")]
KEYS = st.sampled_from(sorted({key for known in KNOWN for key in known.attributes}))
IDS = st.sampled_from("abcde")
SPANS = st.builds(
    lambda like, id, parent, changes: replace(
        like, span_id=id, parent_id=parent, attributes={**like.attributes, **changes}
    ),
    st.sampled_from(KNOWN),
    IDS,
    st.none() | IDS,
    st.dictionaries(KEYS, VALUES | VALUES.map(json.dumps), max_size=4),
)


@given(st.lists(SPANS, min_size=1, max_size=6))
def test_any_parents_and_any_values_give_traces_with_no_span_counted_twice(spans):
    counted = sum(trace.span_count for trace in assemble(spans))
    assert 1 <= counted <= len({span.span_id for span in spans})
