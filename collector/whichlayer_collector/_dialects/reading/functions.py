"""Spans that record a function's input and output, as OpenLLMetry, Langfuse and MLflow do."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from whichlayer_collector._dialects.reading.documents import read_documents
from whichlayer_collector._dialects.reading.messages import (
    prompt_text,
    question_and_history,
    read_answer,
    read_messages,
    read_question,
    system_prompts,
)
from whichlayer_collector._dialects.reading.record import Reading
from whichlayer_collector._dialects.reading.values import (
    as_text,
    is_cut_off,
    mapping,
    parsed,
    string,
    unquoted,
)
from whichlayer_collector._trace import Step, StepKind

_QUERY_KEYS = ("query", "q", "search_query", "question", "text", "input", "keywords", "0")
_SYSTEM_KEYS = ("system", "instructions")


def read_call(
    kind: StepKind,
    name: str,
    given: object,
    returned: object,
    *,
    is_agent: bool = False,
    is_json: bool = False,
) -> Reading:
    """`given` and `returned` are None where they were not recorded.

    With `is_json`, the sender writes even plain text as JSON.
    """
    lost = None
    parts = {"input": given, "output": returned}
    for part, value in parts.items():
        parts[part] = unquoted(value) if is_json else value
        unclosed = is_json and isinstance(value, str) and value[:1] == '"' and parts[part] is value
        if unclosed or is_cut_off(value):
            parts[part] = None
            # What passed through a plain step or a model is not needed to follow the evidence.
            if is_agent or kind not in (StepKind.STEP, StepKind.MODEL):
                lost = f"the {part} of {name} is cut off or malformed"
    given, returned = parts.values()
    step = Step(kind=kind, name=name)
    if kind is StepKind.MODEL:
        turns = read_messages(given)
        question, history = question_and_history(turns)
        step = replace(step, prompt=_prompt(given), output=read_answer(returned))
        system = (*_system(given), *system_prompts(turns))
        return Reading(step=step, question=question, history=history, instructions=system)
    arguments = _arguments(given)
    if kind is StepKind.STEP:
        question, history = read_question(given)
        # A state with no answer in it is never taken whole: it may hold the very facts sought.
        answer = None if returned == "null" else read_answer(returned)
        return Reading(
            step=replace(step, arguments=arguments, output=answer),
            is_agent=is_agent,
            is_chain=not is_agent,
            question=question,
            history=history,
            returned=as_text(returned),
            lost=lost,
        )
    returned = _without_message(returned)
    step = replace(step, arguments=arguments, output=as_text(returned))
    if kind in (StepKind.RETRIEVAL, StepKind.RERANK):
        step = replace(step, query=query_in(arguments), documents=read_documents(returned))
    return Reading(step=step, lost=lost)


def query_in(arguments: Mapping[str, Any] | None) -> str | None:
    """The argument that is named like a query, else the only one that is text."""
    texts = {key: value for key, value in (arguments or {}).items() if isinstance(value, str)}
    only = next(iter(texts.values())) if len(texts) == 1 else None
    return next((texts[key] for key in _QUERY_KEYS if key in texts), only)


def _arguments(given: object) -> Mapping[str, Any] | None:
    """Those that were passed by position are named by it, from "0"."""
    given = parsed(given)
    if given is None:
        return None
    if not isinstance(given, Mapping):
        return {"0": given}
    args, kwargs = given.get("args"), given.get("kwargs")
    if isinstance(args, list) and isinstance(kwargs, Mapping) and len(given) == 2:
        return {**{str(position): value for position, value in enumerate(args)}, **kwargs}
    return given


def _without_message(returned: object) -> object:
    """LangChain hands a tool's result back inside a message, whose id is no document's."""
    fields = mapping(returned)
    fields = mapping(fields.get("kwargs")) or fields
    return fields["content"] if {"tool_call_id", "content"} <= fields.keys() else returned


def _prompt(given: object) -> str | None:
    """None for a shape that is not understood: half a prompt would look like lost context."""
    if not (said := prompt_text(read_messages(given))):
        return string(parsed(given))
    return "\n\n".join([*_system(given), said])


def _system(given: object) -> list[str]:
    fields = mapping(given)
    return [text for key in _SYSTEM_KEYS if (text := as_text(fields.get(key)))]
