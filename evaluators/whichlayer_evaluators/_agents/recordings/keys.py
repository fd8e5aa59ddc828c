"""Telling when two calls ask the same."""

import hashlib
import inspect
import json
from collections.abc import Collection
from contextlib import suppress
from enum import Enum
from functools import partial
from typing import Any

from whichlayer._decorators import signature_of
from whichlayer._tracing import Invocation
from whichlayer_evaluators._agents.recordings.freezing import Freezer, InexactError

_CO_KIND = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def key_of(
    invocation: Invocation, from_setup: Collection[object], *, with_secrets: bool = False
) -> tuple[str, list[int], list[object]]:
    """A hash of the call, the identities of the objects it used, and the arguments it could change.

    `self`, what the setup gave and a default may be a whole index or client, so each counts by
    its class and its simple attributes. So do the simple variables that the function closes over.
    """
    step, function = invocation.call.step, invocation.function
    freezer = Freezer(for_key=True, with_secrets=with_secrets)
    if (dispatch := step.dispatch) is not None:
        # The hook makes a function for each call, so that says nothing of what is asked.
        same = [step.kind, step.name, dict(invocation.kwargs), _settings(dispatch.owner)]
        return digest(json.dumps(freezer.freeze(same))), [], _comparable(dispatch.watched)
    holders: list[object] = [function]
    asked: list[object] = [step.kind, step.name, step.source]
    changeable: list[object] = []
    signature = signature_of(function)
    bound = signature.bind(*invocation.args, **invocation.kwargs)
    bound.apply_defaults()
    for position, (name, value) in enumerate(bound.arguments.items()):
        is_receiver = position == 0 and name in ("self", "cls")
        if is_receiver or (not _is_simple(value) and any(value is each for each in from_setup)):
            holders.append(value)
            continue
        try:
            asked.append([name, freezer.freeze(freezer.named(name, value))])
            if not _is_simple(value) and value is not signature.parameters[name].default:
                changeable.append(value)
        except InexactError:
            if value is not signature.parameters[name].default:
                raise
            holders.append(value)
    if isinstance(function, partial):
        holders += function.args
        function = function.func
    holders.append(getattr(function, "__self__", function))
    asked.append(getattr(getattr(function, "__code__", None), "co_flags", 0) & _CO_KIND)
    asked += [freezer.freeze(_settings(holder)) for holder in holders]
    return digest(json.dumps(asked)), [id(holder) for holder in holders], changeable


def _comparable(state: object) -> list[object]:
    """The parts of a run's state in which a change can be seen. A client or a pool is none."""
    parts = state.values() if isinstance(state, dict) else getattr(state, "__dict__", {}).values()
    for candidates in [state], list(parts):
        if found := [each for each in candidates if _can_be_compared(each)]:
            return found
    return []


def _can_be_compared(value: object) -> bool:
    try:
        fingerprint([value])
    except Exception:
        return False
    return not _is_simple(value)


def fingerprint(values: list[object]) -> str:
    return digest(json.dumps(Freezer(for_key=True).freeze(values, depth=-1)))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def _settings(holder: Any) -> object:
    if _is_simple(holder):
        return holder
    parts: dict[str, object] = {}
    if inspect.isfunction(holder):
        holder = inspect.unwrap(holder)
        for name, cell in zip(holder.__code__.co_freevars, holder.__closure__ or (), strict=True):
            with suppress(ValueError):
                parts[name] = cell.cell_contents
    else:
        slots = getattr(type(holder), "__slots__", ())
        parts = {name: getattr(holder, name, None) for name in slots}
        parts |= getattr(holder, "__dict__", {})
    simple = {name: part for name, part in parts.items() if _is_simple(part) and name[:2] != "__"}
    return [(holder if isinstance(holder, type) else type(holder)).__name__, simple]


def _is_simple(value: Any) -> bool:
    if type(value) in (tuple, frozenset):
        return len(value) <= 100 and all(map(_is_simple, value))
    return value is None or type(value) in (str, int, float, bool) or isinstance(value, Enum)
