"""The OpenTelemetry GenAI conventions, with the names that Pydantic AI adds to them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from whichlayer import _attributes as names
from whichlayer_collector._dialects.documents import read_documents
from whichlayer_collector._dialects.messages import (
    answer_text,
    prompt_text,
    question_and_history,
    read_messages,
    system_prompts,
)
from whichlayer_collector._dialects.reading import Reading
from whichlayer_collector._dialects.tags import session_tags
from whichlayer_collector._dialects.tool_calls import Call, arguments_of
from whichlayer_collector._dialects.values import as_text, count, is_cut_off, parsed, string
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Step, StepKind, Turn

_AGENTS = ("invoke_agent", "invoke_workflow")
_MODELS = ("chat", "text_completion", "generate_content")
_DETAILS = "gen_ai.client.inference.operation.details"
_ALL_MESSAGES = "pydantic_ai.all_messages"
_FINAL_RESULT = "final_result"
"""Pydantic AI's attribute for the answer, and the tool through which a model gives a typed one."""


def read_genai(span: Span) -> Reading | None:
    values = dict(span.attributes)
    for event in span.events:
        if event.name == _DETAILS:
            values = {**event.attributes, **values}
    operation = string(values.get(names.OPERATION))
    if operation in _AGENTS or _ALL_MESSAGES in values:
        reading = _agent(span, values)
    elif operation in _MODELS or (operation is None and names.INPUT_TOKENS in values):
        reading = _model(span, values)
    elif operation == "retrieval":
        reading = _retrieval(span, values)
    elif operation == "execute_tool" or (operation is None and names.TOOL_NAME in values):
        reading = _tool(span, values)
    else:
        return None
    return replace(reading, tags=session_tags(values))


def _agent(span: Span, values: Mapping[str, Any]) -> Reading:
    asked = _first(values, names.INPUT_MESSAGES, _ALL_MESSAGES)
    said = _first(values, names.OUTPUT_MESSAGES, _ALL_MESSAGES)
    turns = read_messages(asked)
    question, history = question_and_history(turns)
    answer = as_text(values.get(_FINAL_RESULT)) or answer_text(read_messages(said))
    name = string(_first(values, names.AGENT_NAME, "agent_name", "gen_ai.workflow.name"))
    step = Step(kind=StepKind.STEP, name=name or span.name, output=answer)
    calls, earlier = _calls(asked)
    return Reading(
        step=_with_usage(step, values),
        is_agent=True,
        question=question,
        history=history,
        instructions=system_prompts([*_system(values), *turns]),
        offers_tools=_offers_tools(values),
        calls=calls,
        earlier_calls=earlier,
    )


def _model(span: Span, values: Mapping[str, Any]) -> Reading:
    asked, said = values.get(names.INPUT_MESSAGES), values.get(names.OUTPUT_MESSAGES)
    turns = read_messages(asked)
    system = _system(values)
    question, history = question_and_history(turns)
    step = Step(
        kind=StepKind.MODEL,
        name=span.name,
        prompt=prompt_text([*system, *turns]) if prompt_text(turns) else None,
        output=answer_text(read_messages(said)[:1]),
        truncated=is_cut_off(asked),
    )
    calls, earlier = _calls(asked)
    return Reading(
        step=_with_usage(step, values),
        question=question,
        history=history,
        instructions=system_prompts([*system, *turns]),
        offers_tools=_offers_tools(values),
        calls=(*calls, *_calls(said)[0]),
        earlier_calls=earlier,
    )


def _system(values: Mapping[str, Any]) -> tuple[Turn, ...]:
    instructions = parsed(values.get("gen_ai.system_instructions"))
    return read_messages([{"role": "system", "parts": instructions}])


def _retrieval(span: Span, values: Mapping[str, Any]) -> Reading:
    found = values.get(names.RETRIEVED)
    documents = read_documents(found)
    step = Step(
        kind=StepKind.RETRIEVAL,
        name=span.name,
        source=string(values.get(names.SOURCE)),
        query=string(values.get(names.QUERY)),
        documents=documents,
    )
    broken = found is not None and documents is None
    lost = f"{names.RETRIEVED} of {span.name} is cut off or malformed"
    return Reading(step=step, lost=lost if broken else None)


def _tool(span: Span, values: Mapping[str, Any]) -> Reading:
    arguments = _first(values, names.TOOL_ARGUMENTS, "tool_arguments")
    result = _first(values, names.TOOL_RESULT, "tool_response")
    step = Step(
        kind=StepKind.TOOL,
        name=string(values.get(names.TOOL_NAME)) or span.name.removeprefix("execute_tool "),
        source=string(values.get(names.SOURCE)),
        arguments=None if is_cut_off(arguments) else arguments_of(arguments),
        output=None if span.failed else as_text(result),
        truncated=is_cut_off(result),
    )
    return Reading(step=step)


def _with_usage(step: Step, values: Mapping[str, Any]) -> Step:
    def tokens(*kinds: str) -> int | None:
        groups = ("usage", "aggregated_usage")
        return count(_first(values, *(f"gen_ai.{g}.{kind}" for g in groups for kind in kinds)))

    return replace(
        step,
        model=string(_first(values, "gen_ai.response.model", names.MODEL, "model_name")),
        provider=string(_first(values, "gen_ai.provider.name", "gen_ai.system")),
        input_tokens=tokens("input_tokens", "prompt_tokens"),
        output_tokens=tokens("output_tokens", "completion_tokens"),
        cache_read_tokens=tokens("cache_read.input_tokens", "cache_read_input_tokens"),
        cache_write_tokens=tokens("cache_write.input_tokens", "cache_creation.input_tokens"),
    )


def _offers_tools(values: Mapping[str, Any]) -> bool:
    offered = parsed(values.get("gen_ai.tool.definitions"))
    return isinstance(offered, list) and any(
        not (isinstance(tool, Mapping) and _gives_the_answer(tool)) for tool in offered
    )


def _gives_the_answer(tool: Mapping[str, Any]) -> bool:
    return str(tool.get("name")).startswith(_FINAL_RESULT)


def _calls(value: object) -> tuple[tuple[Call, ...], tuple[Call, ...]]:
    """The calls since the user last spoke, and those before."""
    calls: list[Call] = []
    earlier: list[Call] = []
    messages = parsed(value)
    for message in messages if isinstance(messages, list) else ():
        turn, *_ = read_messages([message]) or (Turn("", ""),)
        calls += _calls_in(message)
        if turn.role == "user":
            earlier += calls
            calls.clear()
    return tuple(calls), tuple(earlier)


def _calls_in(message: object) -> Iterator[Call]:
    parts = message.get("parts") if isinstance(message, Mapping) else None
    for part in parts if isinstance(parts, list | tuple) else ():
        if not isinstance(part, Mapping) or _gives_the_answer(part):
            continue
        call = Call(string(part.get("id")), string(part.get("name")))
        if part.get("type") == "tool_call":
            yield replace(call, arguments=arguments_of(part.get("arguments")))
        elif part.get("type") == "tool_call_response":
            yield replace(call, result=as_text(_first(part, "response", "result")))


def _first(values: Mapping[str, Any], *keys: str) -> Any:
    return next((values[key] for key in keys if values.get(key) is not None), None)
