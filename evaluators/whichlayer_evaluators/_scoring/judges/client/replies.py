"""The shape of reply that a judge is asked for, and reading what it sends."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from whichlayer_evaluators._model import shortened
from whichlayer_evaluators._scoring.judges.client.errors import JudgeError

M = TypeVar("M", bound=BaseModel)

_LEFT_OUT = frozenset({"$ref", "$defs", "title", "default", "discriminator"})
_OBJECT_START = re.compile(r'\{\s*["}]')
_SURROGATE = re.compile("[\ud800-\udfff]")


@lru_cache(256)
def schema_of(reply: type[BaseModel]) -> dict[str, Any]:
    """A schema that every server takes: no references, no defaults, every field required."""
    whole = reply.model_json_schema()

    def flat(node: dict[str, Any], within: tuple[str, ...] = ()) -> dict[str, Any]:
        if node.get("$ref") in within:
            raise TypeError(f"{reply.__name__} holds a model that holds itself. Use a flat one")
        if "$ref" in node:
            within += (node["$ref"],)
            node = whole["$defs"][node["$ref"].rpartition("/")[2]] | node
        made = {key: part for key, part in node.items() if key not in _LEFT_OUT}
        if "properties" in made:
            made["properties"] = {k: flat(part, within) for k, part in made["properties"].items()}
            made |= {"required": list(made["properties"]), "additionalProperties": False}
        for key in ("items", "additionalProperties", "propertyNames"):
            if isinstance(made.get(key), dict):
                made[key] = flat(made[key], within)
        for key in made.keys() & {"anyOf", "oneOf", "prefixItems"}:
            made[key] = [flat(part, within) for part in made[key]]
        return made

    return flat(whole)


def encodable(text: str) -> str:
    """Half a surrogate pair is legal in JSON, and can be neither sent nor stored."""
    return _SURROGATE.sub("\ufffd", text)


def read_reply(text: str, reply: type[M], validate: Callable[[M], None] | None) -> M:
    found = _only_object(text)
    try:
        # Strict, so that `true` is never taken for a grade of 1.
        read = reply.model_validate_json(found, strict=True)
        if validate is not None:
            validate(read)
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc'])) or 'the reply'}: {fault['msg']}"
            for fault in error.errors()[:3]
        )
        raise JudgeError("invalid", shortened("; ".join(faults), 300), text) from None
    except ValueError as error:
        raise JudgeError("invalid", shortened(str(error), 300), text) from None
    return read


def read_text(text: str) -> str:
    if not (said := text[_after_thinking(text) :].strip()):
        raise JudgeError("unparseable", "the reply is empty", text)
    return said


def _only_object(text: str) -> str:
    """The JSON object, without the thinking, fence or prose around it.

    A second one is refused: it may be quoted from the answer under test, and hold a verdict.
    """
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_unique, parse_constant=_no_number)
    objects: list[object] = []
    at = _after_thinking(text)
    try:
        while start := _OBJECT_START.search(text, at):
            value, at = decoder.raw_decode(text, start.start())
            if value not in objects:
                objects.append(value)
        if len(objects) == 1:
            return encodable(json.dumps(objects[0], ensure_ascii=False, allow_nan=False))
    except (ValueError, RecursionError) as error:
        raise JudgeError("unparseable", f"the reply is not valid JSON ({error})", text) from None
    problem = "several JSON objects" if objects else "no JSON object"
    raise JudgeError("unparseable", f"the reply holds {problem}", text)


def _after_thinking(text: str) -> int:
    opening = text.lstrip()
    if opening.startswith(("{", "```")):
        return 0
    # Some chat templates write the opening tag themselves, so only the closing one is sent.
    if (end := text.rfind("</think>")) >= 0:
        return end + len("</think>")
    return len(text) if opening.startswith("<think>") else 0


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(made := dict(pairs)) != len(pairs):
        raise ValueError("a key stands twice")
    return made


def _no_number(name: str) -> None:
    raise ValueError(f"{name} is not a number")
