"""Strands Agents. Its spans are GenAI's, with content in Bedrock's form and mostly in events."""

from dataclasses import replace

from whichlayer import _attributes as names
from whichlayer_collector._dialects.libraries.genai import read_genai
from whichlayer_collector._dialects.reading import (
    Reading,
    arguments_of,
    as_hand_off,
    as_text,
    as_typed_answer,
    event_fields,
    first_value,
    is_cut_off,
    parsed,
    unwrapped,
)
from whichlayer_collector._span import Span
from whichlayer_collector._trace import StepKind

_NAME = "strands-agents"
_TEAMS = ("invoke_graph", "invoke_swarm")
_HAND_OFF = "handoff_to_agent"
_TYPED_ANSWER = "StructuredOutputTool"
"""In the description of a tool that is named after the answer's type."""
_SWITCH = "remove gen_ai_unredacted_attributes from OTEL_SEMCONV_STABILITY_OPT_IN"


def read_strands(span: Span) -> Reading | None:
    attributes = span.attributes
    if first_value(attributes, "gen_ai.provider.name", "gen_ai.system") != _NAME:
        return None
    if attributes.get(names.OPERATION) in _TEAMS:
        span = replace(span, attributes={**attributes, names.OPERATION: "invoke_workflow"})
    if (reading := read_genai(span)) is None:
        return None
    if reading.step.kind is StepKind.TOOL:
        reading = _tool(span, reading)
    return replace(
        reading,
        calls=tuple(replace(call, result=_own_result(call.result)) for call in reading.calls),
        offers_tools=reading.offers_tools or bool(parsed(attributes.get("gen_ai.agent.tools"))),
        content_switch=_SWITCH,
    )


def _tool(span: Span, reading: Reading) -> Reading:
    """By default its arguments are the content of a tool message, and its result is a choice."""
    step = reading.step
    events = {event.name: event_fields(event) for event in span.events}
    arguments, result = step.arguments, step.output
    if arguments is None:
        given = events.get("gen_ai.tool.message", {}).get("content")
        arguments = None if is_cut_off(given) else arguments_of(given)
    if result is None:
        result = as_text(events.get("gen_ai.choice", {}).get("message"))
    step = replace(
        step, arguments=arguments, output=_own_result(result), truncated=is_cut_off(result)
    )
    reading = replace(reading, step=step)
    if _TYPED_ANSWER in str(span.attributes.get("gen_ai.tool.description")):
        return as_typed_answer(reading)
    return as_hand_off(reading) if step.name == _HAND_OFF else reading


def _own_result(result: str | None) -> str | None:
    return result and unwrapped(result, untyped=True)
