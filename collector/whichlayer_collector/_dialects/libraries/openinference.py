"""OpenInference, as its instrumentations for LangChain, LlamaIndex and others write it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from whichlayer import Document
from whichlayer_collector._dialects.reading import (
    Reading,
    answer_text,
    arguments_of,
    as_text,
    count,
    flattened,
    is_cut_off,
    money,
    parsed,
    prompt_text,
    question_and_history,
    read_answer,
    read_chat,
    read_document,
    read_documents,
    read_messages,
    read_question,
    session_tags,
    string,
    system_prompts,
    with_all_tokens,
)
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Step, StepKind, Turn

_KIND = "openinference.span.kind"
_INPUT = "input.value"
_OUTPUT = "output.value"
_HIDDEN = "__REDACTED__"
_SWITCH = "unset the OPENINFERENCE_HIDE_ variables, and the hide_ options of TraceConfig"
_BY_HAND = f"give each span the attributes {_INPUT} and {_OUTPUT}"

# LlamaIndex names a span after a method, and writes a node as its repr.
_METHOD = re.compile(r"\.a?retrieve$")
_INNER_METHODS = ("._retrieve", "._aretrieve")
_POSTPROCESSORS = ("._postprocess_nodes", "._apostprocess_nodes")
_PREPARATION = "._prepare_chat_with_tools"
_REPR = re.compile(r"[A-Z]\w+\(\w+=|<\w[\w.]*[ (].*>$|content=.* additional_kwargs=")
"""How an object that has no JSON form is written. It is not what the user was told."""
_NODE = re.compile(r"<NodeWithScore\(node=\w+\(id_=(.+)\), score=[^,]*\)>")

_Values = Mapping[str, Any]


def read_openinference(span: Span) -> Reading | None:
    if not any(key in span.attributes for key in (_KIND, _INPUT, _OUTPUT)):
        return None
    values = {key: value for key, value in span.attributes.items() if value != _HIDDEN}
    match str(values.get(_KIND)).upper():
        case "LLM" if span.name.endswith(_PREPARATION):
            step = Step(kind=StepKind.STEP, name=span.name)
            offered = bool(flattened(values, "llm.tools"))
            reading = Reading(step=step, is_chain=True, offers_tools=offered)
        case "LLM":
            reading = _model(span, values)
        case "RETRIEVER":
            reading = _retrieval(span, values)
        case "RERANKER":
            reading = _rerank(span, values)
        case "TOOL":
            reading = _tool(span, values)
        case "EMBEDDING" | "EVALUATOR" | "GUARDRAIL":
            reading = Reading(step=Step(kind=StepKind.STEP, name=span.name))
        case "AGENT":
            reading = replace(_chain(span, values), is_agent=True, is_chain=False)
        case _ if span.name.endswith(_POSTPROCESSORS) and _nodes(values.get(_OUTPUT)) is not None:
            reading = _rerank(span, values)
        case _:
            reading = _chain(span, values)
    hides = span.scope.startswith("openinference") or len(values) < len(span.attributes)
    switch = _SWITCH if hides else _BY_HAND
    return replace(reading, tags=session_tags(values), content_switch=switch)


def _chain(span: Span, values: _Values) -> Reading:
    given, made = values.get(_INPUT), values.get(_OUTPUT)
    question, history = (None, ()) if is_cut_off(given) else read_question(given)
    answer = None if is_cut_off(made) else read_answer(made)
    name = string(values.get("agent.name")) or span.name
    step = Step(kind=StepKind.STEP, name=name, output=None if _REPR.match(answer or "") else answer)
    return Reading(
        step=_with_usage(step, values), is_chain=True, question=question, history=history
    )


def _model(span: Span, values: _Values) -> Reading:
    asked = read_chat(_messages(values, "llm.input_messages"))
    replies = _messages(values, "llm.output_messages")[:1]
    said = read_chat(replies)
    turns = asked.turns
    raw = read_messages(values.get(_INPUT))
    # LangChain's instrumentation flattens only some kinds of content, and keeps all in the input.
    if len(prompt_text(raw) or "") > len(prompt_text(turns) or ""):
        # Some APIs take the system prompt apart from the messages.
        system = () if system_prompts(raw) else (turn for turn in turns if turn.role == "system")
        turns = (*system, *raw)
    question, history = question_and_history(turns)
    prompts = parsed(values.get("llm.prompts"))
    if not isinstance(prompts, list):
        prompts = [row.get("prompt.text") for row in flattened(values, "llm.prompts")]
    plain = [Turn("user", text) for text in prompts if isinstance(text, str) and text != _HIDDEN]
    step = Step(
        kind=StepKind.MODEL,
        name=span.name,
        prompt=prompt_text(turns) or prompt_text(plain),
        output=answer_text(said.turns) if replies else read_answer(values.get(_OUTPUT)),
        truncated=is_cut_off(values.get(_INPUT)),
    )
    return Reading(
        step=_with_usage(step, values),
        question=question,
        history=history,
        instructions=system_prompts(turns),
        offers_tools=bool(flattened(span.attributes, "llm.tools")),
        calls=(*asked.calls, *said.calls),
        earlier_calls=asked.earlier_calls,
    )


def _messages(values: _Values, prefix: str) -> list[dict[str, Any]]:
    """In OpenAI's form."""
    return [
        {
            "role": row.get("message.role"),
            "name": row.get("message.name"),
            "content": row.get("message.content") or _blocks(row),
            "tool_calls": [
                {
                    "id": call.get("tool_call.id"),
                    "name": call.get("tool_call.function.name"),
                    "arguments": call.get("tool_call.function.arguments"),
                }
                for call in flattened(row, "message.tool_calls")
            ],
            "tool_call_id": row.get("message.tool_call_id"),
        }
        for row in flattened(values, prefix)
    ]


def _blocks(message: _Values) -> list[dict[str, Any]]:
    parts = flattened(message, "message.contents")
    said = (part for part in parts if part.get("message_content.type") != "reasoning")
    texts = (part.get("message_content.text") for part in said)
    return [{"type": "text", "text": text} for text in texts if text]


def _retrieval(span: Span, values: _Values) -> Reading:
    documents = _documents(values, "retrieval.documents")
    if documents is None and span.name.endswith(_INNER_METHODS):
        # The public method's span, just above, is this same search.
        return Reading(step=Step(kind=StepKind.STEP, name=span.name), is_chain=True)
    name = _METHOD.sub("", span.name)
    given = values.get(_INPUT)
    step = Step(
        kind=StepKind.RETRIEVAL,
        name=name,
        query=None if is_cut_off(given) else read_question(given)[0],
        documents=_returned(values.get(_OUTPUT)) if documents is None else documents,
    )
    return Reading(step=step)


def _rerank(span: Span, values: _Values) -> Reading:
    documents = _documents(values, "reranker.output_documents")
    step = Step(
        kind=StepKind.RERANK,
        name=span.name.partition("._")[0] or span.name,
        query=string(values.get("reranker.query")),
        documents=_returned(values.get(_OUTPUT)) if documents is None else documents,
    )
    return Reading(step=step)


def _documents(values: _Values, prefix: str) -> tuple[Document, ...] | None:
    """None where none is listed, which is also how an empty result is written."""
    rows = flattened(values, prefix)
    fields = ({key.removeprefix("document."): value for key, value in row.items()} for row in rows)
    return tuple(filter(None, map(read_document, fields))) or None


def _returned(output: object) -> tuple[Document, ...] | None:
    nodes = _nodes(output)
    return read_documents(output) if nodes is None else nodes


def _nodes(output: object) -> tuple[Document, ...] | None:
    items = parsed(output)
    if not isinstance(items, list):
        return None
    found = [match for item in items if (match := _NODE.fullmatch(str(item)))]
    return tuple(Document(match[1], None) for match in found) if len(found) == len(items) else None


def _tool(span: Span, values: _Values) -> Reading:
    given, result = values.get(_INPUT), values.get(_OUTPUT)
    arguments = None if is_cut_off(given) else arguments_of(given)
    if arguments and arguments.keys() == {"kwargs"}:
        arguments = arguments_of(arguments["kwargs"])
    step = Step(
        kind=StepKind.TOOL,
        name=string(values.get("tool.name")) or span.name,
        arguments=arguments,
        output=_result(result),
        truncated=is_cut_off(result),
    )
    return Reading(step=step, call_id=string(values.get("tool.id")))


def _result(value: object) -> str | None:
    """What the tool returned, out of LangChain's message or LlamaIndex's ToolOutput."""
    wrapper = parsed(value)
    if isinstance(wrapper, Mapping):
        if "tool_name" in wrapper and "raw_output" in wrapper:
            if isinstance(wrapper["raw_output"], str | list):
                return as_text(wrapper["raw_output"])
            wrapper = {**wrapper, "role": "tool"}
        chat = read_chat(wrapper)
        if [turn.role for turn in chat.turns] == ["tool"] and len(chat.calls) == 1:
            return chat.calls[0].result or ""
    return as_text(value)


def _with_usage(step: Step, values: _Values) -> Step:
    step = replace(
        step,
        model=string(values.get("llm.model_name")),
        provider=string(values.get("llm.provider") or values.get("llm.system")),
        input_tokens=count(values.get("llm.token_count.prompt")),
        output_tokens=count(values.get("llm.token_count.completion")),
        cache_read_tokens=count(values.get("llm.token_count.prompt_details.cache_read")),
        cache_write_tokens=count(values.get("llm.token_count.prompt_details.cache_write")),
        cost=money(values.get("llm.cost.total")),
    )
    return with_all_tokens(
        step,
        total=count(values.get("llm.token_count.total")),
        reasoning=count(values.get("llm.token_count.completion_details.reasoning")),
    )
