"""Corrections for a tool loop: other arguments for a call, and a read that the agent skipped."""

import asyncio
import inspect
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from whichlayer._content import OPEN, ValueWriter
from whichlayer._tracing import Invocation, state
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
        signature = inspect.signature(invocation.function)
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


def made_read(
    call: ToolCall, number: int, from_setup: Mapping[str, object]
) -> list[dict[str, Any]]:
    """The call and its result as messages. LookupError if no traced function can make it.

    It goes through the tool's decorator, which in a replay lets nothing run that may write.
    """
    found = (each for each in state.readers.items() if is_same_tool(each[0], call.name))
    if (named := next(found, None)) is None:
        raise LookupError(f"'{call.name}' is no function with @wl.tool(read_only=True)")
    name, function = named
    signature = inspect.signature(function)
    given = {key: value for key, value in from_setup.items() if key in signature.parameters}
    try:
        bound = signature.bind(**given | call.arguments)
    except TypeError as error:
        raise LookupError(f"expected_tools does not say how to call '{name}' ({error})") from None
    try:
        result = function(*bound.args, **bound.kwargs)
        if inspect.iscoroutine(result):
            result = asyncio.run(result)
    except Exception as error:
        raise LookupError(f"'{name}' raised {type(error).__name__} when it was called") from None
    id, asked = f"call_replayed_{number}", {"name": name, "arguments": json.dumps(call.arguments)}
    return [
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": id, "type": "function", "function": asked}],
        },
        {"role": "tool", "tool_call_id": id, "content": ValueWriter(OPEN).output(result)},
    ]
