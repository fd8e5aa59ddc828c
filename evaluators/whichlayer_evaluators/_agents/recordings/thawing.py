"""Frozen values, back in their own types.

A stored trace may come from anywhere. So nothing that it names is imported, no constructor or
validator is called, and the only classes that it can pick are records, enums and exceptions.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from enum import Enum
from types import SimpleNamespace
from typing import Any

from whichlayer_evaluators._agents.recordings.classes import (
    builtin_base,
    declared_fields,
    loaded_class,
)
from whichlayer_evaluators._agents.recordings.freezing import COLLECTIONS, MAPPINGS, InexactError
from whichlayer_evaluators._agents.recordings.scalars import SCALARS

_READERS = {tag: read for tag, _, read in SCALARS.values()}


def thaw(frozen: Any) -> Any:
    """A new copy each time."""
    try:
        return _thawed(frozen)
    except InexactError:
        raise
    except Exception as error:
        raise InexactError(f"its recording could not be read: {type(error).__name__}") from None


def _thawed(frozen: Any) -> Any:
    if isinstance(frozen, list):
        return [_thawed(item) for item in frozen]
    if not isinstance(frozen, dict):
        return frozen
    [(tag, content)] = frozen.items()
    if tag in _READERS:
        return _READERS[tag](content)
    parts = _thawed(content)
    if tag in COLLECTIONS or tag in MAPPINGS:
        return (COLLECTIONS | MAPPINGS)[tag](parts)
    return _BUILDERS[tag](*parts)


def _class(name: str, fits: Callable[[Any], bool]) -> Any:
    kind = loaded_class(name)
    if kind is None or not fits(kind):
        raise InexactError(f"the class {name.partition(':')[2]} is not loaded, or has changed")
    return kind


def _record(
    name: str, names: list[str], state: dict[str, Any], given: object, extra: Any, private: Any
) -> object:
    kind = _class(name, lambda k: (own := declared_fields(k)) is not None and sorted(own) == names)
    value = object.__new__(kind)
    for field, part in state.items():
        if hasattr(value, "__dict__") and not hasattr(getattr(kind, field, None), "__objclass__"):
            value.__dict__[field] = part
        elif field in names:
            object.__setattr__(value, field, part)
    if hasattr(kind, "model_fields"):
        for slot, part in ("fields_set", given), ("extra", extra), ("private", private):
            object.__setattr__(value, f"__pydantic_{slot}__", part)
    return value


def _namedtuple(name: str, names: list[str], items: list[object]) -> object:
    kind = _class(name, lambda k: issubclass(k, tuple) and list(getattr(k, "_fields", ())) == names)
    return tuple.__new__(kind, items)


def _enum(name: str, member: str) -> object:
    return _class(name, lambda kind: issubclass(kind, Enum)).__members__[member]


def _error(name: str, arguments: tuple[object, ...], state: dict[str, Any], text: str) -> object:
    kind = _class(name, lambda k: issubclass(k, Exception))
    base = builtin_base(kind)
    error = base.__new__(kind, *arguments)
    base.__init__(error, *arguments)
    vars(error).update(state)
    if str(error) != text:
        raise InexactError(f"a {kind.__name__} cannot be raised again as it was")
    return error


def _row(names: list[str], values: tuple[Any, ...]) -> sqlite3.Row:
    # A row takes its names from a cursor, and from nothing else.
    columns = ", ".join('NULL AS "' + name.replace('"', '""') + '"' for name in names)
    with closing(sqlite3.connect(":memory:")) as connection:
        return sqlite3.Row(connection.execute(f"SELECT {columns}"), values)


def _numpy(dtype: str, shape: tuple[int, ...] | None, values: object) -> object:
    import numpy

    if numpy.dtype(dtype).kind not in "biuf":
        raise ValueError(dtype)
    array = numpy.array(values, dtype)
    return array[()] if shape is None else array.reshape(shape)


_BUILDERS: dict[str, Callable[..., object]] = {
    "record": _record,
    "namedtuple": _namedtuple,
    "enum": _enum,
    "error": _error,
    "row": _row,
    "numpy": _numpy,
    "namespace": lambda state: SimpleNamespace(**state),
}
