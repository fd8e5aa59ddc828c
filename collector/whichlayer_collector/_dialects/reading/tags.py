"""A trace's tags, from the attributes of other libraries' spans."""

from collections.abc import Mapping
from typing import Any

from whichlayer import _attributes as names
from whichlayer_collector._dialects.reading.values import as_text, mapping, unquoted

_LONGEST_TAG = 200
_TAGS = {names.CONVERSATION: "session", "session.id": "session", names.USER: "user"}


def session_tags(attributes: Mapping[str, object]) -> dict[str, str]:
    return {tag: str(attributes[key]) for key, tag in _TAGS.items() if key in attributes}


def plain_tags(attributes: Mapping[str, object]) -> dict[str, str]:
    """Short values under names that no library owns, and in an object named `metadata`."""
    named = {key: value for key, value in attributes.items() if "." not in key}
    named.update(mapping(named.pop("metadata", None)))
    texts = {
        key: str(value) for key, value in named.items() if isinstance(value, str | int | float)
    }
    return {key: text for key, text in texts.items() if len(key) + len(text) <= _LONGEST_TAG}


def tags_under(attributes: Mapping[str, Any], *prefixes: str) -> dict[str, str]:
    """The attributes with these prefixes, and the session and user under the SDK's names."""
    tags: dict[str, object] = {**session_tags(attributes)}
    for key, value in attributes.items():
        for prefix in prefixes:
            if key.startswith(prefix):
                name = key.removeprefix(prefix)
                tags[{"session_id": "session", "user_id": "user"}.get(name, name)] = value
    return {name: text for name, value in tags.items() if (text := as_text(unquoted(value)))}
