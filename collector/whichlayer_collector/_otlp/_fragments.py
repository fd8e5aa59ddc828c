"""Requests regrouped by trace, with every field of each span, scope and resource kept."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, ScopeSpans
from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan

from whichlayer_collector._otlp._parse import has_valid_ids


@dataclass(slots=True)
class Fragment:
    """The spans of one trace that arrived together, by span id."""

    spans: dict[bytes, tuple[ResourceSpans, ScopeSpans, OtlpSpan]] = field(default_factory=dict)

    def without(self, span_ids: Container[bytes]) -> "Fragment":
        return Fragment({key: span for key, span in self.spans.items() if key not in span_ids})

    def encode(self) -> bytes:
        """A serialised ExportTraceServiceRequest that holds only these spans."""
        request = ExportTraceServiceRequest()
        last_resource = last_scope = None
        for resource, scope, span in self.spans.values():
            if resource is not last_resource:
                by_resource = request.resource_spans.add(schema_url=resource.schema_url)
                by_resource.resource.CopyFrom(resource.resource)
            if scope is not last_scope:
                by_scope = by_resource.scope_spans.add(schema_url=scope.schema_url)
                by_scope.scope.CopyFrom(scope.scope)
            by_scope.spans.add().CopyFrom(span)
            last_resource, last_scope = resource, scope
        return request.SerializeToString()


@dataclass(frozen=True, slots=True)
class Split:
    fragments: dict[str, Fragment]
    """By trace id, in hex. Of spans with the same ids, the first is kept."""
    valid: int
    """Spans with valid ids, repeats included."""
    invalid: int


def split_by_trace(requests: Iterable[ExportTraceServiceRequest]) -> Split:
    fragments: dict[bytes, Fragment] = {}
    valid = invalid = 0
    for resource in (resource for request in requests for resource in request.resource_spans):
        for scope in resource.scope_spans:
            for span in scope.spans:
                if not has_valid_ids(span):
                    invalid += 1
                    continue
                valid += 1
                if (fragment := fragments.get(span.trace_id)) is None:
                    fragment = fragments[span.trace_id] = Fragment()
                fragment.spans.setdefault(span.span_id, (resource, scope, span))
    return Split({key.hex(): fragment for key, fragment in fragments.items()}, valid, invalid)
