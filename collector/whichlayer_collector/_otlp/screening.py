"""Telling quickly that a request holds no secret, so that it need not be masked field by field.

The masker's own functions decide. This only saves the work of reaching each field, and of reading
the same key or text again.
"""

from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from whichlayer._content import Masker, is_secret, names_a_secret
from whichlayer._content.secret_text import without_keys

# A name that holds a secret under any value holds one under this.
_ANY_VALUE = "a-value-long-enough"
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
    return any(
        (without_keys(text) if _is_prose_that_names_none(text) else secrets(text)) != text
        for text in texts
    )


def _is_prose_that_names_none(text: str) -> bool:
    """Outside JSON a secret's name stands before a `:` or `=`, so only those words need reading."""
    if (":" not in text and "=" not in text) or text.lstrip().startswith(_JSON_STARTS):
        return False
    parts = text.replace("=", ":").split(":")[:-1]
    return not names_a_secret("".join(f"{p.rstrip().rpartition(' ')[2]}:" for p in parts))
