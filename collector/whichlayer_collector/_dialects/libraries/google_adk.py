"""Google ADK: both schemas of its own spans, and those that OpenInference puts in their place.

Schema 2 is the GenAI conventions. Schema 1 keeps its text under `gcp.vertex.agent.`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from whichlayer import _attributes as names
from whichlayer_collector._dialects.libraries.genai import (
    SYSTEM_INSTRUCTIONS,
    TOOL_DEFINITIONS,
    read_genai,
)
from whichlayer_collector._dialects.libraries.openinference import read_openinference
from whichlayer_collector._dialects.reading import (
    Reading,
    as_hand_off,
    as_text,
    as_typed_answer,
    mapping,
    objects,
    plumbing,
    read_question,
)
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Step, StepKind

_SCOPE = "gcp.vertex.agent"
_SCOPES = (_SCOPE, "openinference.instrumentation.google_adk")
_REQUEST, _RESPONSE = f"{_SCOPE}.llm_request", f"{_SCOPE}.llm_response"
_ARGUMENTS, _RESULT = f"{_SCOPE}.tool_call_args", f"{_SCOPE}.tool_response"
_MARKS = (_REQUEST, _ARGUMENTS, f"{_SCOPE}.event_id", f"{_SCOPE}.invocation_id")
_WITHHELD = "{}"

_MERGED = "(merged tools)"
"""The span in which the results of parallel calls are put into one message."""
_HAND_OFFS = ("transfer_to_agent", "exit_loop")
_TYPED_ANSWER = "set_model_response"
_SWITCH = "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"
_SCHEMA_1_SWITCH = "set ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true"


def read_google_adk(span: Span) -> Reading | None:
    attributes = span.attributes
    if span.scope not in _SCOPES and not any(key in attributes for key in _MARKS):
        return None
    operation = attributes.get(names.OPERATION)
    if attributes.get(names.TOOL_NAME) == _MERGED:
        return plumbing(span)
    if operation == "invoke_node":
        node = Step(kind=StepKind.STEP, name=span.name.removeprefix("invoke_node "))
        return Reading(step=node, is_chain=True, is_node=True)
    if reading := read_openinference(span):
        reading = _by_openinference(span, reading)
    elif span.name.partition(" [")[0] == "invocation":
        # Agents that hand off to one another lie side by side below it.
        return Reading(step=Step(kind=StepKind.STEP, name=span.name), is_agent=True)
    elif reading := read_genai(replace(span, attributes=_in_schema_2(span))):
        switch = _SCHEMA_1_SWITCH if _REQUEST in attributes else _SWITCH
        reading = replace(reading, content_switch=switch)
    return reading and _with_own_results(reading)


def _in_schema_2(span: Span) -> dict[str, Any]:
    attributes = span.attributes
    added: dict[str, Any] = {}
    if _ARGUMENTS in attributes:
        added[names.OPERATION] = "execute_tool"
        # A tool may have no arguments, or an empty result. Both at once means withheld.
        if attributes.get(_RESULT, _WITHHELD) != _WITHHELD or attributes[_ARGUMENTS] != _WITHHELD:
            added[names.TOOL_ARGUMENTS] = attributes[_ARGUMENTS]
            added[names.TOOL_RESULT] = attributes.get(_RESULT)
    elif _REQUEST in attributes:
        added[names.OPERATION] = "generate_content"
        if request := mapping(attributes[_REQUEST]):
            config = mapping(request.get("config"))
            system = config.get("system_instruction")
            tools = objects(config.get("tools"))
            added[names.INPUT_MESSAGES] = request.get("contents")
            added[SYSTEM_INSTRUCTIONS] = mapping(system).get("parts") or system
            added[TOOL_DEFINITIONS] = tools
        if content := mapping(attributes.get(_RESPONSE)).get("content"):
            added[names.OUTPUT_MESSAGES] = [content]
    return {**added, **attributes}


def _by_openinference(span: Span, reading: Reading) -> Reading:
    if reading.step.kind is StepKind.TOOL:
        # The result is inside Gemini's envelope, whose id is no document's.
        envelope = mapping(reading.step.output)
        if {"name", "response"} <= envelope.keys():
            return replace(
                reading, step=replace(reading.step, output=as_text(envelope["response"]))
            )
    elif message := mapping(span.attributes.get("input.value")).get("new_message"):
        return replace(reading, question=read_question([message])[0])
    return reading


def _with_own_results(reading: Reading) -> Reading:
    step = reading.step
    if step.kind is StepKind.TOOL:
        if step.name in _HAND_OFFS:
            return as_hand_off(reading)
        if step.name == _TYPED_ANSWER:
            return as_typed_answer(reading)
        return replace(reading, step=replace(step, output=_own_result(step.output)))
    if reading.calls and (last := reading.calls[-1]).name == _TYPED_ANSWER and not last.is_result:
        step = replace(step, output=as_text(last.arguments))
    calls = tuple(replace(call, result=_own_result(call.result)) for call in reading.calls)
    return replace(reading, step=step, calls=calls)


def _own_result(result: str | None) -> str | None:
    """ADK puts a result that is no object under the key "result"."""
    fields: Mapping[str, Any] = mapping(result)
    if fields.keys() != {"result"}:
        return result
    return "null" if fields["result"] is None else as_text(fields["result"])
