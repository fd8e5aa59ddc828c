"""Attribute values by type. Anyone can send a span, so none is trusted to have the right one."""

from collections import defaultdict
from collections.abc import Mapping
from math import isfinite
from typing import Any

import orjson


def parsed(value: object) -> Any:
    """The list or object that a string spells in JSON; any other value as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError:
            return value
    return list(value) if isinstance(value, tuple) else value


def mapping(value: object) -> Mapping[str, Any]:
    """The object that a value is or spells, else an empty one."""
    return found if isinstance(found := parsed(value), Mapping) else {}


def unquoted(value: object) -> object:
    """The string that a JSON string spells; any other value as it is."""
    if isinstance(value, str) and value.startswith('"'):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError:
            return value
    return value


def is_cut_off(value: object) -> bool:
    """It starts as JSON and does not parse, which is what a limit on length leaves."""
    starts = ('{"', '[{"', '["', '[[{"')
    return isinstance(value, str) and value.startswith(starts) and parsed(value) is value


def as_text(value: object) -> str | None:
    """A string as it is, and any other value as JSON."""
    if value is None or isinstance(value, str):
        return value
    try:
        return orjson.dumps(value, default=str).decode()
    except orjson.JSONEncodeError:
        return None


def string(value: object) -> str | None:
    return value if isinstance(value, str) else None


def number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and isfinite(value) else None


def count(value: object) -> int | None:
    """JavaScript senders write whole numbers as doubles, and some write them as text."""
    if isinstance(value, str) and value.isdecimal() and len(value) < 19:
        return int(value)
    amount = None if isinstance(value, bool) else number(value)
    return int(amount) if amount is not None and 0 <= amount < 2**53 else None


def first_value(values: Mapping[str, Any], *keys: str) -> Any:
    return next((values[key] for key in keys if values.get(key) is not None), None)


def objects(value: object) -> list[Mapping[str, Any]]:
    """The objects in the list that a value is or spells."""
    items = parsed(value)
    return list(filter(None, map(mapping, items))) if isinstance(items, list) else []


def first_count(values: Mapping[str, Any], *keys: str) -> int | None:
    return next((n for key in keys if (n := count(values.get(key))) is not None), None)


def money(value: object) -> float | None:
    amount = number(value)
    return amount if amount is not None and amount >= 0 else None


def identifier_of(value: object) -> str | None:
    return str(value) if type(value) in (str, int) else None


def flattened(attributes: Mapping[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The list spelled as `prefix.N.key`, in the order of N as a number."""
    rows: dict[int, dict[str, Any]] = defaultdict(dict)
    prefix += "."
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key.removeprefix(prefix).partition(".")
            if (position := count(index)) is not None:
                rows[position][rest] = value
    return [rows[position] for position in sorted(rows)]
