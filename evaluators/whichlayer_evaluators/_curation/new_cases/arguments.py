"""An action's arguments as a person edits them: `name: value`, one a line."""

import json
from collections.abc import Mapping
from contextlib import suppress

from pydantic import JsonValue

from whichlayer_evaluators._model import InputError, shortened


def spelled(arguments: Mapping[str, JsonValue]) -> str:
    """Names that a line cannot hold make the whole a JSON object."""
    if all(_is_plain(name) and ":" not in name for name in arguments):
        return "\n".join(f"{name}: {_spelled_value(value)}" for name, value in arguments.items())
    return json.dumps(arguments, ensure_ascii=False)


def parsed(typed: str) -> dict[str, JsonValue]:
    if typed.lstrip().startswith("{") and isinstance(whole := _value(typed.strip()), dict):
        return whole
    arguments = {}
    for line in filter(str.strip, typed.split("\n")):
        name, colon, value = (part.strip() for part in line.partition(":"))
        if not (name and colon and value):
            raise InputError(f"write the argument '{shortened(line)}' as its name: its value.")
        arguments[name] = _value(value)
    return arguments


def _is_plain(text: str) -> bool:
    return bool(text) and text.isprintable() and text == text.strip() and text[0] not in '[{"'


def _spelled_value(value: JsonValue) -> str:
    is_bare = isinstance(value, str) and _is_plain(value) and _value(value) == value
    return str(value) if is_bare else json.dumps(value, ensure_ascii=False)


def _value(typed: str) -> JsonValue:
    with suppress(ValueError, RecursionError):
        value: JsonValue = json.loads(typed)
        # Python reads NaN and 1e999, which JSON does not have.
        json.dumps(value, allow_nan=False)
        return value
    if typed[0] in '[{"':
        raise InputError(f"check the quotes, commas and brackets of '{shortened(typed)}'.")
    return typed
