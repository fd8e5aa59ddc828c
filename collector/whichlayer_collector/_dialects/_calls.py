"""Spans that record a function's input and output, as OpenLLMetry, Langfuse and MLflow do."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import orjson

from whichlayer_collector._dialects._documents import read_documents
from whichlayer_collector._dialects._messages import (
    prompt_text,
    read_answer,
    read_messages,
    read_question,
)
from whichlayer_collector._dialects._reading import Reading
from whichlayer_collector._dialects._values import as_text, is_cut_off, parsed, string
from whichlayer_collector._trace import Step, StepKind

_QUERY_KEYS = ("query", "q", "search_query", "question", "text", "input", "keywords", "0")
_SYSTEM_KEYS = ("system", "instructions")


def read_call(
    kind: StepKind, name: str, given: object, returned: object, *, is_agent: bool = False
) -> Reading:
    """`given` and `returned` are JSON or values, and None where they were not recorded."""
    lost = None
    if is_cut_off(given) or is_cut_off(returned):
        part = "output" if is_cut_off(returned) else "input"
        # What a plain step or a model was handed is not needed to follow the evidence.
        if is_agent or kind not in (StepKind.STEP, StepKind.MODEL):
            lost = f"the {part} of {name} is cut off or malformed"
    given, returned = (None if is_cut_off(v) else unquoted(v) for v in (given, returned))
    step = Step(kind=kind, name=name)
    if is_agent:
        question, history = read_question(given)
        if question is None:
            question = query_in(_arguments(given))
        answer = read_answer(returned)
        step = replace(step, output=as_text(returned) if answer is None else answer)
        return Reading(step=step, is_agent=True, question=question, history=history, lost=lost)
    if kind is StepKind.MODEL:
        return Reading(step=replace(step, prompt=_prompt(given), output=read_answer(returned)))
    arguments = _arguments(given)
    step = replace(step, arguments=arguments, output=as_text(returned))
    if kind in (StepKind.RETRIEVAL, StepKind.RERANK):
        step = replace(step, query=query_in(arguments), documents=read_documents(returned))
    return Reading(step=step, lost=lost)


def unquoted(value: object) -> object:
    """The string that a JSON string spells; any other value as it is."""
    if isinstance(value, str) and value.startswith('"'):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError:
            return value
    return value


def query_in(arguments: Mapping[str, Any] | None) -> str | None:
    """The argument that is named like a query, else the only one that is text."""
    texts = {key: value for key, value in (arguments or {}).items() if isinstance(value, str)}
    only = next(iter(texts.values())) if len(texts) == 1 else None
    return next((texts[key] for key in _QUERY_KEYS if key in texts), only)


def tags_under(attributes: Mapping[str, Any], *prefixes: str) -> dict[str, str]:
    """The attributes with these prefixes, and the session and user under the SDK's names."""
    tags = {"session": attributes.get("session.id"), "user": attributes.get("user.id")}
    for key, value in attributes.items():
        for prefix in prefixes:
            if key.startswith(prefix):
                name = key.removeprefix(prefix)
                tags[{"session_id": "session", "user_id": "user"}.get(name, name)] = value
    return {name: text for name, value in tags.items() if (text := as_text(unquoted(value)))}


def mapping(value: object) -> Mapping[str, Any]:
    """The object that a value is or spells, else an empty one."""
    return found if isinstance(found := parsed(value), Mapping) else {}


def _arguments(given: object) -> Mapping[str, Any] | None:
    """Those that were passed by position are named by it, from "0"."""
    given = parsed(given)
    if given is None:
        return None
    if not isinstance(given, Mapping):
        return {"input": given}
    args, kwargs = given.get("args"), given.get("kwargs")
    if isinstance(args, list) and isinstance(kwargs, Mapping) and len(given) == 2:
        return {**{str(position): value for position, value in enumerate(args)}, **kwargs}
    return given


def _prompt(given: object) -> str | None:
    """None for a shape that is not understood: half a prompt would look like lost context."""
    fields = mapping(given)
    if not (said := prompt_text(read_messages(given))):
        return string(parsed(given))
    system = [text for key in _SYSTEM_KEYS if (text := as_text(fields.get(key)))]
    return "\n\n".join([*system, said])
