"""The two kinds of OTLP request that we take, and how one message holds both.

The store and the importer pass a trace around as one trace request. Its log records travel in a
field of that request which OTLP does not use, and which any other reader skips.
"""

from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs_service
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as trace_service
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan

LOGS_FIELD = 2047
_SIZED = 2


@dataclass(frozen=True, slots=True, eq=False)
class Signal:
    """The messages of one kind. Both kinds nest alike: resources, their scopes, their records."""

    name: str
    records: str
    path: str
    request: Any
    response: Any
    record: Any


SPANS = Signal(
    name="trace",
    records="spans",
    path="/v1/traces",
    request=trace_service.ExportTraceServiceRequest,
    response=trace_service.ExportTraceServiceResponse,
    record=OtlpSpan,
)
LOGS = Signal(
    name="logs",
    records="log records",
    path="/v1/logs",
    request=logs_service.ExportLogsServiceRequest,
    response=logs_service.ExportLogsServiceResponse,
    record=LogRecord,
)
SIGNALS = SPANS, LOGS


def embed_logs(logs_request: bytes) -> bytes:
    """A serialised trace request that holds this logs request and nothing else."""
    return field_head(LOGS_FIELD, len(logs_request)) + logs_request


def embedded_logs(request: Message) -> list[bytes]:
    """The serialised logs requests inside a trace request."""
    unknown: Any = UnknownFieldSet(request)
    return [
        bytes(field.data)
        for field in unknown
        if field.field_number == LOGS_FIELD and field.wire_type == _SIZED
    ]


def field_head(number: int, size: int) -> bytes:
    """What protobuf writes before `size` bytes of a field: its tag, and that length."""
    head = []
    for value in number << 3 | _SIZED, size:
        while value > 127:
            head.append(value & 127 | 128)
            value >>= 7
        head.append(value)
    return bytes(head)
