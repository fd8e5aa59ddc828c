"""Parsing a request within limits on all that costs memory or disk, which its size alone is not."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import orjson
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from whichlayer_collector._otlp import (
    Count,
    count_json,
    count_protobuf,
    json_documents,
    parse_request,
    requests_in,
)
from whichlayer_collector._receiver.replies import Refusal

_MIB = 2**20
# The limits hold up to this size of request, and grow in proportion where more is allowed.
_USUAL_BYTES = 64 * _MIB
_SPANS = 100_000
_FIELDS = 2_500_000
_MENDED_BYTES = 16 * _MIB
_COPIED_BYTES = 64 * _MIB
_COPIED_EXCESS = 8 * _MIB
_ORDINARY_COPY = 4096
# Counting is slower than parsing, and a request this small cannot hold too many fields.
_UNCOUNTED_PROTOBUF = 4 * _MIB
# What a span weighs beyond its bytes, so that requests of tiny spans fill a transaction too.
_SPAN_BYTES = 100


class Parsed(NamedTuple):
    requests: list[ExportTraceServiceRequest]
    weight: int
    """Roughly the bytes that storing them handles."""


def parse_within_limits(data: bytes, *, is_json: bool, most_bytes: int) -> Parsed:
    """Raises a 413 for what is past a limit, and OtlpError for what is not OTLP."""
    limits = _Limits(max(1, most_bytes / _USUAL_BYTES))
    requests = _from_json(data, limits) if is_json else [_from_protobuf(data, limits)]
    spans = _count_spans(requests, limits)
    return Parsed(requests, len(data) + _copied_bytes(requests, limits) + spans * _SPAN_BYTES)


@dataclass(frozen=True, slots=True)
class _Limits:
    scale: float

    def of(self, usual: int) -> int:
        return int(usual * self.scale)

    def check_count(self, count: int, usual: int, what: str) -> None:
        if count > self.of(usual):
            raise Refusal(
                413, f"the request has over {self.of(usual):,} {what}. Send smaller batches."
            )

    def check_mendable(self, data: bytes, form: str) -> None:
        """Mending makes several copies, and a bad byte becomes three."""
        if len(data) > self.of(_MENDED_BYTES):
            raise Refusal(
                413,
                f"the request is not valid {form}, and one over "
                f"{self.of(_MENDED_BYTES) / _MIB:g} MiB is not mended. Send smaller batches.",
            )


def _from_protobuf(data: bytes, limits: _Limits) -> ExportTraceServiceRequest:
    if len(data) > _UNCOUNTED_PROTOBUF:
        count = count_protobuf(data, Count(limits.of(_FIELDS), limits.of(_SPANS)))
        limits.check_count(count.spans, _SPANS, "spans")
        limits.check_count(count.fields, _FIELDS, "fields")
    try:
        return ExportTraceServiceRequest.FromString(data)
    except DecodeError:
        limits.check_mendable(data, "protobuf with text in UTF-8")
    return parse_request(data)


def _from_json(data: bytes, limits: _Limits) -> list[ExportTraceServiceRequest]:
    if not (encoding := json.detect_encoding(data)).startswith("utf-8"):
        limits.check_mendable(data, "JSON in UTF-8")
        # With its mark, the result is not taken for another encoding again.
        data = data.decode(encoding, errors="replace").encode("utf-8-sig")
        limits.check_mendable(data, "JSON in UTF-8")
    if len(data) > _FIELDS:
        limits.check_count(count_json(data, limits.of(_FIELDS)), _FIELDS, "names and values")
    requests = list(islice(requests_in(_documents(data, limits)), limits.of(_SPANS) + 1))
    limits.check_count(len(requests), _SPANS, "requests inside it")
    return requests


def _documents(data: bytes, limits: _Limits) -> Iterator[object]:
    if len(data) <= limits.of(_MENDED_BYTES):
        yield from json_documents(data)
        return
    try:
        yield orjson.loads(data)
    except orjson.JSONDecodeError:
        limits.check_mendable(data, "JSON in UTF-8")


def _count_spans(requests: Sequence[ExportTraceServiceRequest], limits: _Limits) -> int:
    resources = scopes = spans = 0
    for request in requests:
        resources += len(request.resource_spans)
        limits.check_count(resources, _SPANS, "resources")
        for resource in request.resource_spans:
            scopes += len(resource.scope_spans)
            limits.check_count(scopes, _SPANS, "scopes")
            spans += sum(len(scope.spans) for scope in resource.scope_spans)
    limits.check_count(spans, _SPANS, "spans")
    return spans


def _copied_bytes(requests: Sequence[ExportTraceServiceRequest], limits: _Limits) -> int:
    """The store keeps a resource and a scope with each trace that has spans under them."""
    copied = excess = 0
    for size, traces in _shared(requests):
        copied += size * (traces - 1)
        excess += max(0, size - _ORDINARY_COPY) * (traces - 1)
    if copied > limits.of(_COPIED_BYTES) or excess > limits.of(_COPIED_EXCESS):
        raise Refusal(
            413,
            "each trace is stored with its resource and scope, and the copies for this request "
            f"would take {copied / _MIB:.0f} MiB. Shorten their attributes, or send smaller "
            "batches.",
        )
    return copied


def _shared(requests: Sequence[ExportTraceServiceRequest]) -> Iterator[tuple[int, int]]:
    """The size of each resource and scope that several traces share, and their number."""
    for resource in (resource for request in requests for resource in request.resource_spans):
        of_resource: set[bytes] = set()
        for scope in resource.scope_spans:
            of_scope = {span.trace_id for span in scope.spans}
            of_resource |= of_scope
            if len(of_scope) > 1:
                yield scope.scope.ByteSize() + len(scope.schema_url.encode()), len(of_scope)
        if len(of_resource) > 1:
            yield resource.resource.ByteSize() + len(resource.schema_url.encode()), len(of_resource)
