"""The dialect of OpenLLMetry: its own spans for functions, and GenAI spans for models."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from whichlayer import _attributes as names
from whichlayer_collector._dialects.libraries.genai import read_genai
from whichlayer_collector._dialects.reading import (
    Reading,
    answer_text,
    as_hand_off,
    as_text,
    first_value,
    flattened,
    mapping,
    prompt_text,
    question_and_history,
    read_call,
    read_messages,
    string,
    tags_under,
)
from whichlayer_collector._span import Span
from whichlayer_collector._trace import StepKind

_PROPERTIES = "traceloop.association.properties."
_OLD_OPERATIONS = {"chat": "chat", "completion": "text_completion", "embedding": "embeddings"}
_SWITCH = "set TRACELOOP_TRACE_CONTENT=true"


def read_openllmetry(span: Span) -> Reading | None:
    attributes = span.attributes
    if attributes.get(names.OPERATION) == "create_agent":
        return None
    if (entity := string(attributes.get("traceloop.span.kind"))) is not None:
        reading: Reading | None = _entity(span, entity)
    elif "llm.request.type" in attributes or "traceloop.workflow.name" in attributes:
        reading = _model(span)
    else:
        return None
    tags = tags_under(attributes, _PROPERTIES)
    return reading and replace(reading, tags=tags, content_switch=_SWITCH)


def _entity(span: Span, entity: str) -> Reading:
    attributes = span.attributes
    own = {"tool": names.TOOL_NAME, "agent": names.AGENT_NAME}.get(entity, "")
    name = string(first_value(attributes, "traceloop.entity.name", own))
    name = name or span.name.removesuffix(f".{entity}")
    given = attributes.get("traceloop.entity.input", attributes.get(names.TOOL_ARGUMENTS))
    returned = attributes.get("traceloop.entity.output", attributes.get(names.TOOL_RESULT))
    if attributes.get(names.OPERATION) in ("vector_db_retrieve", "retrieval"):
        kind = StepKind.RETRIEVAL
    else:
        kind = StepKind.TOOL if entity == "tool" else StepKind.STEP
    is_agent = entity in ("agent", "workflow") and kind is StepKind.STEP
    given, returned = _own_input(given), _own_output(returned)
    reading = read_call(kind, name, given, returned, is_agent=is_agent, is_json=True)
    return as_hand_off(replace(reading, is_chain=False)) if entity == "handoff" else reading


def _own_input(given: object) -> object:
    """Without the callback's fields, which the LangChain instrumentation puts around it."""
    fields = mapping(given)
    if not {"tags", "metadata", "kwargs"} <= fields.keys():
        return given
    if "query" in fields:
        return {"query": fields["query"]}
    return _as_json(fields.get("inputs") or fields.get("input_str"))


def _own_output(returned: object) -> object:
    fields = mapping(returned)
    if fields.keys() in ({"output", "kwargs"}, {"outputs", "kwargs"}):
        return _as_json(fields.get("output", fields.get("outputs")))
    return returned


def _as_json(value: object) -> object:
    """Text that starts with a quotation mark must not look like JSON that was cut off."""
    return (as_text([value]) or "[]")[1:-1] if isinstance(value, str) else value


def _model(span: Span) -> Reading | None:
    attributes: dict[str, Any] = {}
    if operation := _OLD_OPERATIONS.get(string(span.attributes.get("llm.request.type")) or ""):
        attributes[names.OPERATION] = operation
    reading = read_genai(replace(span, attributes={**attributes, **span.attributes}))
    if reading is None or reading.step.kind is not StepKind.MODEL:
        return reading
    step = reading.step
    asked = read_messages(flattened(span.attributes, "gen_ai.prompt"))
    if asked and reading.question is None:
        question, history = question_and_history(asked)
        reading = replace(reading, question=question, history=history)
    said = [_reply(row) for row in flattened(span.attributes, "gen_ai.completion")[:1]]
    step = replace(
        step,
        prompt=step.prompt or prompt_text(asked),
        output=step.output or answer_text(read_messages(said)),
    )
    return replace(reading, step=step)


def _reply(row: Mapping[str, Any]) -> dict[str, Any]:
    calls = flattened(row, "tool_calls")
    return {"role": "assistant", "content": row.get("content"), "tool_calls": calls}
