"""OTLP requests built by hand, for tests of decoding and storing."""

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from whichlayer_collector._otlp import SPANS, split_request


def trace_id(number):
    return f"{number:032x}"


def span(trace, number, *, parent=None, name="step", start=0, **text):
    made = Span(
        trace_id=trace.to_bytes(16),
        span_id=number.to_bytes(8),
        parent_span_id=b"" if parent is None else parent.to_bytes(8),
        name=name,
        start_time_unix_nano=start,
        end_time_unix_nano=start + 1,
    )
    for key, value in text.items():
        made.attributes.add(key=key).value.string_value = value
    return made


def log(trace, number, body="hello", *, name="said", time=1, **text):
    """A log record of the span with these numbers."""
    made = LogRecord(
        trace_id=trace.to_bytes(16),
        span_id=number.to_bytes(8),
        event_name=name,
        time_unix_nano=time,
    )
    made.body.string_value = body
    for key, value in text.items():
        made.attributes.add(key=key).value.string_value = value
    return made


def logs_request(*records):
    made = ExportLogsServiceRequest()
    made.resource_logs.add().scope_logs.add(log_records=records).scope.name = "library"
    return made.SerializeToString()


def request(*spans, service="shop", scope="library"):
    made = ExportTraceServiceRequest()
    by_resource = made.resource_spans.add()
    by_resource.resource.attributes.add(key="service.name").value.string_value = service
    by_scope = by_resource.scope_spans.add(spans=spans)
    by_scope.scope.name = scope
    return made.SerializeToString()


def split_by_trace(requests):
    return split_request(b"".join(each.SerializeToString() for each in requests), SPANS)
