"""The OpenTelemetry GenAI conventions, with the names that Pydantic AI adds to them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from whichlayer import _attributes as names
from whichlayer_collector._dialects.reading import (
    Call,
    Reading,
    answer_text,
    arguments_of,
    as_text,
    count,
    first_count,
    first_value,
    genai_values,
    is_cut_off,
    mapping,
    parsed,
    prompt_text,
    question_and_history,
    read_chat,
    read_documents,
    read_messages,
    session_tags,
    string,
    system_prompts,
    with_all_tokens,
)
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Step, StepKind, Turn

SYSTEM_INSTRUCTIONS = "gen_ai.system_instructions"
TOOL_DEFINITIONS = "gen_ai.tool.definitions"

_AGENTS = ("invoke_agent", "invoke_workflow")
_MODELS = ("chat", "text_completion", "generate_content")
_ALL_MESSAGES = "pydantic_ai.all_messages"
_FINAL_RESULT = "final_result"
"""Pydantic AI's attribute for the answer, and the tool through which a model gives a typed one."""
_SWITCH = (
    "set OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and"
    " OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"
)
_PYDANTIC_SWITCH = "give Pydantic AI's InstrumentationSettings include_content=True"

_USAGE = re.compile(r"gen_ai\.(?:aggregated_)?usage\.(details\.|experimental\.)?(.+)")
# The conventions' names and those of senders, with "_" for ".".
_CACHE_READ = (
    *("cache_read_input_tokens", "cache_read_tokens", "cached_tokens", "cached_input_tokens"),
    *("cached_content_tokens", "input_tokens_cached"),
)
_CACHE_WRITE = (
    *("cache_write_input_tokens", "cache_creation_input_tokens", "cache_write_tokens"),
    *("cache_creation_tokens", "input_tokens_cache_write"),
)
_REASONING = (
    *("reasoning_output_tokens", "reasoning_tokens", "thoughts_tokens"),
    "output_tokens_reasoning",
)


def read_genai(span: Span) -> Reading | None:
    values = genai_values(span)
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
    switch = _PYDANTIC_SWITCH if span.scope == "pydantic-ai" else _SWITCH
    return replace(reading, tags=session_tags(values), content_switch=switch)


def _agent(span: Span, values: Mapping[str, Any]) -> Reading:
    asked = read_chat(first_value(values, names.INPUT_MESSAGES, _ALL_MESSAGES))
    said = first_value(values, names.OUTPUT_MESSAGES, _ALL_MESSAGES)
    turns = asked.turns
    question, history = question_and_history(turns)
    answer = as_text(values.get(_FINAL_RESULT)) or answer_text(read_messages(said))
    name = string(first_value(values, names.AGENT_NAME, "agent_name", "gen_ai.workflow.name"))
    step = Step(kind=StepKind.STEP, name=name or span.name, output=answer)
    return Reading(
        step=_with_usage(step, values),
        is_agent=True,
        question=question,
        history=history,
        instructions=system_prompts([*_system(values), *turns]),
        offers_tools=_offers_tools(values),
        calls=_lookups(asked.calls),
        earlier_calls=_lookups(asked.earlier_calls),
    )


def _model(span: Span, values: Mapping[str, Any]) -> Reading:
    given = values.get(names.INPUT_MESSAGES)
    asked, said = read_chat(given), read_chat(values.get(names.OUTPUT_MESSAGES))
    turns = asked.turns
    system = _system(values)
    question, history = question_and_history(turns)
    step = Step(
        kind=StepKind.MODEL,
        name=span.name,
        prompt=prompt_text([*system, *turns]) if prompt_text(turns) else None,
        output=answer_text(said.turns[:1]),
        truncated=is_cut_off(given),
    )
    return Reading(
        step=_with_usage(step, values),
        question=question,
        history=history,
        instructions=system_prompts([*system, *turns]),
        offers_tools=_offers_tools(values),
        calls=_lookups([*asked.calls, *said.calls]),
        earlier_calls=_lookups(asked.earlier_calls),
    )


def _system(values: Mapping[str, Any]) -> tuple[Turn, ...]:
    instructions = parsed(values.get(SYSTEM_INSTRUCTIONS))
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
    arguments = first_value(values, names.TOOL_ARGUMENTS, "tool_arguments")
    result = first_value(values, names.TOOL_RESULT, "tool_response")
    step = Step(
        kind=StepKind.TOOL,
        name=string(values.get(names.TOOL_NAME)) or span.name.removeprefix("execute_tool "),
        source=string(values.get(names.SOURCE)),
        arguments=None if is_cut_off(arguments) else arguments_of(arguments),
        output=as_text(result),
        truncated=is_cut_off(result),
    )
    return Reading(step=step, call_id=string(values.get("gen_ai.tool.call.id")))


def _with_usage(step: Step, values: Mapping[str, Any]) -> Step:
    counts: dict[str, Any] = {}
    details: dict[str, Any] = {}
    for key, value in values.items():
        if found := _USAGE.fullmatch(key):
            (details if found[1] else counts)[found[2].replace(".", "_")] = value
    # Details are in the provider's own terms, where input may leave out what was cached.
    parts = details | counts
    step = replace(
        step,
        model=string(first_value(values, "gen_ai.response.model", names.MODEL, "model_name")),
        provider=string(first_value(values, "gen_ai.provider.name", "gen_ai.system")),
        input_tokens=first_count(counts, "input_tokens", "prompt_tokens"),
        output_tokens=first_count(counts, "output_tokens", "completion_tokens"),
        cache_read_tokens=first_count(parts, *_CACHE_READ),
        cache_write_tokens=first_count(parts, *_CACHE_WRITE),
    )
    total = count(counts.get("total_tokens", values.get("llm.usage.total_tokens")))
    return with_all_tokens(step, total=total, reasoning=first_count(parts, *_REASONING))


def _offers_tools(values: Mapping[str, Any]) -> bool:
    offered = parsed(values.get(TOOL_DEFINITIONS))
    return isinstance(offered, list) and any(
        not _gives_the_answer(mapping(tool).get("name")) for tool in offered
    )


def _gives_the_answer(name: object) -> bool:
    return str(name).startswith(_FINAL_RESULT)


def _lookups(calls: Iterable[Call]) -> tuple[Call, ...]:
    return tuple(call for call in calls if not _gives_the_answer(call.name))
