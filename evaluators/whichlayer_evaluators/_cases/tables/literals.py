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
_WORDS = {"true": True, "false": False, "null": None, "nan": None}


class Bare(str):
    """A scalar written with no quotes. As text it is what was typed: `1.10`, `0042`, `no`."""


def _unique(pairs: Iterable[tuple[str, object]]) -> dict[str, object]:
    mapping: dict[str, object] = {}
    for key, value in pairs:
        if mapping.setdefault(key, value) != value:
            raise CellError(f"the key '{shortened(key)}' is given twice. Remove one.")
    return mapping


JSON = json.JSONDecoder(
    parse_float=Bare,
    parse_int=Bare,
    parse_constant=lambda word: None if word == "NaN" else Bare(word),
    object_pairs_hook=_unique,
    strict=False,
)


def parse_literal(text: str) -> object:
    """The list or mapping that the text spells in JSON or Python, or None."""
    if '"' not in text:
        spellings = [text, re.sub("[“”„]", '"', text), re.sub("[‘’]", "'", text)]
    else:
        spellings = [text]
    for spelling in dict.fromkeys(spellings):
        for parse in (JSON.decode, _python):
            try:
                value = parse(spelling)
            except CellError:
                raise
            except (ValueError, SyntaxError, RecursionError, MemoryError):
                continue
            return value if isinstance(value, list | dict) else None
    return None


def _python(text: str) -> object:
    # NumPy prints ['a' 'b'], which Python would read as the one string 'ab'.
    source = _STRING.sub(lambda found: found[1] + ("," if found[2] else ""), text)
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source, mode="eval")
    lines = source.encode().splitlines()

    def value_of(node: ast.expr | None) -> object:
        match node:
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return [value_of(item) for item in items]
            case ast.Dict(keys, values):
                names = (str(value_of(key)) for key in keys)
                return _unique(zip(names, map(value_of, values), strict=True))
            case ast.Constant(str() | bool() | None as constant):
                return constant
            case ast.Constant(int() | float()) | ast.UnaryOp(ast.USub(), ast.Constant()):
                return Bare(lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode())
            case ast.Name(word) if word in _WORDS:
                return _WORDS[word]
        raise ValueError("not a literal")

    return value_of(tree.body)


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
    """The value with JSON's types. A bare scalar is text unless JSON would read it otherwise."""
    if depth > MOST_DEPTH:
        raise CellError(f"this is nested more than {MOST_DEPTH} levels deep. Flatten it.")
    match value:
        case Bare() if number := _NUMBER.fullmatch(value):
            return json_value(float(value)) if number[1] or number[2] else int(value)
        case Bare() if value.lower() in ("true", "false"):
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
