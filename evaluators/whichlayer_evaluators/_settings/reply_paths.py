"""Paths into a JSON reply. One that matches nothing is told apart from an empty or null match.

That is why no library does this. jmespath, python-jsonpath and jsonpath-ng all give [] both for
`hits[*].ulr` and for an empty `hits`, so a misspelt path would score as a search that found
nothing. None of them can say what the reply had instead.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from pydantic import JsonValue

from whichlayer_evaluators._model import counted, listed

_PART = re.compile(r"""\.([^.\[\]]+)|\[(?:(-?\d{1,9})|(\*)|"([^"]*)"|'([^']*)')\]""")

Part = str | int | None
"""A key, a position, or None for every item."""


class NoMatch(Exception):
    """Says what was there in place of the path."""


@lru_cache(256)
def path_parts(path: str) -> tuple[Part, ...]:
    rest = path[1:] if path == "$" or path.startswith(("$.", "$[")) else path
    if rest == path and not path.startswith((".", "[")):
        rest = f".{path}"
    parts: list[Part] = []
    while rest:
        if (found := _PART.match(rest)) is None:
            raise ValueError("it should be a path such as data.results or choices[0].text")
        position, every = found[2], found[3]
        parts.append(int(position) if position else None if every else found[found.lastindex or 1])
        rest = rest[found.end() :]
    return tuple(parts)


def at_path(value: JsonValue, path: str) -> JsonValue:
    """What the path leads to. With [*], one list of all that it leads to."""
    return _walk(value, path_parts(path))


def _walk(value: JsonValue, parts: Sequence[Part]) -> JsonValue:
    for done, part in enumerate(parts, 1):
        if part is None and isinstance(value, list):
            return _each(value, parts[done:])
        if isinstance(value, dict) and isinstance(part, str) and part in value:
            value = value[part]
        elif isinstance(value, list) and (index := _index(part, len(value))) is not None:
            value = value[index]
        else:
            wanted = "[*]" if part is None else f"[{part}]" if isinstance(part, int) else part
            raise NoMatch(f"there is no '{wanted}' in {described(value)}")
    return value


def _index(part: Part, length: int) -> int | None:
    if isinstance(part, str):
        part = int(part) if re.fullmatch("[0-9]{1,9}", part) else None
    return part if part is not None and -length <= part < length else None


def _each(items: list[JsonValue], parts: Sequence[Part]) -> JsonValue:
    found: list[JsonValue] = []
    misses = []
    for item in items:
        try:
            match = _walk(item, parts)
        except NoMatch as miss:
            misses.append(miss)
        else:
            found += match if isinstance(match, list) else [match]
    if items and len(misses) == len(items):
        raise misses[0]
    return found


def described(value: JsonValue) -> str:
    if isinstance(value, dict):
        return f"an object with {listed(value, most=12) or 'no keys'}"
    if isinstance(value, list):
        return f"a list of {counted(len(value), 'item')}"
    if isinstance(value, bool) or value is None:
        return "null" if value is None else str(value).lower()
    return "text" if isinstance(value, str) else "a number"
