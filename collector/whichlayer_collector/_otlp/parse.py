"""Bytes to an OTLP request, even where a sender cut a string in the middle of a character."""

from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError, Message

from whichlayer_collector._otlp.schemas import lenient_schema, outline_schema
from whichlayer_collector._otlp.signals import SPANS, Signal

_NO_TRACE_ID = bytes(16)
_NO_SPAN_ID = bytes(8)


class OtlpError(ValueError):
    """The bytes are not an OTLP request, or a file of traces in another form that we read."""


def parse_request(data: bytes, signal: Signal = SPANS) -> Any:
    """Text that is not valid UTF-8 gets U+FFFD, where protobuf would refuse the whole request."""
    try:
        return signal.request.FromString(data)
    except DecodeError:
        pass
    try:
        lenient = lenient_schema(signal).FromString(data)
        _mend_text(lenient, signal.request.DESCRIPTOR)
        return signal.request.FromString(lenient.SerializeToString())
    except DecodeError as error:
        raise not_protobuf(signal) from error


def parse_outline(data: bytes, signal: Signal) -> Any:
    """The request as `outline_schema` describes it. What is inside a record is not checked."""
    try:
        return outline_schema(signal).FromString(data)
    except DecodeError as error:
        raise not_protobuf(signal) from error


def not_protobuf(signal: Signal) -> OtlpError:
    return OtlpError(f"the data is not an OTLP {signal.name} request in protobuf")


def are_valid_ids(trace_id: bytes, span_id: bytes) -> bool:
    return (
        len(trace_id) == 16
        and len(span_id) == 8
        and trace_id != _NO_TRACE_ID
        and span_id != _NO_SPAN_ID
    )


def _mend_text(message: Message, schema: Any) -> None:
    for field, value in message.ListFields():
        strict = schema.fields_by_number[field.number]
        if strict.type == FieldDescriptor.TYPE_MESSAGE:
            for child in [value] if isinstance(value, Message) else value:
                _mend_text(child, strict.message_type)
        elif strict.type == FieldDescriptor.TYPE_STRING and isinstance(value, bytes):
            setattr(message, field.name, _valid_utf8(value))
        elif strict.type == FieldDescriptor.TYPE_STRING:
            value[:] = [_valid_utf8(item) for item in value]


def _valid_utf8(text: bytes) -> bytes:
    return text.decode(errors="replace").encode()
