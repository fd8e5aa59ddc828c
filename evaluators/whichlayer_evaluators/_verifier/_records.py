"""A tool's JSON, as lines of text that can be matched like prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

import orjson

_DEEPEST = 30
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_MINOR_UNITS = re.compile(r"\b(?:cents|minor|pence)\b", re.IGNORECASE)
_SHARE = re.compile(r"\b(?:rate|ratio|share|fraction)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Record:
    """One JSON object's own fields. Rows of one table have the same `fields`."""

    text: str
    fields: tuple[str, ...]
    numbers: tuple[tuple[str, Decimal], ...]


def records(text: str) -> list[Record] | None:
    """Each object in the text, or None where it is not JSON."""
    if text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        return list(_walk(orjson.loads(text), "", 0))
    except orjson.JSONDecodeError:
        return None


def _walk(value: object, name: str, depth: int) -> Iterator[Record]:
    if depth >= _DEEPEST and isinstance(value, dict | list):
        return
    if isinstance(value, list):
        yield Record(f"{len(value)} {name}", (), ())
        for item in value:
            yield from _walk(item, name, depth + 1)
    elif isinstance(value, dict):
        own: dict[str, object] = {}
        for key, item in value.items():
            label = _WORD_BREAK.sub(" ", key)
            if item and isinstance(item, dict | list):
                yield from _walk(item, label, depth + 1)
            else:
                own[label] = item
        numbers = tuple(
            (label, Decimal(str(item)).scaleb(-2 if _MINOR_UNITS.search(label) else 0))
            for label, item in own.items()
            if not isinstance(item, bool) and re.fullmatch(r"-?\d{1,15}(\.\d+)?", str(item))
        )
        parts = [name, *(_field(label, item) for label, item in own.items())]
        yield Record("; ".join(filter(None, parts)), tuple(own), numbers)
    else:
        yield Record(_field(name, value), (), ())


def _field(label: str, value: object) -> str:
    if value is True:
        return label
    if value is False or value in ([], {}):
        return f"no {label}"
    if value is None:
        return f"{label}: none"
    if isinstance(value, int | float):
        number = Decimal(str(value))
        if _MINOR_UNITS.search(label):
            return f"{label}: {number.scaleb(-2):f} ({number:f} cents)"
        if _SHARE.search(label) and 0 < number < 1:
            return f"{label}: {number:f} ({number.scaleb(2):f}%)"
        return f"{label}: {number:f}"
    return f"{label}: {value}"
