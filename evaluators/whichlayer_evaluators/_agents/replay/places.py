"""Changing one part of a user's value, in a copy of the same types."""

import copy
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from whichlayer._content import fields_of

Put = Callable[[Any], Any]

_DEEPEST = 3


def is_list(value: object) -> bool:
    return type(value) in (list, tuple)


def parts_of(value: Any) -> Mapping[Any, Any]:
    """By name or position. Empty for a value that has none."""
    return dict(enumerate(value)) if is_list(value) else fields_of(value) or {}


def with_parts(value: Any, changes: Mapping[Any, Any]) -> Any:
    if is_list(value):
        return type(value)(changes.get(index, item) for index, item in enumerate(value))
    if hasattr(value, "_replace"):
        return value._replace(**changes)
    if hasattr(value, "model_copy"):
        return value.model_copy(update=changes)
    changed = copy.copy(value)
    for name, part in changes.items():
        if isinstance(changed, dict):
            changed[name] = part
        else:
            object.__setattr__(changed, name, part)
    return changed


def places(value: Any, depth: int = _DEEPEST) -> Iterator[tuple[Any, Put]]:
    """The value and then its parts, each with what gives the whole with another in its place."""
    yield value, lambda new: new
    for name, part in parts_of(value).items() if depth else ():
        for inner, put in places(part, depth - 1):
            yield inner, _putting(value, name, put)


def _putting(value: object, name: object, put: Put) -> Put:
    return lambda new: with_parts(value, {name: put(new)})
