"""Altered copies of OTLP's schema, with which protobuf's C parser gives other views of a request.

Walking a parsed request from Python costs ten times as much as parsing it.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field

from whichlayer_collector._otlp.signals import Signal

_GROUPS = ("ResourceSpans", "ScopeSpans", "ResourceLogs", "ScopeLogs")
_KEPT_OF_RECORDS = ("trace_id", "span_id", "time_unix_nano", "observed_time_unix_nano")


@cache
def lenient_schema(signal: Signal) -> Any:
    """With `bytes` for every `string`, so that broken text parses."""

    def change(message: DescriptorProto) -> None:
        for field in message.field:
            if field.type == Field.TYPE_STRING:
                field.type = Field.TYPE_BYTES

    return _altered(signal, change)


@cache
def flat_schema(signal: Signal) -> Any:
    """All the messages of a list merge into one, which has a list for each field of text.

    So one list holds the keys of all spans' attributes, and another their strings. It refuses
    exactly what the real schema refuses.
    """

    def change(message: DescriptorProto) -> None:
        del message.oneof_decl[:]
        for field in message.field:
            field.ClearField("oneof_index")
            field.ClearField("proto3_optional")
            if field.type == Field.TYPE_MESSAGE:
                field.label = Field.LABEL_OPTIONAL
            elif field.type == Field.TYPE_STRING or field.name == "bytes_value":
                field.label = Field.LABEL_REPEATED

    return _altered(signal, change)


@cache
def outline_schema(signal: Signal) -> Any:
    """A request's `members` are resources, theirs are scopes, and theirs are records.

    A resource or scope has its own content unparsed, in `shared`. Of a record only the ids and a
    log's times are parsed. The rest stays as unknown fields, which serialise by copying.
    """

    def change(message: DescriptorProto) -> None:
        if message.name == signal.request.DESCRIPTOR.name:
            _rename(message.field[0], "members")
        elif message.name in _GROUPS:
            by_number = {field.number: field for field in message.field}
            shared, members, schema_url = by_number[1], by_number[2], by_number[3]
            _rename(shared, "shared")
            shared.ClearField("type_name")
            shared.type, shared.label = Field.TYPE_BYTES, Field.LABEL_REPEATED
            _rename(members, "members")
            schema_url.type = Field.TYPE_BYTES
        elif message.name == signal.record.DESCRIPTOR.name:
            for index, field in reversed(list(enumerate(message.field))):
                if field.name not in _KEPT_OF_RECORDS:
                    del message.field[index]

    return _altered(signal, change)


def _rename(field: Field, name: str) -> None:
    field.name = field.json_name = name


def _altered(signal: Signal, change: Callable[[DescriptorProto], None]) -> Any:
    pool = descriptor_pool.DescriptorPool()

    def visit(message: DescriptorProto) -> None:
        change(message)
        for nested in message.nested_type:
            visit(nested)

    def add(file: Any) -> None:
        for dependency in file.dependencies:
            add(dependency)
        schema = FileDescriptorProto.FromString(file.serialized_pb)
        for message in schema.message_type:
            visit(message)
        pool.Add(schema)

    real = signal.request.DESCRIPTOR
    add(real.file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(real.full_name))
