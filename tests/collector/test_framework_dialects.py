"""What frameworks put in their spans, beyond what the recordings in tests/frameworks show."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whichlayer import _attributes as names
from whichlayer_collector import Ending, StepKind
from whichlayer_collector._dialects import Hints, assemble
from whichlayer_collector._dialects.reading import Call, joined_calls, unwrapped
from whichlayer_collector._span import Event, Span

J = json.dumps
QUESTION, ANSWER = "When does the pool open?", "The pool opens at 7."
ROWS = [{"id": "pool", "text": ANSWER}, {"id": "gym", "text": "The gym never closes."}]
ADK = "gcp.vertex.agent"


def span(name, parent, at, attributes=None, **fields):
    """An id is a name, and what follows "#" tells two of one name apart."""
    start, end = at
    ids = {"trace_id": "t", "span_id": name, "parent_id": parent, "name": name.partition("#")[0]}
    return Span(**ids, start_ns=start, end_ns=end, attributes=attributes or {}, **fields)


def agent(name="desk", parent=None, at=(0, 99), **fields):
    return span(name, parent, at, {names.OPERATION: "invoke_agent"}, **fields)


def tool(name, parent, at, arguments=None, result=None, more=None, **fields):
    attributes = {names.OPERATION: "execute_tool", names.TOOL_NAME: name.partition("#")[0]}
    attributes |= {names.TOOL_ARGUMENTS: arguments, names.TOOL_RESULT: result, **(more or {})}
    return span(name, parent, at, {k: v for k, v in attributes.items() if v is not None}, **fields)


def chat(name, parent, at, asked, said=None, **fields):
    attributes = {names.OPERATION: "chat", names.INPUT_MESSAGES: J(asked)}
    attributes[names.OUTPUT_MESSAGES] = J([said or {"role": "assistant", "content": ANSWER}])
    return span(name, parent, at, attributes, **fields)


def inference(kind, name, parent, at, more=None, **fields):
    return span(name, parent, at, {"openinference.span.kind": kind, **(more or {})}, **fields)


def block(value, **more):
    return {"type": "text", "text": value if isinstance(value, str) else J(value), **more}


def only(spans, **hints):
    [trace] = assemble(spans, Hints(**hints))
    return trace


ASKED = {"role": "user", "content": QUESTION}


@pytest.mark.parametrize(
    "wrapped",
    [
        J(block(ROWS)),
        J([block(row) for row in ROWS]),
        J([block(ROWS, type="input_text")]),
        J([block(ROWS, id="lc_1"), {"type": "image", "data": "AAAA"}]),
        J({"content": [block(row, annotations=None) for row in ROWS], "isError": False}),
        J({"content": [], "structuredContent": {"result": ROWS}}),
        J([{"type": "resource", "resource": {"uri": r["id"], "text": r["text"]}} for r in ROWS]),
        str(ROWS),
        str([block(ROWS)]),
    ],
)
@pytest.mark.parametrize("ours", [{}, {names.KIND: "tool"}], ids=["theirs", "ours"])
def test_rows_are_found_inside_whatever_carried_them(wrapped, ours):
    trace = only([tool("hours", None, (0, 1), result=wrapped, more=ours)])
    assert [(d.id, d.text) for d in trace.documents] == [tuple(row.values()) for row in ROWS]


@pytest.mark.parametrize(
    "result",
    [[{"type": "text", "text": "A.", "id": "a"}], [{"text": "A."}], {"content": ["A."]}, [], "{'a"],
)
def test_a_result_that_only_looks_like_blocks_is_left_alone(result):
    written = result if isinstance(result, str) else J(result)
    assert unwrapped(written) == written


@given(st.lists(st.dictionaries(st.text(), st.integers(-9, 9) | st.text()), min_size=2, max_size=4))
def test_any_rows_come_back_from_a_block_each(rows):
    assert json.loads(unwrapped(J([block(row) for row in rows]))) == rows


def test_a_result_that_mcp_marks_as_an_error_has_failed():
    result = J({"content": [block("no such room")], "isError": True})
    [step] = only([tool("hours", None, (0, 1), result=result)]).steps
    assert (step.ending, step.error, step.documents) == (Ending.ERROR, "no such room", ())


def mcp(parent, name="hours", at=(3, 4), **fields):
    method = {"mcp.method.name": "tools/call"}
    client = span(f"MCP send tools/call {name}", parent, at, method, **fields)
    return [client, tool(f"{name}#server", client.span_id, at, more=method, **fields)]


@pytest.mark.parametrize(
    ("name", "parent"), [("hours", "hours"), ("spa_hours", "spa_hours"), ("hours", "desk")]
)
def test_an_mcp_servers_span_is_the_call_that_the_framework_recorded(name, parent):
    [step] = only([agent(), tool(name, "desk", (2, 5), result=J(ROWS)), *mcp(parent)]).lookups
    assert (step.name, len(step.documents)) == (name, 2)


def test_an_mcp_call_that_no_framework_recorded_is_a_step():
    outer = tool("plan_day", "desk", (2, 5), result="done")
    trace = only([agent(), outer, *mcp("plan_day")])
    assert [step.name for step in trace.lookups] == ["plan_day", "hours"]


def test_a_failure_that_only_mcp_recorded_is_the_tools():
    outer = tool("hours", "desk", (2, 5), result=J(block("The rota is locked.")))
    [step] = only([agent(), outer, *mcp("hours", failed=True)]).lookups
    assert (step.ending, step.error, step.documents) == (Ending.ERROR, "The rota is locked.", None)


def test_a_failure_with_no_message_gets_that_of_its_exception():
    raised = {"exception.type": "spa.errors.Closed", "exception.message": "it is Sunday"}
    failed = tool("hours", None, (0, 1), failed=True, events=(Event("exception", 0, raised),))
    assert only([failed]).steps[0].error == "Closed: it is Sunday"


def test_messages_that_came_as_log_records_are_read():
    request = {"id": "1", "function": {"name": "hours", "arguments": J({"room": "pool"})}}
    bodies = [
        ("system.message", {"content": "Be brief."}),
        ("user.message", {"content": QUESTION}),
        ("assistant.message", {"tool_calls": [request]}),
        ("tool.message", {"id": "1", "content": J(ROWS)}),
        ("choice", {"index": 0, "message": {"role": "assistant", "content": ANSWER}}),
    ]
    events = tuple(Event(f"gen_ai.{name}", 0, {"body": body}) for name, body in bodies)
    model = span("chat", None, (5, 6), {names.OPERATION: "chat"}, events=events)
    trace = only([model], retrievers=frozenset({"hours"}))
    assert (trace.question, trace.answer, trace.instructions) == (QUESTION, ANSWER, ("Be brief.",))
    [search] = trace.steps_of(StepKind.RETRIEVAL)
    assert (search.query, [hit.id for hit in search.documents]) == ("pool", ["pool", "gym"])


def gemini_round(room, result):
    call = {"function_call": {"name": "hours", "args": {"room": room}}}
    response = {"function_response": {"name": "hours", "response": {"result": result}}}
    return [{"role": "model", "parts": [call]}, {"role": "user", "parts": [response]}]


def test_calls_with_no_ids_each_get_their_own_arguments_and_result():
    first, second = gemini_round("sauna", []), gemini_round("pool", ROWS)
    spans = [
        agent(),
        tool("hours#1", "desk", (1, 2)),
        chat("chat#1", "desk", (3, 4), [ASKED, *first], second[0], scope=ADK),
        tool("hours#2", "desk", (5, 6)),
        chat("chat#2", "desk", (7, 8), [ASKED, *first, *second], scope=ADK),
    ]
    found = [(step.arguments["room"], len(step.documents)) for step in only(spans).lookups]
    assert (found, only(spans).gap) == ([("sauna", 0), ("pool", 2)], None)
    assert only(spans[:3] + spans[4:]).gap == "the call of 'hours' has no span"


@given(st.lists(st.sampled_from("ab"), max_size=5), st.sampled_from([None, "same", "own"]))
def test_calls_that_every_prompt_repeats_count_once(rooms, ids):
    told, said = [], []
    for at, room in enumerate(rooms):
        id = str(at) if ids == "own" else ids
        said.append(Call(id, "hours", {"room": room}))
        told.append(list(said))
        said.append(Call(id, result=str(at), is_result=True))
    found = [(call.arguments["room"], call.result) for call in joined_calls([*told, said])]
    assert found == [(room, str(at)) for at, room in enumerate(rooms)]


def test_a_result_with_an_id_is_for_the_request_that_has_none():
    request = {"role": "assistant", "tool_calls": [{"function": {"name": "hours"}}]}
    result = {"role": "tool", "tool_call_id": "call_9", "content": ANSWER}
    model = chat("chat", "desk", (3, 4), [ASKED, request, result])
    trace = only([agent(), tool("hours", "desk", (1, 2), "{}", ANSWER), model])
    assert (trace.gap, len(trace.lookups)) == (None, 1)


def test_thoughts_are_no_part_of_geminis_answer():
    parts = [{"text": "Perhaps at 9?", "thought": True}, {"text": ANSWER}]
    assert only(
        [chat("chat", None, (0, 1), [ASKED], {"role": "model", "parts": parts})]
    ).answer == (ANSWER)


def test_the_answer_of_an_agent_that_adk_uses_as_a_tool_is_no_evidence():
    spans = [
        agent(),
        tool("expert#call", "desk", (1, 6), "{}", J({"result": ANSWER}), scope=ADK),
        agent("expert", "expert#call", (2, 5)),
        chat("chat", "expert", (3, 4), [ASKED]),
    ]
    assert only(spans).documents == ()


def test_adks_typed_answer_is_the_answer_and_no_lookup():
    call = {"function_call": {"name": "set_model_response", "args": {"opens": 7}}}
    spans = [
        agent(),
        chat("chat", "desk", (1, 2), [ASKED], {"role": "model", "parts": [call]}, scope=ADK),
        tool("set_model_response", "desk", (3, 4), '{"opens": 7}', '{"opens": 7}', scope=ADK),
    ]
    assert (only(spans).answer, only(spans).lookups) == ('{"opens":7}', ())


def test_the_tool_that_takes_a_strands_agents_typed_answer_is_no_lookup():
    about = {"gen_ai.system": "strands-agents"}
    about["gen_ai.tool.description"] = "This StructuredOutputTool gives an opening time."
    request = {"role": "assistant", "tool_calls": [{"id": "1", "name": "Time"}]}
    refusal = {"role": "tool", "tool_call_id": "1", "content": "A field is missing."}
    model = chat("chat", "desk", (3, 4), [ASKED, request, refusal])
    trace = only([agent(), tool("Time", "desk", (1, 2), "{}", "No.", about), model])
    assert (trace.lookups, trace.gap) == ((), None)


def test_a_crewai_agent_that_is_asked_directly_has_that_question():
    more = {"input.value": J({"messages": QUESTION}), "output.value": J({"raw": ANSWER})}
    scope = "openinference.instrumentation.crewai"
    trace = only([inference("AGENT", "desk.kickoff", None, (0, 9), more, scope=scope)])
    assert (trace.question, trace.answer) == (QUESTION, ANSWER)


def test_a_clients_own_span_inside_a_traced_model_call_is_that_call():
    counts = {names.OPERATION: "chat", names.INPUT_TOKENS: 30, names.OUTPUT_TOKENS: 4}
    trace = only([chat("traced", None, (0, 9), [ASKED]), span("client", "traced", (1, 8), counts)])
    assert [(s.name, s.prompt, s.input_tokens) for s in trace.steps] == [("traced", QUESTION, 30)]
    assert (trace.answer, trace._content_switch) == (ANSWER, None)


@pytest.mark.parametrize(("scope", "calls"), [("client", 1), ("instrumentation", 2)])
def test_a_clients_own_span_beside_a_traced_stream_is_that_call(scope, calls):
    counts = {names.OPERATION: "chat", names.INPUT_TOKENS: 30, names.OUTPUT_TOKENS: 4}
    stream = chat("stream", "desk", (1, 9), [ASKED], scope="instrumentation")
    stream = replace(stream, attributes=stream.attributes | counts)
    trace = only([agent(), stream, span("client", "desk", (2, 8), counts, scope=scope)])
    assert (len(trace.steps), trace.input_tokens) == (calls, 30 * calls)


def test_a_requests_tags_hold_for_the_agent_below_it():
    request = span("POST /ask", None, (0, 99), {"release": "42", "plan": "free"})
    desk = span("desk", "POST /ask", (1, 9), {names.OPERATION: "invoke_agent", "plan": "pro"})
    assert only([request, desk]).tags == {"release": "42", "plan": "pro"}


def test_a_step_of_ours_around_a_bare_client_has_its_question_and_answer():
    request = span("request", None, (0, 9), {names.KIND: "step"})
    trace = only([request, chat("chat", "request", (1, 8), [ASKED])])
    assert (trace.question, trace.answer) == (QUESTION, ANSWER)


def test_two_runs_of_adk_under_one_request_are_two_traces():
    spans = [span("POST /ask", None, (0, 99))]
    for n in (1, 2):
        spans += [
            span(f"invocation#{n}", "POST /ask", (n * 10, n * 10 + 9), scope=ADK),
            agent(f"front#{n}", f"invocation#{n}", (n * 10 + 1, n * 10 + 2)),
            agent(f"desk#{n}", f"invocation#{n}", (n * 10 + 3, n * 10 + 8)),
            chat(
                f"chat#{n}", f"desk#{n}", (n * 10 + 4, n * 10 + 5), [ASKED | {"content": f"Q{n}"}]
            ),
        ]
    found = [(trace.span_id, trace.question) for trace in assemble(spans)]
    assert found == [("invocation#1", "Q1"), ("invocation#2", "Q2")]


def test_a_strands_swarm_is_one_trace_and_its_hand_off_no_lookup():
    strands = {"gen_ai.system": "strands-agents"}
    spans = [
        span("invoke_swarm", None, (0, 99), strands | {names.OPERATION: "invoke_swarm"}),
        agent("front", "invoke_swarm", (1, 4)),
        tool("handoff_to_agent", "front", (2, 3), "{}", "Handed off", strands),
        agent("desk", "invoke_swarm", (5, 8)),
    ]
    assert [(step.name, step.kind) for step in only(spans).steps] == [
        (name, StepKind.STEP) for name in ("front", "handoff_to_agent", "desk")
    ]


@pytest.mark.parametrize("named", [{names.TOOL_NAME: "hours"}, {}])
def test_openllmetrys_suffix_is_no_part_of_a_tools_name(named):
    trace = only([span("hours.tool", None, (0, 1), {"traceloop.span.kind": "tool", **named})])
    assert [step.name for step in trace.lookups] == ["hours"]


@pytest.mark.parametrize(
    "passed", [(["pool"], {"day": 1}), ([{"room": "pool", "day": 1}], {}), (["pool", 1], {})]
)
def test_arguments_that_smolagents_code_passed_by_position_get_their_names(passed):
    given = {"args": passed[0], "sanitize_inputs_outputs": False, "kwargs": passed[1]}
    more = {"input.value": J(given), "tool.parameters": J({"room": {}, "day": {}})}
    scope = "openinference.instrumentation.smolagents"
    [step] = only([inference("TOOL", "hours", None, (0, 1), more, scope=scope)]).steps
    assert step.arguments == {"room": "pool", "day": 1}


def test_a_graphs_nodes_are_steps_and_its_plumbing_is_not():
    inside = {"metadata": J({"langgraph_node": "look_up"})}
    spans = [
        inference("CHAIN", "LangGraph", None, (0, 9)),
        inference("CHAIN", "look_up", "LangGraph", (1, 8), inside),
        inference("CHAIN", "look_up#inner", "look_up", (2, 7), inside),
        inference("CHAIN", "RunnableSequence", "look_up#inner", (3, 6), inside),
        inference("TOOL", "hours", "RunnableSequence", (4, 5), inside),
    ]
    steps = [(step.name, step.parent_id) for step in only(spans).steps]
    assert steps == [("look_up", None), ("hours", "look_up")]


@pytest.mark.parametrize(
    ("bare", "switch"),
    [
        (tool("hours", None, (0, 1)), "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"),
        (tool("hours", None, (0, 1), scope="pydantic-ai"), "include_content"),
        (
            inference("LLM", "m", None, (0, 1), {"input.value": "__REDACTED__"}),
            "OPENINFERENCE_HIDE",
        ),
        (span("hours", None, (0, 1), {"traceloop.span.kind": "tool"}), "TRACELOOP_TRACE_CONTENT"),
    ],
)
def test_a_trace_with_no_text_knows_its_librarys_switch(bare, switch):
    assert switch in only([bare])._content_switch


def test_a_trace_with_all_its_text_advises_nothing():
    whole = [agent(), tool("hours", "desk", (1, 2), "{}", "7"), chat("m", "desk", (3, 4), [ASKED])]
    assert only(whole)._content_switch is None
    assert (
        only([*whole, replace(tool("more", "desk", (1, 2)), failed=True)])._content_switch is None
    )
