"""Ids and times, as tools other than OpenTelemetry write them."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from typing import Any

_EPOCH = datetime.fromtimestamp(0, UTC)
_FRACTION = re.compile(r"(?<=:\d\d)[.,](\d+)")
# In nanoseconds, 1973. A smaller count of time is in a larger unit.
_EARLIEST_NS = 10**17


def first_of(record: Mapping[str, Any], *keys: str) -> Any:
    """The first of these that has a value. Tables write a missing one as an empty text."""
    return next((record[key] for key in keys if record.get(key) not in (None, "")), None)


def trace_id_of(given: object) -> str:
    return _hex_id(given, 32)


def span_id_of(given: object) -> str:
    return _hex_id(given, 16)


def parent_id_of(given: object) -> str | None:
    return span_id_of(given) if given else None


def time_ns_of(given: str | float | None) -> int:
    """ISO 8601, in UTC unless it names a zone, or seconds, ms, µs or ns since 1970."""
    if not given:
        return 0
    if isinstance(given, str) and not given.isdecimal():
        moment = datetime.fromisoformat(given).replace(microsecond=0)
        seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(seconds=1)
        fraction = found[1] if (found := _FRACTION.search(given)) else ""
        return seconds * 10**9 + int(fraction[:9].ljust(9, "0"))
    count = int(given) if isinstance(given, str) else given
    unit = next((unit for unit in (1, 10**3, 10**6) if count * unit >= _EARLIEST_NS), 10**9)
    return int(count * unit)


def _hex_id(given: object, digits: int) -> str:
    """An id that does not fit OTLP's gets a digest of that size, the same at every import."""
    if type(given) not in (str, int) or given == "":
        return ""
    text = str(given)
    plain = text.lower().removeprefix("0x")
    if len(plain) == 36:  # A UUID.
        plain = plain.replace("-", "")
    if len(plain) <= digits and re.fullmatch("[0-9a-f]+", plain):
        return plain.rjust(digits, "0")
    return blake2b(text.encode(errors="replace"), digest_size=digits // 2).hexdigest()
