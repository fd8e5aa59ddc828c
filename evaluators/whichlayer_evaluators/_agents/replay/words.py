"""Putting other sources or queries in what a router or a rewriter returned."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum
from typing import Any

from whichlayer_evaluators._agents.replay.places import places

Read = Callable[[Any], Sequence[str] | None]


def with_words(result: Any, wanted: Sequence[str], read: Read) -> Any:
    """A result like this one, which `read` finds `wanted` in. LookupError if there is none."""
    had = read(result) or ()
    for old, put in places(result):
        with suppress(Exception):
            new = put(_like(old, wanted))
            if sorted(read(new) or ()) == sorted(wanted):
                return new
    # Several queries, each in a field of its own.
    for old_word, new_word in zip(had, wanted, strict=False):
        for old, put in places(result):
            if isinstance(old, str) and old == old_word:
                result = put(new_word)
                break
    if list(read(result) or ()) != list(wanted):
        raise LookupError
    return result


def _like(old: Any, words: Sequence[str]) -> object:
    if type(old) in (list, tuple, set, frozenset):
        example = next(iter(old), "")
        return type(old)(_word_like(example, word) for word in words)
    [word] = words
    return _word_like("" if old is None else old, word)


def _word_like(old: object, word: str) -> object:
    if isinstance(old, Enum):
        return next(member for member in type(old) if word in (member.value, member.name))
    if not isinstance(old, str):
        raise TypeError
    return word
