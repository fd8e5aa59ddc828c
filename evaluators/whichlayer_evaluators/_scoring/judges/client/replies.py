"""The shape of reply that a judge is asked for, and reading what it sends."""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from whichlayer_evaluators._model import shortened
from whichlayer_evaluators._scoring.judges.client.errors import JudgeError

M = TypeVar("M", bound=BaseModel)

_OBJECT_START = re.compile(r'\{\s*["}]')
_SURROGATE = re.compile("[\ud800-\udfff]")


@cache
def schema_of(reply: type[BaseModel]) -> dict[str, Any]:
    """A schema that every server takes: no references, no defaults, every field required."""
    whole = reply.model_json_schema()

    def flat(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = whole["$defs"][node["$ref"].rpartition("/")[2]] | node
        made = {k: v for k, v in node.items() if k not in ("$ref", "$defs", "title", "default")}
        if "properties" in made:
            made["properties"] = {name: flat(part) for name, part in made["properties"].items()}
            made |= {"required": list(made["properties"]), "additionalProperties": False}
        if isinstance(made.get("items"), dict):
            made["items"] = flat(made["items"])
        for key in made.keys() & {"anyOf", "prefixItems"}:
            made[key] = [flat(part) for part in made[key]]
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
        return end
    return len(text) if opening.startswith("<think>") else 0


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(made := dict(pairs)) != len(pairs):
        raise ValueError("a key stands twice")
    return made


def _no_number(name: str) -> None:
    raise ValueError(f"{name} is not a number")
