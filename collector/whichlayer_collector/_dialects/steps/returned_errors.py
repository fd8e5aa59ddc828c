"""A tool that reports its failure in its result, as tool loops do for the model to read."""

import re
from collections.abc import Mapping
from dataclasses import replace

from whichlayer_collector._dialects.reading import as_text, parsed, unquoted
from whichlayer_collector._trace import Ending, Step

_OPENING = re.compile(r"\s*(?:Error\b|ERROR\b|error:|(?:[A-Z][a-z]+)+(?:Error|Exception):)")
_FLAGS = ("isError", "is_error")
_MARKS = ('"error"', '"Error"', *_FLAGS)
_LONGEST = 2000


def with_returned_error(step: Step) -> Step:
    """The call as failed, if its result says so."""
    if step.ending is not Ending.OK or not (error := error_in(step.output or "")):
        return step
    return as_failed(step, error)


def as_failed(step: Step, error: str) -> Step:
    """Only rows with an id stay documents."""
    rows = tuple(document for document in step.documents or () if document.id is not None)
    return replace(step, ending=Ending.ERROR, error=error[:_LONGEST], documents=rows, _prose=False)


def error_in(output: str) -> str | None:
    text = str(unquoted(output))
    if _OPENING.match(text):
        return text.strip()
    if not any(mark in text for mark in _MARKS) or not isinstance(result := parsed(text), Mapping):
        return None
    if error := result.get("error") or result.get("Error"):
        return _message(result if error is True else error)
    if any(result.get(flag) is True for flag in _FLAGS):
        return _message(result)
    return None


def _message(error: object) -> str | None:
    if isinstance(error, Mapping) and isinstance(blocks := error.get("content"), list):
        texts = (block.get("text") for block in blocks if isinstance(block, Mapping))
        if said := " ".join(text for text in texts if isinstance(text, str)):
            return said
    return as_text(error)
