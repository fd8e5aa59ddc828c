"""The types that are recorded as one piece of text."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo


def _moment(value: datetime | time) -> str:
    zone = value.tzinfo
    if isinstance(zone, ZoneInfo) and isinstance(value, datetime):
        return f"{value.isoformat()} {zone.key}"
    if zone is not None and not isinstance(zone, timezone) and zone.utcoffset(None) is None:
        raise ValueError("a time zone whose offset varies")
    return f"{value.isoformat()} fold" if value.fold else value.isoformat()


def _datetime(text: str) -> datetime:
    moment, _, zone = text.partition(" ")
    value = datetime.fromisoformat(moment)
    if zone == "fold":
        return value.replace(fold=1)
    return value.astimezone(ZoneInfo(zone)) if zone else value


_TICK = timedelta(microseconds=1)

SCALARS: dict[type, tuple[str, Callable[[Any], str], Callable[[str], object]]] = {
    bytes: ("bytes", lambda value: b64encode(value).decode(), b64decode),
    Decimal: ("decimal", str, Decimal),
    UUID: ("uuid", str, UUID),
    type(Path()): ("path", str, Path),
    date: ("date", date.isoformat, date.fromisoformat),
    time: ("time", _moment, time.fromisoformat),
    datetime: ("datetime", _moment, _datetime),
    timedelta: ("timedelta", lambda value: str(value // _TICK), lambda text: int(text) * _TICK),
}
"""By type: its tag, how it is written, and how it is read."""
