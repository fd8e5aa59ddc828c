"""Masking the secrets in text and in JSON values, and applying a user's redaction to them."""

import json
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

from whichlayer._content.marks import MASKED, WITHHELD, has_mark
from whichlayer._content.secret_names import is_secret, is_secret_option
from whichlayer._content.secret_text import (
    SHORTEST_KEY,
    names_a_secret,
    without_keys,
    without_named,
)

_MOST_KNOWN = 32
# A shorter value, or a plain word, would be found in text that does not repeat the secret.
_SHORTEST_KNOWN = 8
_LONGEST_WORD = 19
_LONGEST_JSON = 4_000_000
# The keys of messages and documents. Redacting them would make a span unreadable.
_FRAME = frozenset(
    {"role", "parts", "type", "content", "finish_reason", "id", "score", "source", "parent_id"}
    | {"metadata", "claim", "text", "name", "arguments"}
)
_HEADERS = ("authorization", "cookie", "set-cookie", "x-api-key", "api-key", "api_key", "password")
_ROLES = ("user", "assistant", "system", "tool", "text")


class Masker:
    """Masks the values of one trace. What it saw under a secret's name, it masks anywhere."""

    __slots__ = ("known", "redact")

    def __init__(
        self, redact: Callable[[str], str] | None = None, known: tuple[str, ...] = ()
    ) -> None:
        self.redact = redact
        self.known = known

    def secrets(self, text: str) -> str:
        """The text without its secrets. The user's redaction is not applied."""
        # A search for one character is far quicker than any other, and rules out most text.
        if ":" in text or "=" in text:
            if names_a_secret(text):
                if (masked := self._in_json(text, None)) is not None:
                    return masked
                text = without_named(text, self.note)
            text = without_keys(text)
        elif len(text) >= SHORTEST_KEY and (
            "-" in text or "_" in text or "I" in text or "J" in text or "B" in text or "<" in text
        ):
            text = without_keys(text)
        if self.known and any(secret in text for secret in self.known):
            if (masked := self._in_json(text, None)) is not None:
                return masked
            for secret in self.known:
                text = text.replace(secret, MASKED)
        return text

    def text(self, text: str) -> str:
        """Redacted and masked. JSON is taken value by value, so that it stays JSON."""
        if self.redact is None:
            return self.secrets(text)
        masked = self._in_json(text, self.redact)
        return self.secrets(_redacted(text, self.redact)) if masked is None else masked

    def value(self, value: Any, name: str = "") -> Any:
        """A masked copy of a JSON value, which stands under this name."""
        return self._value(value, name, self.redact)

    def note(self, secret: object, depth: int = 0) -> None:
        """Remember a secret, or those in a collection."""
        if isinstance(secret, str):
            word = secret.removeprefix("Bearer ").removeprefix("Basic ")
            is_plain = word.replace(" ", "").isalpha() and len(word) <= _LONGEST_WORD
            is_new = len(self.known) < _MOST_KNOWN and word not in self.known
            if is_new and len(word) >= _SHORTEST_KNOWN and not is_plain and not has_mark(word):
                self.known = tuple(sorted((*self.known, word), key=len, reverse=True))
        elif isinstance(secret, list | tuple) and not depth:
            for part in secret[:_MOST_KNOWN]:
                self.note(part, 1)
        elif isinstance(secret, dict) and depth < 3:
            # Its other fields, such as a user's name, may well be said elsewhere.
            for name, part in secret.items():
                if isinstance(name, str) and is_secret(name, part):
                    self.note(part, depth + 1)

    def _in_json(self, text: str, redact: Callable[[str], str] | None) -> str | None:
        """None unless the text is JSON."""
        if len(text) > _LONGEST_JSON or not text.lstrip().startswith(("{", "[", '"')):
            return None
        try:
            parsed = json.loads(text)
            masked = self._value(parsed, "", redact)
            if masked == parsed:
                return text
            written = json.dumps(masked, ensure_ascii=False, separators=(",", ":"))
        except (ValueError, RecursionError):
            return None
        return written.encode(errors="replace").decode()

    def _value(self, value: Any, name: str, redact: Callable[[str], str] | None) -> Any:
        if name and is_secret(name, value):
            self.note(value)
            return MASKED
        if isinstance(value, str):
            if redact is None or (name in ("role", "type") and value in _ROLES):
                return self.secrets(value)
            return self.text(value)
        if isinstance(value, Mapping):
            value = self.header(value) if "value" in value else value
            return {
                self._key(str(key), redact): self._value(item, str(key), redact)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            if "header" in name.lower():
                value = [self.header(item) for item in value]
            else:
                value = self.listed(value)
            return [self._value(item, "", redact) for item in value]
        if type(value) is int and redact is not None:
            digits = _redacted(str(value), redact)
            return value if digits == str(value) else digits
        return value

    def _key(self, key: str, redact: Callable[[str], str] | None) -> str:
        if key in _FRAME:
            return key
        key = key if redact is None else _redacted(key, redact)
        return without_keys(key) if len(key) > _LONGEST_WORD else key

    def listed(self, items: Any) -> Any:
        """A list that may be a header or a command, though nothing says so. Two tags are none."""
        match items:
            case [str(name), str(value)] if name.lower() in _HEADERS and not value.isalpha():
                return self.header(items)
            case [str(), _, *_] if any(map(is_secret_option, items, items[1:])):
                masked = list(items)
                for at, (option, value) in enumerate(pairwise(items), 1):
                    if is_secret_option(option, value):
                        self.note(value)
                        masked[at] = MASKED
                return masked
        return items

    def header(self, item: Any) -> Any:
        """One of a list of headers, which is a pair, or an object with a name and a value."""
        match item:
            case [str(name), value] if is_secret(name, value):
                self.note(value)
                return [name, MASKED]
            case {"name": str(name), "value": value} | {"key": str(name), "value": value} if (
                is_secret(name, value)
            ):
                self.note(value)
                return {**item, "value": MASKED}
        return item


def _redacted(text: str, redact: Callable[[str], str]) -> str:
    try:
        return str.__str__(redact(text))
    except Exception:
        return WITHHELD
