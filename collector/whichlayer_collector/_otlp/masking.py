"""Masking the secrets in spans and log records, whichever library wrote them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from google.protobuf.message import Message
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from whichlayer import _attributes as names
from whichlayer._content import MASKED, Masker, is_secret, is_secret_option
from whichlayer_collector._otlp.signals import SPANS, Signal

# These say what a span is, in words of the library's and never of a user's.
_FRAME = frozenset(
    {names.KIND, names.OPERATION, names.ENDING, names.STANDS_FOR, names.REPLAYED}
    | {"openinference.span.kind", "traceloop.span.kind", "langfuse.observation.type"}
    | {"mlflow.spanType", "ai.operationId", "input.mime_type", "output.mime_type"}
)
_NUMBERS_OF_CONTENT = ("input.value", "output.value")
VERY_LONG = 4_000_000

MaskRecording = Callable[[str, Masker], str]


def masked_request(data: bytes, masker: Masker, mask_recording: MaskRecording) -> bytes:
    """The serialised request with no secret in it. These very bytes, if it held none."""
    request = ExportTraceServiceRequest.FromString(data)
    changed = _mask(partial(_mask_spans, request, mask_recording=mask_recording), masker)
    return request.SerializeToString() if changed else data


def mask_in_place(request: Any, signal: Signal) -> None:
    """Mask a parsed request of one trace. Recordings for replay stay as they are."""
    _mask(partial(_mask_spans if signal is SPANS else _mask_logs, request), Masker())


def _mask(mask_each: Callable[[Masker], Iterator[bool]], masker: Masker) -> bool:
    known = masker.known
    changed = sum(mask_each(masker))
    if masker.known != known:
        # A secret that a late record names may stand unnamed in an earlier one.
        changed += sum(mask_each(Masker(known=masker.known)))
    return changed > 0


def _mask_spans(
    request: Any, masker: Masker, mask_recording: MaskRecording | None = None
) -> Iterator[bool]:
    for by_resource in request.resource_spans:
        yield _mask_attributes(by_resource.resource.attributes, masker)
        for by_scope in by_resource.scope_spans:
            yield _mask_attributes(by_scope.scope.attributes, masker)
            for span in by_scope.spans:
                yield _mask_attributes(span.attributes, masker, mask_recording)
                yield _mask_text(span, "name", masker)
                yield _mask_text(span.status, "message", masker)
                for event in span.events:
                    yield _mask_attributes(event.attributes, masker)
                    yield event.name != "exception" and _mask_text(event, "name", masker)
                for link in span.links:
                    yield _mask_attributes(link.attributes, masker)


def _mask_logs(request: Any, masker: Masker) -> Iterator[bool]:
    for by_resource in request.resource_logs:
        yield _mask_attributes(by_resource.resource.attributes, masker)
        for by_scope in by_resource.scope_logs:
            yield _mask_attributes(by_scope.scope.attributes, masker)
            for record in by_scope.log_records:
                yield _mask_attributes(record.attributes, masker)
                yield _mask_value(record.body, "", masker)
                yield _mask_text(record, "event_name", masker)
                yield _mask_text(record, "severity_text", masker)


def _mask_attributes(
    attributes: Iterable[KeyValue], masker: Masker, mask_recording: MaskRecording | None = None
) -> bool:
    changed = False
    for attribute in attributes:
        if (key := attribute.key) in _FRAME or not attribute.HasField("value"):
            continue
        if key != names.TAPE:
            changed |= _mask_value(attribute.value, key, masker)
        elif mask_recording is not None:
            recording = attribute.value.string_value
            if (masked := mask_recording(recording, masker)) != recording:
                attribute.value.string_value, changed = masked, True
    return changed


def _mask_value(value: AnyValue, name: str, masker: Masker) -> bool:
    if (kind := value.WhichOneof("value")) is None:
        return False
    if kind == "string_value":
        return _mask_text(value, kind, masker, name)
    held = getattr(value, kind)
    if is_secret(name, held):
        masker.note([v.string_value for v in held.values] if kind == "array_value" else held)
        value.string_value = MASKED
        return True
    if kind == "array_value":
        texts = [item.string_value for item in held.values]
        names = ["", *(one if is_secret_option(one, two) else "" for one, two in pairwise(texts))]
        return sum(map(partial(_mask_value, masker=masker), held.values, names)) > 0
    if kind == "kvlist_value":
        return _mask_attributes(held.values, masker)
    if kind == "bytes_value":
        held = held.decode("latin-1" if len(held) > VERY_LONG else "utf-8", "replace")
    elif kind == "int_value" and name in _NUMBERS_OF_CONTENT:
        held = str(held)
    else:
        return False
    if (masked := masker.text(held)) != held:
        value.string_value = masked
    return bool(masked != held)


def _mask_text(message: Message, field: str, masker: Masker, name: str = "") -> bool:
    if not (text := getattr(message, field)):
        return False
    # One emoji makes Python keep four bytes for each character, in every copy. Secrets are found
    # by ASCII signs, so a very long text is read as its bytes.
    as_bytes = len(text) > VERY_LONG and masker.redact is None
    if as_bytes:
        text = text.encode()
        text = text.decode("latin-1")
    if name and is_secret(name, text):
        masker.note(text[:VERY_LONG])
        masked = MASKED
    else:
        masked = masker.text(text)
    if masked == text:
        return False
    del text
    if as_bytes:
        masked = masked.encode("latin-1").decode(errors="replace")
    setattr(message, field, masked)
    return True
