"""Column types that take any Python value of their kind, on SQLite and PostgreSQL alike."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any

import orjson
from sqlalchemy import BigInteger, DateTime, Dialect, Integer, Text, TypeDecorator

# PostgreSQL refuses NUL, and a surrogate cannot be written as UTF-8.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

# SQLite numbers rows by itself only in a column declared exactly INTEGER, which has 64 bits there.
Key = BigInteger().with_variant(Integer(), "sqlite")


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def digest(text: str) -> str:
    """A short stand-in for a user's id in an index, since PostgreSQL limits an entry's size."""
    return blake2b(storable(text).encode(), digest_size=16).hexdigest()


def to_json(value: object) -> str:
    try:
        text = orjson.dumps(value).decode()
        if "\\u0000" not in text:
            return text
    except TypeError:
        pass  # A surrogate, an integer beyond 64 bits, or a mapping that is not a dict.
    return json.dumps(_plain(value), ensure_ascii=False, separators=(",", ":"))


def _plain(value: object) -> Any:
    match value:
        case str():
            return storable(value)
        case float() if not math.isfinite(value):
            return None
        case Mapping():
            return {_plain(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case _:
            return value


class AnyText(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else storable(value)


class JsonText(TypeDecorator[Any]):
    """JSON that may be a bare number, which SQLite would convert in a column declared JSON."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return to_json(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return json.loads(value)


class UtcTime(TypeDecorator[datetime]):
    """SQLite keeps no time zone, so times go in as UTC and are marked so on the way out."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class TextList(TypeDecorator[tuple[str, ...]]):
    """A JSON list, or NULL for an empty one."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: tuple[str, ...] | None, dialect: Dialect) -> str | None:
        return to_json(value) if value else None

    def process_result_value(self, value: Any, dialect: Dialect) -> tuple[str, ...]:
        return tuple(orjson.loads(value)) if value else ()
