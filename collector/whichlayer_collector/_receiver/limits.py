"""Parsing a request within limits on all that costs memory or disk, which its size alone is not."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from whichlayer_collector._otlp import (
    Count,
    OtlpError,
    Signal,
    Split,
    count_json,
    count_protobuf,
    json_documents,
    json_items,
    parse_outline,
    request_from_json,
    split_request,
)
from whichlayer_collector._receiver.replies import Refusal

_MIB = 2**20
# The limits hold up to this size of request, and grow in proportion where more is allowed.
_USUAL_BYTES = 64 * _MIB
_RECORDS = 100_000
_FIELDS = 2_500_000
_MENDED_BYTES = 16 * _MIB
_COPIED_BYTES = 64 * _MIB
_COPIED_EXCESS = 8 * _MIB
_ORDINARY_COPY = 4096
# Counting is slower than parsing, and a request this small cannot hold too many fields.
_UNCOUNTED_PROTOBUF = 4 * _MIB
# What a record weighs beyond its bytes, so that requests of tiny ones fill a transaction too.
_RECORD_BYTES = 100


class Parsed(NamedTuple):
    split: Split
    weight: int
    """Roughly the bytes that storing it handles."""


def parse_within_limits(data: bytes, signal: Signal, *, is_json: bool, most_bytes: int) -> Parsed:
    """Raises a 413 for what is past a limit, and OtlpError for what is not OTLP."""
    limits = _Limits(max(1, most_bytes / _USUAL_BYTES))
    size = len(data)
    if is_json:
        data = _json_as_protobuf(data, signal, limits)
    elif size > _UNCOUNTED_PROTOBUF:
        count = count_protobuf(data, Count(limits.of(_FIELDS), limits.of(_RECORDS)), signal)
        limits.check_count(count.records, _RECORDS, signal.records)
        limits.check_count(count.fields, _FIELDS, "fields")
    weight = size + _weight_beyond_size(parse_outline(data, signal), signal, limits)
    try:
        return Parsed(split_request(data, signal, mend=size <= limits.of(_MENDED_BYTES)), weight)
    except OtlpError:
        limits.check_mendable(data, "protobuf with text in UTF-8")
        raise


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


def _json_as_protobuf(data: bytes, signal: Signal, limits: _Limits) -> bytes:
    if not (encoding := json.detect_encoding(data)).startswith("utf-8"):
        limits.check_mendable(data, "JSON in UTF-8")
        # With its mark, the result is not taken for another encoding again.
        data = data.decode(encoding, errors="replace").encode("utf-8-sig")
        limits.check_mendable(data, "JSON in UTF-8")
    if len(data) > _FIELDS:
        limits.check_count(count_json(data, limits.of(_FIELDS)), _FIELDS, "names and values")
    requests = []
    for item in json_items(_documents(data, limits)):
        requests.append(request_from_json(item, signal))
        limits.check_count(len(requests), _RECORDS, "requests inside it")
    # The parsed JSON is many times the size, and must be gone before another copy is made.
    item = None
    return b"".join(request.SerializeToString() for request in requests)


def _documents(data: bytes, limits: _Limits) -> Iterator[object]:
    if len(data) <= limits.of(_MENDED_BYTES):
        yield from json_documents(data)
        return
    try:
        yield orjson.loads(data)
    except orjson.JSONDecodeError:
        limits.check_mendable(data, "JSON in UTF-8")


def _weight_beyond_size(outline: Any, signal: Signal, limits: _Limits) -> int:
    limits.check_count(len(outline.members), _RECORDS, "resources")
    scopes = records = 0
    for resource in outline.members:
        scopes += len(resource.members)
        limits.check_count(scopes, _RECORDS, "scopes")
        records += sum(len(scope.members) for scope in resource.members)
    limits.check_count(records, _RECORDS, signal.records)
    return _copied_bytes(outline, limits) + records * _RECORD_BYTES


def _copied_bytes(outline: Any, limits: _Limits) -> int:
    """The store keeps a resource and a scope with each trace that has records under them."""
    copied = excess = 0
    for size, traces in _shared(outline):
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


def _shared(outline: Any) -> Iterator[tuple[int, int]]:
    """The size of each resource and scope that several traces share, and their number."""
    for resource in outline.members:
        of_resource: set[bytes] = set()
        for scope in resource.members:
            of_scope = {record.trace_id for record in scope.members}
            of_resource |= of_scope
            if len(of_scope) > 1:
                yield _own_size(scope), len(of_scope)
        if len(of_resource) > 1:
            yield _own_size(resource), len(of_resource)


def _own_size(group: Any) -> int:
    return sum(map(len, group.shared)) + len(group.schema_url)
