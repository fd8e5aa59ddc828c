"""Telling quickly that a request holds no secret, so that it need not be masked field by field.

The masker's own functions decide. This only saves the work of reaching each field, and of reading
the same key or text again.
"""

from functools import lru_cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from whichlayer._content import Masker, is_secret, is_secret_option, names_a_secret, without_keys

# A name that holds a secret under any value holds one under this.
_ANY_VALUE = "a-value-long-enough"
_LONGEST_CACHED = 100
_JSON_STARTS = ("{", "[", '"')


def may_hold_secret(flat: Message) -> bool:
    """False only if masking would change nothing. `flat` was parsed with `flat_schema`."""
    keys: set[str] = set()
    texts: set[str] = set()
    messages: list[Any] = [flat]
    while messages:
        for field, value in messages.pop().ListFields():
            if field.type == FieldDescriptor.TYPE_MESSAGE:
                messages.append(value)
            elif field.type == FieldDescriptor.TYPE_STRING:
                # A slice is a list made in C. Iterating the field itself is several times slower.
                (keys if field.name == "key" else texts).update(value[:])
            elif field.name == "bytes_value":
                texts.update(each.decode(errors="replace") for each in value)
    if any(is_secret(key, _ANY_VALUE) for key in keys):
        return True
    secrets = Masker().secrets
    for text in texts:
        if text[:2] == "--" and is_secret_option(text, _ANY_VALUE):
            return True
        # Looking for named secrets is most of the masker's work on ordinary prose.
        has_no_named = (":" in text or "=" in text) and _is_prose_that_names_none(text)
        if (without_keys(text) if has_no_named else secrets(text)) != text:
            return True
    return False


def _is_prose_that_names_none(text: str) -> bool:
    """Outside JSON a secret's name stands before a `:` or `=`, so only those words need reading."""
    if text.lstrip().startswith(_JSON_STARTS):
        return False
    text, start = text.replace("=", ":"), 0
    while (end := text.find(":", start)) >= 0:
        word = text[start:end].rstrip().rpartition(" ")[2]
        if names_a_secret(f"{word}:") if len(word) > _LONGEST_CACHED else _names_a_secret(word):
            return False
        start = end + 1
    return True


@lru_cache(maxsize=4096)
def _names_a_secret(word: str) -> bool:
    return names_a_secret(f"{word}:")
