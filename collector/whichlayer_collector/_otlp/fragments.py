"""Requests regrouped by trace, with every field of each span, scope and resource kept."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from itertools import groupby

from google.protobuf.message import Message
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, ScopeSpans
from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan

from whichlayer_collector._otlp.parse import has_valid_ids

Placed = tuple[ResourceSpans, ScopeSpans, OtlpSpan]


@dataclass(slots=True)
class Fragment:
    """The spans of one trace that arrived together, by span id."""

    spans: dict[bytes, Placed] = field(default_factory=dict)

    def without(self, span_ids: Container[bytes]) -> "Fragment":
        return Fragment({key: span for key, span in self.spans.items() if key not in span_ids})

    def encode(self) -> bytes:
        """A serialised ExportTraceServiceRequest that holds only these spans.

        It is put together from serialised parts, since a copy of a message doubles its memory.
        """
        parts = []
        for _, of_resource in groupby(self.spans.values(), lambda placed: id(placed[0])):
            scopes = []
            for _, of_scope in groupby(of_resource, lambda placed: id(placed[1])):
                spans = []
                for placed in of_scope:
                    resource, scope, span = placed
                    spans += _field(2, [span.SerializeToString()])
                scopes += _field(2, _group(scope.scope, spans, scope.schema_url))
            parts += _field(1, _group(resource.resource, scopes, resource.schema_url))
        return b"".join(parts)


def _group(shared: Message, members: list[bytes], schema_url: str) -> list[bytes]:
    """The content of a ResourceSpans or a ScopeSpans, whose fields have the same numbers."""
    url = _field(3, [schema_url.encode()]) if schema_url else []
    return [*_field(1, [shared.SerializeToString()]), *members, *url]


def _field(number: int, content: list[bytes]) -> list[bytes]:
    """The content behind protobuf's tag and length."""
    head, size = [number << 3 | 2], sum(map(len, content))
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return [bytes([*head, size]), *content]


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
