"""Counting what a request holds without building it, since a tiny field costs much once parsed."""

from functools import cache
from typing import Any, NamedTuple, TypeAlias

from whichlayer_collector._otlp.signals import SPANS, Signal

_Children: TypeAlias = dict[int, "_Children"]
"""The fields of a message that hold messages, by their tag on the wire."""

_VARINT, _SIZED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}
# Protobuf refuses what is over 100 deep, so nothing below this is ever built.
_DEEPEST = 128
_PIECE = 2**18


class Count(NamedTuple):
    fields: int
    records: int


def count_protobuf(data: bytes, most: Count, signal: Signal = SPANS) -> Count:
    """Stops once either number is past `most`. What is malformed is left for the parser to name."""
    schemas = _schemas(signal)
    children, of_record = schemas[signal.request.DESCRIPTOR], schemas[signal.record.DESCRIPTOR]
    above: list[tuple[int, _Children]] = []
    position, end = 0, len(data)
    fields = records = 0
    most_fields, most_records = most
    while fields <= most_fields and records <= most_records:
        # No field is shorter than two bytes.
        if position + 1 >= end:
            if not above:
                break
            position = end
            end, children = above.pop()
            continue
        fields += 1
        tag = data[position]
        position += 1
        if tag > 127:
            tag, position = _varint(data, position - 1, end)
        kind = tag & 7
        if kind == _SIZED and position < end:
            size = data[position]
            position += 1
            if size > 127:
                size, position = _varint(data, position - 1, end)
            child = children.get(tag)
            if child is None or position + size > end or len(above) > _DEEPEST:
                position += size
                continue
            records += child is of_record
            above.append((end, children))
            end, children = position + size, child
        elif kind == _VARINT:
            _, position = _varint(data, position, end)
        else:
            position += _FIXED_BYTES.get(kind, 0)
    return Count(fields, records)


def count_json(data: bytes, most: int) -> int:
    """The names and values in UTF-8 JSON, by the marks before them. Stops once past `most`."""
    count, inside, carried = 0, False, b""
    for start in range(0, len(data), _PIECE):
        piece = (carried + data[start : start + _PIECE]).replace(b"\\\\", b"").replace(b'\\"', b"")
        carried = b"\\" if piece.endswith(b"\\") else b""
        parts = piece.split(b'"')
        outside = b"".join(parts[inside::2])
        count += len(outside) - len(outside.translate(None, b"{[,:"))
        inside ^= len(parts) % 2 == 0
        if count > most:
            break
    return count


def _varint(data: bytes, position: int, end: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[position : min(position + 10, end)]):
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, position + index + 1
    return 0, end


@cache
def _schemas(signal: Signal) -> dict[Any, _Children]:
    found: dict[Any, _Children] = {}

    def visit(message: Any) -> _Children:
        if message not in found:
            found[message] = {}
            for field in message.fields:
                if field.message_type:
                    found[message][field.number << 3 | _SIZED] = visit(field.message_type)
        return found[message]

    visit(signal.request.DESCRIPTOR)
    return found
