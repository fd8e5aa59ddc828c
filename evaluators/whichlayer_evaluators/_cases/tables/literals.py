"""JSON and Python literals, read so that a number keeps its spelling."""

import ast
import json
import math
import re
import warnings
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time

from pydantic import JsonValue

from whichlayer_evaluators._cases.tables.table import CellError
from whichlayer_evaluators._model import shortened

MOST_DEPTH = 50
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?")
_STRING = re.compile(r"""('(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")(\s+(?=['"]))?""", re.DOTALL)


class Unquoted(str):
    """A scalar written with no quotes. As text it is what was typed: `1.10`, `0042`, `no`."""


def _unique(pairs: Iterable[tuple[str, object]]) -> dict[str, object]:
    mapping: dict[str, object] = {}
    for key, value in pairs:
        if mapping.setdefault(key, value) != value:
            raise CellError(f"the key '{shortened(key)}' is given twice. Remove one.")
    return mapping


JSON = json.JSONDecoder(
    parse_float=Unquoted,
    parse_int=Unquoted,
    parse_constant=lambda word: None if word == "NaN" else Unquoted(word),
    object_pairs_hook=_unique,
    strict=False,
)


def parse_literal(text: str) -> object:
    """The list or mapping that the text spells in JSON or Python, or None."""
    # Word processors curl the quotes that people type.
    curled = () if '"' in text else (re.sub("[“”„]", '"', text), re.sub("[‘’]", "'", text))
    for spelling in dict.fromkeys((text, *curled)):
        for parse in (JSON.decode, _python):
            try:
                value = parse(spelling)
            except CellError:
                raise
            except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                continue
            return value if isinstance(value, list | dict) else None
    return None


def _python(text: str) -> object:
    # pandas saves an array as ['a' 'b'], which Python would read as the one string 'ab'.
    source, strings = _STRING.subn(lambda found: found[1] + ("," if found[2] else ""), text)
    with warnings.catch_warnings(action="ignore"):
        value = ast.literal_eval(source)
    # Python would read the ids in [12_3, 14_1] as 123 and 141.
    return JSON.decode(json.dumps(value)) if strings or repr(value) == text else None


def plain_text(value: object) -> str:
    """A scalar as text. A whole number has no `.0`, and a day has no midnight."""
    match value:
        case bool():
            return str(value).lower()
        case float() if value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
    # A lone surrogate, which JSON can spell, cannot be stored or printed.
    text = str(value)
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def json_value(value: object, depth: int = 0) -> JsonValue:
    """The value with JSON's types. What is unquoted is text unless JSON reads it otherwise."""
    if depth > MOST_DEPTH:
        raise CellError(f"this is nested more than {MOST_DEPTH} levels deep. Flatten it.")
    match value:
        case Unquoted() if number := _NUMBER.fullmatch(value):
            return json_value(float(value)) if number[1] or number[2] else int(value)
        case Unquoted() if value.lower() in ("true", "false"):
            return value.lower() == "true"
        case None | bool() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Mapping():
            return {plain_text(key): json_value(item, depth + 1) for key, item in value.items()}
        case list() | tuple():
            return [json_value(item, depth + 1) for item in value]
    return plain_text(value)
