"""As much of protobuf's wire format as OTLP's traces need.

OpenTelemetry's own encoder needs protobuf 5 or later, which the service that runs an agent may not
be able to take.
"""

from collections.abc import Iterator

_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5
_WIDTHS = {_FIXED64: 8, _FIXED32: 4}
_LONGEST_VARINT = 10
_SMALL = [bytes([number]) for number in range(128)]
_SMALL_AND_MORE = [bytes([number | 128]) for number in range(128)]


def varint(number: int) -> bytes:
    """Of a number from 0 up."""
    if number < 128:
        return _SMALL[number]
    return _SMALL_AND_MORE[number & 127] + varint(number >> 7)


def bytes_field(field: int, content: bytes) -> bytes:
    """A message, or bytes. `field` is below 16, as in `text_field` and `number_field`."""
    return _SMALL[field << 3 | _BYTES] + varint(len(content)) + content


def text_field(field: int, text: str | None) -> bytes:
    """Nothing, where it is empty."""
    return bytes_field(field, text.encode(errors="replace")) if text else b""


def number_field(field: int, number: int) -> bytes:
    """Nothing, where it is 0."""
    return _SMALL[field << 3] + varint(number) if number else b""


def read_fields(message: bytes) -> Iterator[tuple[int, int | bytes]]:
    """Each field's number and value. ValueError if the bytes are no message."""
    place = 0
    while place < len(message):
        key, place = _read_varint(message, place)
        field, kind = key >> 3, key & 7
        if kind == _VARINT:
            number, place = _read_varint(message, place)
            yield field, number
            continue
        if kind == _BYTES:
            size, place = _read_varint(message, place)
        elif (size := _WIDTHS.get(kind, 0)) == 0:
            raise ValueError("a field is of no known kind")
        if not field or place + size > len(message):
            raise ValueError("a field is cut short")
        yield field, message[place : place + size]
        place += size


def read_messages(message: bytes, field: int) -> list[bytes]:
    """The values of a repeated field."""
    return [v for number, v in read_fields(message) if number == field and isinstance(v, bytes)]


def _read_varint(message: bytes, place: int) -> tuple[int, int]:
    number = 0
    for count, byte in enumerate(message[place : place + _LONGEST_VARINT]):
        number |= (byte & 127) << 7 * count
        if byte < 128:
            return number, place + count + 1
    raise ValueError("a number is cut short")
