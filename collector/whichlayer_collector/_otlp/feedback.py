"""A user's feedback, which travels as a span of its trace and is kept apart from the others."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple, get_args

from whichlayer import _attributes as names
from whichlayer._attributes import Thumb
from whichlayer._feedback import FeedbackError, thumb_of, trace_number
from whichlayer_collector._otlp.encode import encode_spans
from whichlayer_collector._otlp.json_form import json_documents
from whichlayer_collector._otlp.parse import OtlpError
from whichlayer_collector._otlp.signals import SPANS
from whichlayer_collector._span import Span

FEEDBACK_MARK = names.FEEDBACK.encode()
"""Bytes without this hold no feedback."""

_FIELDS = ("trace_id", "score", "comment")
_EXAMPLE = '{"trace_id": "…", "score": "down", "comment": "…"}'


class Feedback(NamedTuple):
    trace_id: str
    thumb: Thumb
    """It is "none" once the user has taken it back."""
    comment: str | None
    given_ns: int


def feedback_in(record: bytes) -> Feedback | None:
    """That which a serialised span carries. None for any other span."""
    if (
        FEEDBACK_MARK not in record
        or (span := SPANS.record.FromString(record)).name != names.FEEDBACK
    ):
        return None
    texts = {pair.key: pair.value.string_value for pair in span.attributes}
    if (thumb := texts.get(names.THUMB, "")) not in get_args(Thumb):
        return None
    return Feedback(span.trace_id.hex(), thumb, texts.get(names.COMMENT), span.start_time_unix_nano)


def encode_feedback(given: Iterable[Feedback]) -> bytes:
    """A serialised trace request, as the SDK would send it."""
    return encode_spans(map(_span, given)).SerializeToString()


def feedback_from_json(data: bytes, now_ns: int) -> list[Feedback]:
    """From an object or a list of them. A fault in one refuses all."""
    try:
        documents = list(json_documents(data))
    except OtlpError:
        documents = []
    if not documents:
        raise OtlpError(f"the body is not JSON. Send feedback as {_EXAMPLE}")
    items = [item for each in documents for item in (each if isinstance(each, list) else [each])]
    read = []
    for place, item in enumerate(items):
        try:
            read.append(_read(item, now_ns - len(items) + place))
        except FeedbackError as error:
            raise OtlpError(f"item {place + 1}: {error}" if items[1:] else str(error)) from None
    return read


def _read(item: object, given_ns: int) -> Feedback:
    if not isinstance(item, dict):
        raise FeedbackError(f"feedback is an object, as in {_EXAMPLE}")
    if unknown := [name for name in item if name not in _FIELDS]:
        raise FeedbackError(f"there is no field {unknown[0][:40]!r}. Send feedback as {_EXAMPLE}")
    if missing := [name for name in _FIELDS[:2] if name not in item]:
        raise FeedbackError(f"{missing[0]} is missing. Send feedback as {_EXAMPLE}")
    if not isinstance(comment := item.get("comment"), str | None):
        raise FeedbackError("the comment is text")
    # JSON cannot carry so large a number whole, so a number here is the id of something else.
    trace = trace_number(id if isinstance(id := item["trace_id"], str) else None)
    return Feedback(f"{trace:032x}", thumb_of(item["score"]), comment, given_ns)


def _span(given: Feedback) -> Span:
    return Span(
        trace_id=given.trace_id,
        span_id=blake2b(given.given_ns.to_bytes(8), digest_size=8).hexdigest(),
        parent_id=None,
        name=names.FEEDBACK,
        start_ns=given.given_ns,
        end_ns=given.given_ns,
        attributes={names.THUMB: given.thumb, names.COMMENT: given.comment},
        scope=names.SCOPE,
    )
