"""The `ai.*` spans of the Vercel AI SDK. Its newer integration writes GenAI spans instead."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from whichlayer import Document
from whichlayer_collector._dialects.reading import (
    Call,
    Reading,
    as_text,
    count,
    first_count,
    mapping,
    number,
    objects,
    parsed,
    read_call,
    read_chat,
    read_document,
    read_request,
    string,
    tags_under,
    unquoted,
    with_all_tokens,
)
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Step, StepKind

_AGENTS = ("ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject")
_SWITCH = "leave recordInputs and recordOutputs on in the AI SDK's telemetry settings"


def read_vercel(span: Span) -> Reading | None:
    attributes = span.attributes
    operation = string(attributes.get("ai.operationId"))
    if operation is None:
        return None
    said = as_text(attributes.get("ai.response.text", attributes.get("ai.response.object")))
    if operation in _AGENTS:
        name = string(attributes.get("ai.telemetry.functionId")) or operation
        reading = read_call(StepKind.STEP, name, attributes.get("ai.prompt"), None, is_agent=True)
        step = replace(reading.step, output=said or None)
    elif operation.endswith((".doGenerate", ".doStream")):
        reading = read_call(StepKind.MODEL, operation, attributes.get("ai.prompt.messages"), None)
        asks_for_tools = bool(parsed(attributes.get("ai.response.toolCalls")))
        step = replace(reading.step, output=None if asks_for_tools else said or None)
        offered = bool(attributes.get("ai.prompt.tools"))
        reading = replace(reading, offers_tools=offered, calls=_calls(attributes))
    elif operation == "ai.toolCall":
        name = string(attributes.get("ai.toolCall.name")) or span.name
        given, returned = attributes.get("ai.toolCall.args"), attributes.get("ai.toolCall.result")
        reading = read_call(StepKind.TOOL, name, given, returned, is_json=True)
        step = reading.step
    elif operation == "ai.rerank.doRerank":
        step = Step(kind=StepKind.RERANK, name="rerank", documents=_ranked(attributes))
        reading = Reading(step=step)
    else:
        step = Step(kind=StepKind.STEP, name=operation)
        reading = Reading(step=step)
    tags = tags_under(attributes, "ai.telemetry.metadata.", "ai.settings.context.")
    return replace(reading, step=_with_usage(step, attributes), tags=tags, content_switch=_SWITCH)


def _with_usage(step: Step, attributes: Mapping[str, Any]) -> Step:
    def tokens(*names: str) -> int | None:
        return first_count(attributes, *(f"ai.usage.{name}" for name in names))

    step = replace(
        step,
        model=string(attributes.get("ai.response.model")) or string(attributes.get("ai.model.id")),
        provider=string(attributes.get("ai.model.provider")),
        input_tokens=tokens("inputTokens", "promptTokens", "tokens"),
        output_tokens=tokens("outputTokens", "completionTokens"),
        cache_read_tokens=tokens("inputTokenDetails.cacheReadTokens", "cachedInputTokens"),
        cache_write_tokens=tokens("inputTokenDetails.cacheWriteTokens"),
    )
    reasoning = tokens("outputTokenDetails.reasoningTokens", "reasoningTokens")
    return with_all_tokens(step, total=tokens("totalTokens"), reasoning=reasoning)


def _calls(attributes: Mapping[str, Any]) -> tuple[Call, ...]:
    """The calls since the user last spoke, and those that the model now asks for."""
    told = read_chat(attributes.get("ai.prompt.messages")).calls
    return (*told, *map(read_request, objects(attributes.get("ai.response.toolCalls"))))


def _ranked(attributes: Mapping[str, Any]) -> tuple[Document, ...] | None:
    """The ranking holds positions in the list of the documents that were offered."""
    offered, ranking = attributes.get("ai.documents"), attributes.get("ai.ranking")
    if not isinstance(offered, list) or not isinstance(ranking, list):
        return None
    kept = []
    for rank in map(mapping, ranking):
        index = count(rank.get("index"))
        if index is None or index >= len(offered):
            return None
        if (document := read_document(unquoted(offered[index]))) is None:
            return None
        kept.append(replace(document, score=number(rank.get("relevanceScore"))))
    return tuple(kept)
