"""Masking the secrets in spans, whichever library wrote them."""

from collections.abc import Callable, Collection, Iterable, Iterator

from google.protobuf.message import Message
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from whichlayer import _attributes as names
from whichlayer._content import MASKED, Masker, is_secret
from whichlayer_collector._otlp.fragments import Fragment, Placed

# These say what a span is, in words of the library's and never of a user's.
_FRAME = frozenset(
    {names.KIND, names.OPERATION, names.ENDING, names.STANDS_FOR, names.REPLAYED}
    | {"openinference.span.kind", "traceloop.span.kind", "langfuse.observation.type"}
    | {"mlflow.spanType", "ai.operationId", "input.mime_type", "output.mime_type"}
)
_NUMBERS_OF_CONTENT = ("input.value", "output.value")
_VERY_LONG = 4_000_000

MaskTape = Callable[[str, Masker], str]


def masked_request(data: bytes, masker: Masker, mask_tape: MaskTape) -> bytes:
    """The serialised request with no secret in it. These very bytes, if it held none."""
    request = ExportTraceServiceRequest.FromString(data)
    spans = [
        (resource, scope, span)
        for resource in request.resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]
    return request.SerializeToString() if _mask(spans, masker, mask_tape) else data


def masked_fragment(fragment: Fragment) -> bytes:
    """It is masked in place, since a copy would double its memory. Recordings stay as they are."""
    _mask(fragment.spans.values(), Masker(), None)
    return fragment.encode()


def _mask(spans: Collection[Placed], masker: Masker, mask_tape: MaskTape | None) -> bool:
    known = masker.known
    changed = sum(_mask_all(spans, masker, mask_tape))
    if masker.known != known:
        # A secret that a late span names may stand unnamed in an earlier one.
        changed += sum(_mask_all(spans, Masker(known=masker.known), mask_tape))
    return changed > 0


def _mask_all(
    spans: Iterable[Placed], masker: Masker, mask_tape: MaskTape | None
) -> Iterator[bool]:
    last_resource = last_scope = None
    for resource, scope, span in spans:
        if resource is not last_resource:
            yield _mask_attributes(resource.resource.attributes, masker)
        if scope is not last_scope:
            yield _mask_attributes(scope.scope.attributes, masker)
        last_resource, last_scope = resource, scope
        yield _mask_attributes(span.attributes, masker, mask_tape)
        yield _mask_text(span, "name", masker)
        yield _mask_text(span.status, "message", masker)
        for event in span.events:
            yield _mask_attributes(event.attributes, masker)
            yield event.name != "exception" and _mask_text(event, "name", masker)
        for link in span.links:
            yield _mask_attributes(link.attributes, masker)


def _mask_attributes(
    attributes: Iterable[KeyValue], masker: Masker, mask_tape: MaskTape | None = None
) -> bool:
    changed = False
    for attribute in attributes:
        if (key := attribute.key) in _FRAME or not attribute.HasField("value"):
            continue
        if key != names.TAPE:
            changed |= _mask_value(attribute.value, key, masker)
        elif mask_tape is not None:
            tape = attribute.value.string_value
            if (masked := mask_tape(tape, masker)) != tape:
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
        return sum(_mask_value(item, "", masker) for item in held.values) > 0
    if kind == "kvlist_value":
        return _mask_attributes(held.values, masker)
    if kind == "bytes_value":
        held = held.decode("latin-1" if len(held) > _VERY_LONG else "utf-8", "replace")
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
    as_bytes = len(text) > _VERY_LONG and masker.redact is None
    if as_bytes:
        text = text.encode()
        text = text.decode("latin-1")
    if name and is_secret(name, text):
        masker.note(text[:_VERY_LONG])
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
