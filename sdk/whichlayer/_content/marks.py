"""What stands in the place of text that is not kept, and what it could have been."""

import re
from collections.abc import Mapping

MASKED = "[masked]"
"""A secret."""
REDACTED = "[redacted]"
"""What a user's regular expression matched."""
WITHHELD = "[withheld]"
"""Text on which a user's redaction raised."""
ALTERED = "[partly redacted]"
"""Ends a trial's text that a user's function changed, at places that are not known."""

MARK = re.compile("|".join(map(re.escape, (MASKED, REDACTED, WITHHELD, ALTERED))))


def has_mark(value: object) -> bool:
    """Whether some of it was masked or redacted, at any depth."""
    if isinstance(value, str):
        return "[" in value and MARK.search(value) is not None
    if isinstance(value, list | tuple):
        return any(map(has_mark, value))
    return isinstance(value, Mapping) and any(map(has_mark, value.items()))


def may_stand_for(kept: object, value: object) -> bool:
    """Whether the two JSON values are equal, but for what the marks in `kept` hide."""
    if isinstance(kept, str) and has_mark(kept):
        if ALTERED in kept:
            return True
        first, *middle, last = MARK.split(kept)
        text = str(value)
        place = len(first) if text.startswith(first) else -1
        for piece in middle:
            if place < 0 or (place := text.find(piece, place)) < 0:
                return False
            place += len(piece)
        return place >= 0 and text.endswith(last, place)
    if isinstance(kept, dict) and isinstance(value, dict):
        if kept.keys() == value.keys():
            return all(may_stand_for(kept[name], value[name]) for name in kept)
        return may_stand_for(list(kept.items()), list(value.items()))
    if isinstance(kept, list | tuple) and isinstance(value, list | tuple):
        return len(kept) == len(value) and all(map(may_stand_for, kept, value))
    return kept == value
