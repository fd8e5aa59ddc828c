"""Requests regrouped by trace and masked, with every field of each record, scope and resource."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from itertools import groupby
from operator import itemgetter
from typing import Any

from google.protobuf.message import DecodeError

from whichlayer_collector._otlp.feedback import FEEDBACK_MARK, Feedback, feedback_in
from whichlayer_collector._otlp.masking import VERY_LONG, mask_in_place
from whichlayer_collector._otlp.parse import (
    are_valid_ids,
    not_protobuf,
    parse_outline,
    parse_request,
)
from whichlayer_collector._otlp.schemas import flat_schema
from whichlayer_collector._otlp.screening import may_hold_secret
from whichlayer_collector._otlp.signals import LOGS, SPANS, Signal, embedded_logs, field_head

_Shared = tuple[bytes, bytes]
"""What is serialised before the members of a resource or a scope, and what after."""

_head = lru_cache(maxsize=8192)(field_head)


@dataclass(slots=True)
class Fragment:
    """The spans, or the log records, of one trace that arrived together.

    Each is serialised, beside its resource and scope, under 8 bytes that a resend has too: a
    span's id, or a digest of a log record.
    """

    records: dict[bytes, tuple[_Shared, _Shared, bytes]] = field(default_factory=dict)

    def without(self, ids: Container[bytes]) -> "Fragment":
        return Fragment({id: record for id, record in self.records.items() if id not in ids})

    def encode(self) -> bytes:
        """A serialised request that holds only these records."""
        parts: list[bytes] = []
        for resource, of_resource in groupby(self.records.values(), itemgetter(0)):
            scopes: list[bytes] = []
            for scope, of_scope in groupby(of_resource, itemgetter(1)):
                records: list[bytes] = []
                for _, _, record in of_scope:
                    records += _head(2, len(record)), record
                scopes += _group(2, scope, records)
            parts += _group(1, resource, scopes)
        return b"".join(parts)


@dataclass(frozen=True, slots=True)
class Split:
    """The records of one request, ready to be stored."""

    signal: Signal
    fragments: dict[str, Fragment]
    """By trace id, in hex. Of spans with the same ids, the first is kept."""
    valid: int
    """Records with a valid trace id and span id, repeats included."""
    invalid: int
    feedback: tuple[Feedback, ...] = ()
    """The spans that carried it are not among the records."""


def split_request(data: bytes, signal: Signal, *, mend: bool = True) -> Split:
    """Check, regroup and mask a serialised request. All that is stored comes through here."""
    try:
        is_suspect = _is_suspect(data, signal)
    except DecodeError:
        if not mend:
            raise not_protobuf(signal) from None
        data = parse_request(data, signal).SerializeToString()
        is_suspect = _is_suspect(data, signal)
    split = _regroup(data, signal)
    if is_suspect:
        for trace_id, fragment in split.fragments.items():
            if len(split.fragments) == 1 or _is_suspect(fragment.encode(), signal):
                masked = _regroup(_masked(fragment, signal), signal)
                fragment.records = masked.fragments[trace_id].records
    return _with_feedback_apart(split) if signal is SPANS and FEEDBACK_MARK in data else split


def split_with_logs(data: bytes) -> list[Split]:
    """A trace request's spans, and any log records that are embedded in it."""
    logs = embedded_logs(parse_outline(data, SPANS))
    return [split_request(data, SPANS), *(split_request(each, LOGS) for each in logs)]


def _with_feedback_apart(split: Split) -> Split:
    taken = []
    for fragment in split.fragments.values():
        for id, (_, _, record) in list(fragment.records.items()):
            if given := feedback_in(record):
                taken.append(given)
                del fragment.records[id]
    left = {id: fragment for id, fragment in split.fragments.items() if fragment.records}
    return Split(SPANS, left, split.valid - len(taken), split.invalid, tuple(taken))


def _is_suspect(data: bytes, signal: Signal) -> bool:
    flat = flat_schema(signal).FromString(data)
    # The texts of a large request would take too much memory all at once.
    return len(data) > VERY_LONG or may_hold_secret(flat)


def _masked(fragment: Fragment, signal: Signal) -> bytes:
    """Empties the fragment, so that a large one is not held twice while it is masked."""
    request = signal.request.FromString(fragment.encode())
    fragment.records = {}
    mask_in_place(request, signal)
    masked: bytes = request.SerializeToString()
    return masked


def _regroup(data: bytes, signal: Signal) -> Split:
    fragments: dict[bytes, Fragment] = {}
    alike: Counter[bytes] = Counter()
    valid = invalid = 0
    for by_resource in parse_outline(data, signal).members:
        resource = _shared(by_resource)
        for by_scope in by_resource.members:
            scope = _shared(by_scope)
            for record in by_scope.members:
                trace_id, id = record.trace_id, record.span_id
                if not are_valid_ids(trace_id, id):
                    invalid += 1
                    continue
                valid += 1
                serialised = record.SerializeToString()
                if signal is LOGS:
                    id = _log_id(serialised, alike)
                if (fragment := fragments.get(trace_id)) is None:
                    fragment = fragments[trace_id] = Fragment()
                fragment.records.setdefault(id, (resource, scope, serialised))
    by_hex = {trace_id.hex(): fragment for trace_id, fragment in fragments.items()}
    return Split(signal, by_hex, valid, invalid)


def _log_id(record: bytes, alike: Counter[bytes]) -> bytes:
    """A log record has no id. Equal ones in one request are numbered, since each was emitted."""
    # Senders order the fields as they like, and protobuf writes them in one order.
    digest = blake2b(LOGS.record.FromString(record).SerializeToString(), digest_size=16).digest()
    alike[digest] += 1
    return blake2b(digest + alike[digest].to_bytes(8), digest_size=8).digest()


def _shared(group: Any) -> _Shared:
    content, url = b"".join(group.shared), group.schema_url
    return _head(1, len(content)) + content, _head(3, len(url)) + url if url else b""


def _group(number: int, shared: _Shared, members: list[bytes]) -> list[bytes]:
    content = [shared[0], *members, shared[1]]
    return [_head(number, sum(map(len, content))), *content]
