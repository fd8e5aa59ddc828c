"""OTLP's JSON.

Protobuf's `ParseDict`, even with ids already turned from hex, takes 132 µs for a span of the
ingest benchmark, where this takes 28 µs. Node.js sends JSON by default.
"""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import orjson
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from whichlayer_collector._otlp.parse import OtlpError
from whichlayer_collector._otlp.signals import SPANS, Signal

# Protobuf reads no deeper, so what lay below could be stored but never read back.
_DEEPEST = 100
_IDS = ("traceId", "spanId", "parentSpanId")
_NESTINGS = ("resourceSpans", "scopeSpans", "spans"), ("resourceLogs", "scopeLogs", "logRecords")
_OLD_NAMES = {
    "resource_spans": "batches",
    "scope_spans": "instrumentationLibrarySpans",
    "scope": "instrumentationLibrary",
}
_HEX = re.compile("[0-9a-fA-F]*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_TOO_DEEP = f"the JSON is nested more than {_DEEPEST} levels deep"


def parse_json(data: bytes, signal: Signal = SPANS) -> list[Any]:
    """The requests in one object, an array of them, or several of either in a row."""
    return [request_from_json(item, signal) for item in json_items(json_documents(data))]


def json_items(documents: Iterable[object]) -> Iterator[object]:
    """Each document, or its items if it is an array."""
    for document in documents:
        yield from document if isinstance(document, list) else [document]


def request_from_json(given: object, signal: Signal) -> Any:
    """Beyond the specification, this takes what real exports hold.

    That is base64 ids, the names of enum values, snake_case keys, and the keys of Tempo and of
    early OTLP.
    """
    request = signal.request()
    try:
        _fill(request, given, 0)
    except _WrongValue as wrong:
        where = ".".join(reversed(wrong.path)) or "the top level"
        raise OtlpError(
            f"the JSON is not an OTLP {signal.name} request: {where} should be {wrong}"
        ) from None
    return request


def to_json(request: Message) -> bytes:
    """One line, as the specification has it: hex ids, and numbers for enum values."""
    plain = MessageToDict(request, use_integers_for_enums=True)
    for resources, scopes, records in _NESTINGS:
        for by_scope in (each for r in plain.get(resources, ()) for each in r.get(scopes, ())):
            for record in by_scope.get(records, ()):
                for owner in (record, *record.get("links", ())):
                    for key in owner.keys() & _IDS:
                        owner[key] = base64.b64decode(owner[key]).hex()
    return orjson.dumps(plain)


def well_formed(text: object) -> str:
    """With U+FFFD for half a character, which JSON can spell and protobuf cannot hold."""
    if not isinstance(text, str):
        raise TypeError(f"{text!r} is not text")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def json_documents(data: bytes) -> Iterator[Any]:
    try:
        document = orjson.loads(data)
    except orjson.JSONDecodeError:
        pass  # Several documents, another encoding, half a character or a bare NaN.
    else:
        yield document
        return
    text = data.decode(json.detect_encoding(data), errors="replace")
    decoder, position = json.JSONDecoder(strict=False), 0
    while start := _NOT_SPACE.search(text, position):
        try:
            document, position = decoder.raw_decode(text, start.start())
        except RecursionError:
            raise OtlpError(_TOO_DEEP) from None
        except ValueError as error:
            raise OtlpError(f"the data is not valid JSON: {error}") from None
        yield document


class _WrongValue(Exception):
    """Its text is what the value should have been. The path is gathered from the inside out."""

    def __init__(self, wanted: str) -> None:
        super().__init__(wanted)
        self.path: list[str] = []


class _Field(NamedTuple):
    name: str
    repeated: bool
    read: Callable[[Any], Any] | None
    """None for a field that holds a message."""
    wanted: str


def _fill(message: Any, given: object, depth: int) -> None:
    if not isinstance(given, dict):
        raise _WrongValue("an object")
    if depth > _DEEPEST:
        raise OtlpError(_TOO_DEEP)
    fields = _fields(message.__class__)
    for key, value in given.items():
        field = fields.get(key)
        if field is None or value is None:
            continue
        try:
            if field.repeated:
                _fill_list(getattr(message, field.name), field, value, depth)
            elif field.read:
                _set(message, field, value)
            else:
                child = getattr(message, field.name)
                child.SetInParent()
                _fill(child, value, depth + 1)
        except _WrongValue as wrong:
            wrong.path.append(key)
            raise


def _fill_list(items: Any, field: _Field, given: object, depth: int) -> None:
    if not isinstance(given, list):
        raise _WrongValue("an array")
    for index, item in enumerate(given):
        try:
            if field.read:
                items.append(_read(field, item))
            else:
                _fill(items.add(), {} if item is None else item, depth + 1)
        except _WrongValue as wrong:
            wrong.path.append(str(index))
            raise


def _set(message: Any, field: _Field, given: object) -> None:
    value = _read(field, given)
    try:
        setattr(message, field.name, value)
    except (ValueError, OverflowError):
        if field.name != "int_value":
            raise _WrongValue(f"{field.wanted} in the range of its type") from None
        # JavaScript calls 1e21 an integer. As text, no digit of it is lost.
        message.string_value = str(value)


def _read(field: _Field, given: object) -> Any:
    assert field.read
    try:
        return field.read(given)
    except (TypeError, ValueError, OverflowError):
        raise _WrongValue(field.wanted) from None


@cache
def _fields(kind: Any) -> dict[str, _Field]:
    found = {}
    blank = kind()
    for schema in kind.DESCRIPTOR.fields:
        repeated = hasattr(getattr(blank, schema.name), "extend")
        field = _Field(schema.name, repeated, *_reader(schema))
        for key in schema.name, schema.json_name, _OLD_NAMES.get(schema.name, schema.name):
            found[key] = field
    return found


def _reader(schema: Any) -> tuple[Callable[[Any], Any] | None, str]:
    match schema.type:
        case FieldDescriptor.TYPE_MESSAGE:
            return None, "an object"
        case FieldDescriptor.TYPE_STRING:
            return well_formed, "a string"
        case FieldDescriptor.TYPE_BYTES:
            return (_id, "a hex id") if schema.json_name in _IDS else (_base64, "base64")
        case FieldDescriptor.TYPE_BOOL:
            return _boolean, "true or false"
        case FieldDescriptor.TYPE_DOUBLE:
            return float, "a number"
        case FieldDescriptor.TYPE_ENUM:
            return _enum(schema.enum_type), f"a {schema.enum_type.name} number"
        case _:
            return _integer, "a whole number"


def _id(given: str) -> bytes:
    """What is no id gets a length that no id has, which rejects its span and not the request."""
    try:
        return bytes.fromhex(given) if _HEX.fullmatch(given) else _base64(given)
    except (TypeError, ValueError):
        return b"?"


def _base64(given: str) -> bytes:
    padded = str.rstrip(given, "=")
    return base64.b64decode(padded + "=" * (-len(padded) % 4), altchars=b"-_", validate=True)


def _boolean(given: object) -> bool:
    if not isinstance(given, bool):
        raise TypeError
    return given


def _integer(given: Any) -> int:
    if isinstance(given, bool) or (isinstance(given, float) and not given.is_integer()):
        raise TypeError
    return int(given)


def _enum(schema: Any) -> Callable[[Any], int]:
    numbers: dict[str, int] = {}
    for value in schema.values:
        numbers[value.name] = numbers[value.name.rpartition("_")[2]] = value.number
    return lambda given: _integer(
        numbers.get(given.upper(), given) if isinstance(given, str) else given
    )
