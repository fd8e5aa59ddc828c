"""OpenInference, as its instrumentations for LangChain, LlamaIndex and others write it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from whichlayer import Document
from whichlayer_collector._dialects.documents import read_document, read_documents
from whichlayer_collector._dialects.messages import (
    answer_text,
    prompt_text,
    question_and_history,
    read_answer,
    read_messages,
    read_question,
    system_prompts,
)
from whichlayer_collector._dialects.reading import Reading
from whichlayer_collector._dialects.tags import session_tags
from whichlayer_collector._dialects.tool_calls import Call, arguments_of
from whichlayer_collector._dialects.values import (
    as_text,
    count,
    flattened,
    is_cut_off,
    money,
    parsed,
    string,
)
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Step, StepKind, Turn

_KIND = "openinference.span.kind"
_INPUT = "input.value"
_OUTPUT = "output.value"
_HIDDEN = "__REDACTED__"

# LlamaIndex names a span after a method, and writes a node as its repr.
_METHOD = re.compile(r"\.a?retrieve$")
_INNER_METHODS = ("._retrieve", "._aretrieve")
_POSTPROCESSORS = ("._postprocess_nodes", "._apostprocess_nodes")
_HAND_OFF = re.compile(r"handoff to .+")
"""The Agents SDK's. No tool can have this name, since it has spaces."""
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
        case "TOOL" if _HAND_OFF.fullmatch(span.name):
            reading = Reading(step=Step(kind=StepKind.STEP, name=span.name, _between_agents=True))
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
    return replace(reading, tags=session_tags(values))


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
    asked = flattened(values, "llm.input_messages")
    said = flattened(values, "llm.output_messages")[:1]
    turns = [turn for message in asked for turn in _turn(message)]
    raw = read_messages(values.get(_INPUT))
    # LangChain's instrumentation flattens only some kinds of content, and keeps all in the input.
    if len(prompt_text(raw) or "") > len(prompt_text(turns) or ""):
        turns = list(raw)
    question, history = question_and_history(turns)
    prompts = parsed(values.get("llm.prompts"))
    if not isinstance(prompts, list):
        prompts = [row.get("prompt.text") for row in flattened(values, "llm.prompts")]
    plain = [Turn("user", text) for text in prompts if isinstance(text, str) and text != _HIDDEN]
    step = Step(
        kind=StepKind.MODEL,
        name=span.name,
        prompt=prompt_text(turns) or prompt_text(plain),
        output=answer_text(_turn(said[0])) if said else read_answer(values.get(_OUTPUT)),
        truncated=is_cut_off(values.get(_INPUT)),
    )
    users = (n for n, message in enumerate(asked) if [t.role for t in _turn(message)] == ["user"])
    spoke = max(users, default=0)
    return Reading(
        step=_with_usage(step, values),
        question=question,
        history=history,
        instructions=system_prompts(turns),
        offers_tools=bool(flattened(span.attributes, "llm.tools")),
        calls=tuple(_calls([*asked[spoke:], *said])),
        earlier_calls=tuple(_calls(asked[:spoke])),
    )


def _turn(message: _Values) -> tuple[Turn, ...]:
    parts = [part.get("message_content.text") for part in flattened(message, "message.contents")]
    fields = {
        "role": message.get("message.role"),
        "content": message.get("message.content") or parts,
        "tool_calls": flattened(message, "message.tool_calls"),
    }
    return read_messages([fields])


def _calls(messages: Sequence[_Values]) -> Iterator[Call]:
    for message in messages:
        for call in flattened(message, "message.tool_calls"):
            yield Call(
                string(call.get("tool_call.id")),
                string(call.get("tool_call.function.name")),
                arguments_of(call.get("tool_call.function.arguments")),
            )
        for turn in _turn(message):
            if turn.role == "tool":
                called = string(message.get("message.tool_call_id"))
                name = string(message.get("message.name"))
                yield Call(called, name, result=turn.content or None)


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
        output=None if span.failed else _result(result),
        truncated=is_cut_off(result),
    )
    return Reading(step=step)


def _result(value: object) -> str | None:
    """What the tool returned, out of LangChain's message or LlamaIndex's ToolOutput."""
    wrapper = parsed(value)
    if isinstance(wrapper, Mapping):
        if "tool_name" in wrapper and "raw_output" in wrapper:
            if isinstance(wrapper["raw_output"], str | list):
                return as_text(wrapper["raw_output"])
            wrapper = {**wrapper, "role": "tool"}
        turns = read_messages(wrapper)
        if [turn.role for turn in turns] == ["tool"]:
            return turns[0].content
    return as_text(value)


def _with_usage(step: Step, values: _Values) -> Step:
    return replace(
        step,
        model=string(values.get("llm.model_name")),
        provider=string(values.get("llm.provider") or values.get("llm.system")),
        input_tokens=count(values.get("llm.token_count.prompt")),
        output_tokens=count(values.get("llm.token_count.completion")),
        cache_read_tokens=count(values.get("llm.token_count.prompt_details.cache_read")),
        cache_write_tokens=count(values.get("llm.token_count.prompt_details.cache_write")),
        cost=money(values.get("llm.cost.total")),
    )
