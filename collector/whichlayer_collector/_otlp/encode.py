"""`Span` records to an OTLP request, for traces that came in another form."""

import json
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from whichlayer_collector._otlp.json_form import well_formed
from whichlayer_collector._span import Span


def encode_spans(spans: Iterable[Span]) -> ExportTraceServiceRequest:
    """An attribute that is None is left out, and a nested one is written as JSON."""
    request = ExportTraceServiceRequest()
    for resource, of_resource in groupby(spans, lambda span: span.resource):
        by_resource = request.resource_spans.add()
        _add_attributes(by_resource.resource.attributes, resource)
        for scope, of_scope in groupby(of_resource, lambda span: span.scope):
            by_scope = by_resource.scope_spans.add()
            by_scope.scope.name = well_formed(scope)
            for span in of_scope:
                _fill(by_scope.spans.add(), span)
    return request


def _fill(made: OtlpSpan, span: Span) -> None:
    made.trace_id, made.span_id = bytes.fromhex(span.trace_id), bytes.fromhex(span.span_id)
    made.parent_span_id = bytes.fromhex(span.parent_id or "")
    made.name = well_formed(span.name)
    made.start_time_unix_nano, made.end_time_unix_nano = span.start_ns, span.end_ns
    made.dropped_attributes_count = span.dropped
    if span.failed:
        made.status.code = Status.STATUS_CODE_ERROR
        made.status.message = well_formed(span.status_message)
    _add_attributes(made.attributes, span.attributes)
    for event in span.events:
        added = made.events.add(name=well_formed(event.name), time_unix_nano=event.time_ns)
        _add_attributes(added.attributes, event.attributes)


def _add_attributes(pairs: Any, attributes: Mapping[str, Any]) -> None:
    for key, value in attributes.items():
        if value is not None:
            _set(pairs.add(key=well_formed(key)).value, value)


def _set(target: AnyValue, value: Any) -> None:
    if isinstance(value, str):
        target.string_value = well_formed(value)
    elif isinstance(value, bool):
        target.bool_value = value
    elif isinstance(value, int) and -(2**63) <= value < 2**63:
        target.int_value = value
    elif isinstance(value, float):
        target.double_value = value
    elif isinstance(value, list) and all(isinstance(item, str | int | float) for item in value):
        target.array_value.SetInParent()
        for item in value:
            _set(target.array_value.values.add(), item)
    else:
        target.string_value = well_formed(json.dumps(value, ensure_ascii=False))
