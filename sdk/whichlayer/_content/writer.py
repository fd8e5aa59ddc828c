"""Bounded, masked and redacted copies of values. Unknown objects are named and never walked."""

import sys
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, time, timedelta
from enum import Enum
from functools import lru_cache
from numbers import Integral, Number, Real
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any
from uuid import UUID

import orjson

from whichlayer._content.marks import MASKED, WITHHELD
from whichlayer._content.masker import Masker
from whichlayer._content.privacy import Privacy
from whichlayer._content.secret_names import is_secret, may_name_a_secret

MAX_TEXT = 500_000
MAX_SPAN_TEXT = 2_000_000
# Text this short is kept even when the span is full, so that ids survive.
ALWAYS_KEPT = 256
MAX_VALUES = 200_000
MAX_DEPTH = 24
_FEW = 32
_SCALARS = frozenset({str, int, float, bool, type(None)})


class UnreadableError(Exception):
    """A value has no known shape. The message holds nothing of the value but its type."""


def well_formed(text: str) -> str:
    """Replace lone surrogates, which neither JSON nor protobuf can carry."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def fields_of(value: Any) -> Mapping[Any, Any] | None:
    """The named parts of a mapping or a record, or None for anything else."""
    if isinstance(value, Mapping):
        return value
    kind = type(value)
    if is_dataclass(kind):
        # A field that its owner keeps out of repr() is often a secret or a client.
        return {f.name: getattr(value, f.name, None) for f in fields(kind) if f.repr}
    if hasattr(kind, "_asdict"):
        return dict(value._asdict())
    if hasattr(kind, "__pydantic_fields__") or hasattr(kind, "__pydantic_core_schema__"):
        parts = {**getattr(value, "__dict__", {}), **(getattr(value, "model_extra", None) or {})}
        declared = getattr(kind, "__pydantic_fields__", {})
        return {
            name: part
            for name, part in parts.items()
            if not name.startswith("_") and getattr(declared.get(name), "repr", True)
        } or None
    if kind is SimpleNamespace:
        return dict(vars(value))
    if kind.__module__ == "sqlite3" and kind.__name__ == "Row":
        return dict(value)
    return None


def items_of(value: Any) -> Iterable[Any] | None:
    """The items of a collection that reading does not use up, or None for anything else."""
    if isinstance(value, list | tuple | deque | _KEYS | _VALUES):
        return value
    if isinstance(value, set | frozenset):
        return sorted(value) if all(isinstance(item, str) for item in value) else value
    if _is(value, "pandas", "DataFrame"):
        return list(value.head(MAX_VALUES + 1).to_dict("records"))
    if (_is(value, "numpy", "ndarray") or _is(value, "pandas", "Series")) and value.ndim:
        return value  # type: ignore[no-any-return]
    return None


_KEYS: Any = type({}.keys())
_VALUES: Any = type({}.values())


def _is(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


class ValueWriter:
    """Writes the values of one span, within one allowance of text.

    With no `masker`, secrets are kept, for a caller that masks them before they are stored.
    """

    __slots__ = ("_redact", "_room", "_values", "hidden", "masker", "shows_content", "truncated")

    def __init__(self, privacy: Privacy, masker: Masker | None = None) -> None:
        self.masker = masker
        self._redact = privacy.redact
        self._room = MAX_SPAN_TEXT
        self._values = MAX_VALUES
        self.shows_content = privacy.capture_content
        self.hidden = not privacy.capture_content
        self.truncated = False

    @property
    def redacts(self) -> bool:
        return self._redact is not None

    def renew(self) -> None:
        """Start a new allowance, so that a huge argument does not crowd out the result."""
        self._room = MAX_SPAN_TEXT
        self._values = MAX_VALUES

    def whole(self, text: str) -> str:
        """Redacted and masked, and never cut."""
        if self._redact is not None:
            try:
                text = str.__str__(self._redact(text))
            except Exception:
                self.hidden = True
                return WITHHELD
        if self.masker is not None:
            text = self.masker.secrets(text)
        return text if text.isascii() else well_formed(text)

    def text(self, text: str) -> str:
        # Redaction comes first: a cut could leave half a secret that no rule matches.
        if self._redact is not None or not text.isascii():
            text = self.whole(text)
        elif self.masker is not None:
            text = self.masker.secrets(text)
        size = len(text)
        if size > ALWAYS_KEPT and (size > self._room or size > MAX_TEXT):
            kept = max(min(MAX_TEXT, self._room), ALWAYS_KEPT)
            self.truncated = True
            self._room -= kept
            return f"{text[:kept]}… [{size - kept} characters cut]"
        self._room -= size
        return text

    def json(self, value: object) -> str:
        return orjson.dumps(self.plain(value)).decode()

    def arguments(self, named: Mapping[str, object]) -> str:
        """As `json`, and quicker for the usual few strings and numbers under harmless names."""
        masker, copy = self.masker, {}
        if self._redact is not None or masker is None or masker.known or len(named) > _FEW:
            return self.json(named)
        for name, value in named.items():
            if type(value) not in _SCALARS or type(name) is not str or not _is_harmless(name):
                return self.json(named)
        for name, value in named.items():
            copy[name] = self.text(value) if type(value) is str else self.plain(value)
        return orjson.dumps(copy).decode()

    def output(self, value: object) -> str:
        """Text as it is, and anything else as JSON."""
        if type(value) is str:
            return self.text(value)
        plain = self.plain(value)
        return plain if isinstance(plain, str) else orjson.dumps(plain).decode()

    def plain(self, value: Any, above: tuple[int, ...] = ()) -> Any:
        """A copy made only of JSON's types."""
        self._values -= 1
        kind = type(value)
        if kind is str:
            return self.text(value)
        if value is None or kind is bool or kind is float:
            return value
        if kind is int:
            return self._integer(value)
        if id(value) in above:
            return "<cycle>"
        if len(above) >= MAX_DEPTH:
            self.truncated = True
            return "<too deep>"
        above = (*above, id(value))
        try:
            if kind is dict:
                return self._mapping(value, above)
            if kind is list:
                return self._list(value, above)
            return self._other(value, above)
        except Exception:
            self.truncated = True
            return f"<{kind.__name__}>"

    def _integer(self, value: int) -> int | str:
        if not -(2**63) <= value < 2**63:
            return self.text(_digits(value))
        # A card or phone number is as secret in an int as in a string.
        if self._redact is not None and (redacted := self.whole(str(value))) != str(value):
            return redacted
        return value

    def _mapping(self, value: Mapping[Any, Any], above: tuple[int, ...]) -> dict[str, Any]:
        copy: dict[str, Any] = {}
        if self.masker is not None and "value" in value:
            value = self.masker.header(value)
        for key, item in value.items():
            if self._values < 0:
                self.truncated = True
                if _has_id(value):
                    copy["id"] = self.plain(value["id"])
                copy["…"] = "[the rest is cut]"
                break
            name = self.text(key) if type(key) is str else str(self.plain(key, above))
            if self.masker is None:
                copy[name] = self.plain(item, above)
            elif is_secret(key if type(key) is str else _name(key, name), item):
                self.masker.note(item)
                copy[name] = MASKED
            elif type(item) is not str and isinstance(item, list | tuple) and "eader" in name:
                copy[name] = self._list(map(self.masker.header, item), above)
            else:
                copy[name] = self.plain(item, above)
        return copy

    def _list(self, value: Iterable[Any], above: tuple[int, ...]) -> list[Any]:
        copy: list[Any] = []
        if self.masker is not None and isinstance(value, list | tuple):
            value = self.masker.listed(value)
        for item in value:
            # A row past the allowance still gives its id, which is what recall is counted on.
            if self._values < 0 and not _has_id(fields_of(item)):
                self.truncated = True
                copy.append("… [the rest is cut]")
                break
            copy.append(self.plain(item, above))
        return copy

    def _other(self, value: Any, above: tuple[int, ...]) -> Any:
        if isinstance(value, Enum):
            return self.plain(value.value, above)
        if isinstance(value, str):
            return self.text(str.__str__(value))
        if _is(value, "numpy", "bool_"):
            return bool(value)
        if isinstance(value, Integral):
            return self.plain(int(value))
        if isinstance(value, Real):
            return float(value)
        if isinstance(value, date | time):
            return self.text(value.isoformat())
        if isinstance(value, Number | UUID | PurePath | timedelta):
            return self.text(str(value))
        if isinstance(value, bytes | bytearray):
            return f"<{len(value)} bytes>"
        if (parts := fields_of(value)) is not None:
            return self._mapping(parts, above)
        if (items := items_of(value)) is not None:
            return self._list(items, above)
        return f"<{type(value).__name__}>"


@lru_cache(maxsize=4096)
def _is_harmless(name: str) -> bool:
    is_short = name.isascii() and len(name) <= ALWAYS_KEPT
    # Beside a `name`, a `value` may be that of a header.
    return (
        is_short
        and name != "value"
        and not may_name_a_secret(name)
        and Masker().secrets(name) == name
    )


def _name(key: object, written: str) -> str:
    return key.decode(errors="replace") if isinstance(key, bytes) else written


def _has_id(row: Mapping[Any, Any] | None) -> bool:
    return row is not None and isinstance(row.get("id"), str | Integral | UUID)


def _digits(number: int) -> str:
    # Python refuses to print more than 4,300 digits.
    return str(number) if number.bit_length() < 10_000 else "<int>"
