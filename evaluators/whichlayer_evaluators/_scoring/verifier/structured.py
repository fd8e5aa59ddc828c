"""The words of an answer that are meant for the user, and its fields if it is a JSON object."""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from typing import Any

import orjson

from whichlayer_collector import Trace
from whichlayer_evaluators._scoring.verifier.reasoning import without_reasoning

_FENCED = re.compile(r"\s*(?:```(?:json)?\s*)?(\{.*\})\s*(?:```\s*)?", re.DOTALL)
_REPLY_KEYS = ("answer", "final_answer", "reply", "response", "message", "text", "content")
_ABOUT_ITSELF = re.compile(
    r"confiden|certain|probab|score$|reasoning|thought|thinking|rationale|scratch", re.IGNORECASE
)
_WORDS_OF_PROSE = 3


def with_words_for_answer(trace: Trace, labelled: Container[str] = ()) -> Trace:
    """The answer loses its reasoning. An object becomes its reply, or its prose and figures.

    The `labelled` fields are graded by their labels, so they make no claim.
    """
    if trace.answer is None:
        return trace
    # Tags inside an object's strings are not around the object.
    if (fields := _object_in(trace.answer)) is None:
        if (said := without_reasoning(trace.answer)) == trace.answer:
            return trace
        if (fields := _object_in(said)) is None:
            return replace(trace, answer=said)
    fields = {k: without_reasoning(v) if isinstance(v, str) else v for k, v in fields.items()}
    reply = next((fields[key] for key in _REPLY_KEYS if isinstance(fields.get(key), str)), None)
    if reply is None:
        stated = {key: value for key, value in told(fields).items() if key not in labelled}
        reply = "\n".join(_statements("", stated))
    return replace(trace, answer=reply, fields=fields)


def told(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Without the model's reasoning, and how sure it is."""
    return {key: value for key, value in fields.items() if not _ABOUT_ITSELF.search(key)}


def _object_in(answer: str) -> dict[str, Any] | None:
    if not answer.lstrip().startswith(("{", "```")) or not (found := _FENCED.fullmatch(answer)):
        return None
    try:
        fields: dict[str, Any] = orjson.loads(found[1])
    except orjson.JSONDecodeError:
        return None
    return fields


def _statements(name: str, value: object) -> Iterator[str]:
    """A flag or a category is the model's own judgement, which no evidence states."""
    if isinstance(value, dict):
        for key, item in told(value).items():
            yield from _statements(key, item)
    elif isinstance(value, list):
        for item in value:
            yield from _statements(name, item)
    elif isinstance(value, str) and len(value.split()) >= _WORDS_OF_PROSE:
        yield value
    elif any(map(str.isdigit, str(value))):
        yield f"{name.replace('_', ' ')}: {value}"
