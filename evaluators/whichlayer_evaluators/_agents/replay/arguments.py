"""Giving a tool's call the arguments that its label has."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from whichlayer._content import OPEN, ValueWriter
from whichlayer._decorators import signature_of
from whichlayer._tracing import Invocation
from whichlayer_evaluators._model import ToolCall
from whichlayer_evaluators._scoring.checks import differences, is_same_tool


def with_arguments(
    invocation: Invocation, pairs: Sequence[tuple[ToolCall, ToolCall]]
) -> Invocation | None:
    """The call corrected, or None if it is not one of the wrong ones or cannot take the values."""
    call = invocation.call
    with suppress(Exception):
        named = invocation.inputs(invocation.args, invocation.kwargs)[1]
        given: Any = ValueWriter(OPEN).plain(named)
        right = next(
            right
            for wrong, right in pairs
            if is_same_tool(wrong.name, call.step.name)
            and not any(differences(wrong.arguments, given))
            and any(differences(right.arguments, given))
        )
        signature = signature_of(invocation.function)
        bound = signature.bind(*invocation.args, **invocation.kwargs)
        rest = next((n for n, p in signature.parameters.items() if p.kind is p.VAR_KEYWORD), None)
        for name in {each.argument for each in differences(right.arguments, given)}:
            value = _typed_as(named.get(name), _merged(given.get(name), right.arguments[name]))
            if name in signature.parameters:
                bound.arguments[name] = value
            else:
                bound.arguments.setdefault(rest or name, {})[name] = value
        inputs = invocation.inputs(bound.args, bound.kwargs)
        if not any(differences(right.arguments, ValueWriter(OPEN).plain(inputs[1]))):
            call.step.write_inputs(call.attributes, *inputs, call.writer)
            return replace(invocation, args=bound.args, kwargs=bound.kwargs)
    return None


def _merged(given: object, wanted: object) -> object:
    """A label may name only some fields of an object."""
    if isinstance(given, dict) and isinstance(wanted, dict):
        return given | {key: _merged(given.get(key), value) for key, value in wanted.items()}
    return wanted


def _typed_as(old: Any, new: object) -> object:
    """The label is JSON, and the tool may take an enum, a model or a list of them."""
    if type(old) is str and type(new) in (int, float):
        return str(new)
    with suppress(Exception):
        if type(old) is list and old and isinstance(new, list):
            return [_typed_as(old[0], item) for item in new]
        if old is not None:
            return TypeAdapter(type(old)).validate_python(new)
    return new
