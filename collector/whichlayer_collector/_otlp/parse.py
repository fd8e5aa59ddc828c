"""Bytes to an OTLP request, even where a sender cut a string in the middle of a character."""

from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan

_Field = descriptor_pb2.FieldDescriptorProto
_NO_TRACE_ID = bytes(16)
_NO_SPAN_ID = bytes(8)


class OtlpError(ValueError):
    """The bytes are not an OTLP trace request."""


def parse_request(data: bytes) -> ExportTraceServiceRequest:
    """Text that is not valid UTF-8 gets U+FFFD, where protobuf would refuse the whole request."""
    try:
        return ExportTraceServiceRequest.FromString(data)
    except DecodeError:
        pass
    try:
        lenient = _request_with_bytes_for_text().FromString(data)
        _mend_text(lenient, ExportTraceServiceRequest.DESCRIPTOR)
        return ExportTraceServiceRequest.FromString(lenient.SerializeToString())
    except DecodeError as error:
        raise OtlpError("the data is not an OTLP trace request in protobuf") from error


def has_valid_ids(span: OtlpSpan) -> bool:
    trace_id, span_id = span.trace_id, span.span_id
    return (
        len(trace_id) == 16
        and len(span_id) == 8
        and trace_id != _NO_TRACE_ID
        and span_id != _NO_SPAN_ID
    )


@cache
def _request_with_bytes_for_text() -> type[Message]:
    """OTLP's schema with `bytes` for every `string`. The two are the same on the wire."""
    pool = descriptor_pool.DescriptorPool()

    def relax(message: descriptor_pb2.DescriptorProto) -> None:
        for field in message.field:
            if field.type == _Field.TYPE_STRING:
                field.type = _Field.TYPE_BYTES
        for nested in message.nested_type:
            relax(nested)

    def add(file: Any) -> None:
        for dependency in file.dependencies:
            add(dependency)
        schema = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)
        for message in schema.message_type:
            relax(message)
        pool.Add(schema)

    strict = ExportTraceServiceRequest.DESCRIPTOR
    add(strict.file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(strict.full_name))


def _mend_text(message: Message, schema: Any) -> None:
    for field, value in message.ListFields():
        strict = schema.fields_by_number[field.number]
        if strict.type == _Field.TYPE_MESSAGE:
            for child in [value] if isinstance(value, Message) else value:
                _mend_text(child, strict.message_type)
        elif strict.type == _Field.TYPE_STRING and isinstance(value, bytes):
            setattr(message, field.name, _valid_utf8(value))
        elif strict.type == _Field.TYPE_STRING:
            value[:] = [_valid_utf8(item) for item in value]


def _valid_utf8(text: bytes) -> bytes:
    return text.decode(errors="replace").encode()
