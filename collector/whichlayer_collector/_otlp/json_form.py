"""OTLP's JSON. Protobuf's own JSON parser will not do: it reads hex ids as base64."""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import orjson
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from whichlayer_collector._otlp.parse import OtlpError

# Protobuf reads no deeper, so what lay below could be stored but never read back.
_DEEPEST = 100
_IDS = ("traceId", "spanId", "parentSpanId")
_OLD_NAMES = {
    "resource_spans": "batches",
    "scope_spans": "instrumentationLibrarySpans",
    "scope": "instrumentationLibrary",
}
_HEX = re.compile("[0-9a-fA-F]*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_TOO_DEEP = f"the JSON is nested more than {_DEEPEST} levels deep"


def parse_json(data: bytes) -> list[ExportTraceServiceRequest]:
    """The requests in one object, an array of them, or several of either in a row.

    Beyond the specification, this takes what real exports hold: base64 ids, the names of enum
    values, snake_case keys, and the keys of Tempo and of early OTLP.
    """
    return list(requests_in(json_documents(data)))


def requests_in(documents: Iterable[object]) -> Iterator[ExportTraceServiceRequest]:
    for document in documents:
        for item in document if isinstance(document, list) else [document]:
            request = ExportTraceServiceRequest()
            try:
                _fill(request, item, 0)
            except _Misfit as misfit:
                where = ".".join(reversed(misfit.path)) or "the top level"
                raise OtlpError(
                    f"the JSON is not an OTLP trace request: {where} should be {misfit}"
                ) from None
            yield request


def to_json(request: ExportTraceServiceRequest) -> bytes:
    """One line, as the specification has it: hex ids, and numbers for enum values."""
    plain = MessageToDict(request, use_integers_for_enums=True)
    for by_resource in plain.get("resourceSpans", ()):
        for by_scope in by_resource.get("scopeSpans", ()):
            for span in by_scope.get("spans", ()):
                for owner in (span, *span.get("links", ())):
                    for key in owner.keys() & _IDS:
                        owner[key] = base64.b64decode(owner[key]).hex()
    return orjson.dumps(plain)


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


class _Misfit(Exception):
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
        raise _Misfit("an object")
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
        except _Misfit as misfit:
            misfit.path.append(key)
            raise


def _fill_list(items: Any, field: _Field, given: object, depth: int) -> None:
    if not isinstance(given, list):
        raise _Misfit("an array")
    for index, item in enumerate(given):
        try:
            if field.read:
                items.append(_read(field, item))
            else:
                _fill(items.add(), {} if item is None else item, depth + 1)
        except _Misfit as misfit:
            misfit.path.append(str(index))
            raise


def _set(message: Any, field: _Field, given: object) -> None:
    value = _read(field, given)
    try:
        setattr(message, field.name, value)
    except (ValueError, OverflowError):
        if field.name != "int_value":
            raise _Misfit(f"{field.wanted} in the range of its type") from None
        # JavaScript calls 1e21 an integer. As text, no digit of it is lost.
        message.string_value = str(value)


def _read(field: _Field, given: object) -> Any:
    assert field.read
    try:
        return field.read(given)
    except (TypeError, ValueError, OverflowError):
        raise _Misfit(field.wanted) from None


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
            return _text, "a string"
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


def _text(given: str) -> str:
    return given if str.isascii(given) else _SURROGATE.sub("\ufffd", given)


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
