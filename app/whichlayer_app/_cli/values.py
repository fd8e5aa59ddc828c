"""Reading --set KEY=VALUE."""

import re
from collections.abc import Iterable

import orjson
from pydantic import JsonValue

from whichlayer._decorators import signature_of
from whichlayer_evaluators import InputError
from whichlayer_evaluators._evaluation import Agent, Target
from whichlayer_evaluators._runs import Run, give_again

_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}
_TEXT_ANNOTATION = re.compile(r"<class 'str'>|str( \| None)?|(typing\.)?Optional\[str\]")


def read_values(pairs: Iterable[str], agent: Agent | None) -> dict[str, JsonValue]:
    """A value is JSON where it reads as JSON, unless the agent's parameter is declared as text."""
    values: dict[str, JsonValue] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        name = name.strip()
        if not (equals and name):
            raise InputError(f"--set {pair} is not KEY=VALUE. Write it as in --set top_k=5.")
        if name in values:
            raise InputError(f"--set gives '{name}' twice. Keep one.")
        values[name] = text if agent is not None and _takes_text(agent, name) else _value(text)
    return values


def give_values_again(run: Run, pairs: list[str]) -> None:
    """Read the values that a stored run has masked, as they were read when it began."""
    if pairs and run._details.kind == "target":
        give_again(run, read_values(pairs, Target.of_run(run).load()))


def _takes_text(agent: Agent, name: str) -> bool:
    try:
        parameter = signature_of(agent).parameters[name]
    except (KeyError, TypeError, ValueError):
        return False
    if parameter.annotation is parameter.empty:
        return isinstance(parameter.default, str)
    return _TEXT_ANNOTATION.fullmatch(str(parameter.annotation)) is not None


def _value(text: str) -> JsonValue:
    try:
        value: JsonValue = orjson.loads(_PYTHON_WORDS.get(text, text))
    except orjson.JSONDecodeError:
        return text
    # A whole number too long for 64 bits is an id, and would be rounded.
    return text if isinstance(value, float) and text.isdigit() else value
