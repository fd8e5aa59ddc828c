"""A value as JSON that keeps its types: lists and JSON's scalars as they are, all else tagged."""

import json
import sqlite3
import sys
from collections import OrderedDict
from collections.abc import Iterable
from enum import Enum
from types import SimpleNamespace
from typing import Any

from whichlayer._content import MASKED, Masker, is_secret
from whichlayer_evaluators._agents.recordings.classes import (
    builtin_base,
    declared_fields,
    loaded_class,
    name_of,
)
from whichlayer_evaluators._agents.recordings.scalars import SCALARS

MAX_VALUES = 200_000
MAX_TEXT = 2_000_000
MAX_DEPTH = 24

COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
MAPPINGS: dict[str, Any] = {"dict": dict, "OrderedDict": OrderedDict}


class InexactError(Exception):
    """A value cannot be recorded, or given back, just as it was. The message names only types."""


class Freezer:
    """Freezes values within one allowance.

    `for_key` is for values that are only compared: equal ones come out alike, and none is kept.
    So do those that differ only in a secret, which may be renewed and which a hash could betray.
    """

    def __init__(self, *, for_key: bool = False, with_secrets: bool = False) -> None:
        self._masks = for_key and not with_secrets
        self._for_key = for_key
        self._values = MAX_VALUES
        self._text = MAX_TEXT
        self._seen: dict[int, object] = {}
        """It holds the containers themselves, so that no id is used again."""

    def freeze(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        self._values -= 1
        if kind is str or kind is bytes:
            self._text -= len(value)
        if self._values < 0 or self._text < 0 or depth > MAX_DEPTH:
            raise InexactError("it is too large or too deeply nested to record")
        if kind is str and self._masks:
            return Masker().secrets(value)
        if value is None or kind in (str, int, float, bool):
            return value
        if kind in (list, set, dict, OrderedDict) and not self._for_key:
            if id(value) in self._seen:
                raise InexactError(f"one {kind.__name__} stands twice in its result")
            self._seen[id(value)] = value
        if kind is list:
            return self._each(value, depth)
        if kind in SCALARS:
            tag, write, _ = SCALARS[kind]
            return {tag: write(value)}
        if kind in COLLECTIONS.values():
            items = self._each(value, depth)
            return {kind.__name__: items if kind is tuple else sorted(items, key=json.dumps)}
        if kind in MAPPINGS.values():
            pairs = [self._each((k, self.named(k, part)), depth) for k, part in value.items()]
            return {kind.__name__: sorted(pairs, key=json.dumps) if self._for_key else pairs}
        tag, parts = self._object(value)
        if tag == "error":
            return {tag: [self._apart(part, depth + 1) for part in parts]}
        return {tag: self._each(parts, depth)}

    def named(self, name: object, value: object) -> object:
        """What to freeze for the value under this name."""
        return MASKED if self._masks and isinstance(name, str) and is_secret(name, value) else value

    def _apart(self, value: object, depth: int) -> Any:
        """Most exceptions hold the same thing as an argument and as an attribute."""
        self._seen = {}
        return self.freeze(value, depth)

    def _each(self, values: Iterable[object], depth: int) -> list[Any]:
        return [self.freeze(value, depth + 1) for value in values]

    def _object(self, value: Any) -> tuple[str, list[object]]:
        kind = type(value)
        if kind is SimpleNamespace:
            return "namespace", [vars(value)]
        if kind is sqlite3.Row:
            return "row", [value.keys(), tuple(value)]
        numpy = sys.modules.get("numpy")
        is_numpy = numpy and (kind is numpy.ndarray or isinstance(value, numpy.generic))
        if is_numpy and value.dtype.kind in "biuf" and value.size <= MAX_VALUES:
            shape = value.shape if kind.__name__ == "ndarray" else None
            return "numpy", [value.dtype.name, shape, value.tolist()]
        name = name_of(kind)
        if not self._for_key and loaded_class(name) is not kind:
            raise InexactError(f"the class {kind.__name__} could not be found again by its name")
        if isinstance(value, Enum):
            return "enum", [name, value.name]
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            return "namedtuple", [name, list(kind._fields), list(value)]
        if isinstance(value, Exception) and not isinstance(value, ExceptionGroup):
            arguments = builtin_base(kind).__reduce__(value)[1]
            return "error", [name, arguments, vars(value), str(value)]
        if (declared := declared_fields(kind)) is not None:
            return "record", [name, sorted(declared), *self._state(value, declared)]
        if self._for_key and isinstance(value, str):
            return "text", [str.__str__(value)]
        raise InexactError(f"a {kind.__name__} cannot be recorded")

    def _state(self, value: Any, declared: dict[str, Any]) -> list[object]:
        state = {name: getattr(value, name) for name in declared} | getattr(value, "__dict__", {})
        private = getattr(value, "__pydantic_private__", None)
        # What its owner keeps out of repr() is often a secret, and stays out of the store.
        hidden = [
            part
            for name, part in state.items()
            if name.startswith("_") or not getattr(declared.get(name), "repr", True)
        ]
        if not self._for_key and any(map(_holds_something, [*hidden, *(private or {}).values()])):
            raise InexactError(f"a {type(value).__name__} has private fields")
        given = getattr(value, "__pydantic_fields_set__", None)
        return [state, given, getattr(value, "__pydantic_extra__", None), private]


def _holds_something(part: object) -> bool:
    return not (part is None or (type(part) in (str, list, dict, tuple, set) and not part))
