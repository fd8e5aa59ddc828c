"""Tokens, and when one states the value of another."""

from decimal import Decimal
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    WORD = auto()
    CHARACTER = auto()
    """Of a script that puts no spaces between words."""
    NUMBER = auto()
    DATE = auto()
    TIME = auto()
    IDENTIFIER = auto()


class Day(NamedTuple):
    """A date, with 0 for a part that was not written."""

    year: int
    month: int
    day: int


class Token(NamedTuple):
    """A word or a value. Equal keys are spellings of one thing."""

    kind: Kind
    text: str
    start: int
    end: int
    key: str
    amount: Decimal | None = None
    """A number's value, to the precision that it was written with."""
    unit: str | None = None
    """A currency's sign, or `%`."""
    days: tuple[Day, ...] = ()
    """The readings of a date: 03/04/2024 has two."""


def word_token(text: str, start: int, end: int, key: str) -> Token:
    """Most tokens are words, and this makes one in half the time that `Token` takes."""
    return _new(Token, (_WORD, text, start, end, key, None, None, ()))


_new, _WORD = tuple.__new__, Kind.WORD


def states(given: Token, wanted: Token) -> bool:
    """Whether `given` says all that `wanted` does: 5 March 2024 states March 2024, and 2024."""
    if wanted.kind is Kind.DATE:
        return any(_within(day, span) for day in given.days for span in wanted.days)
    if given.kind is Kind.DATE:
        return wanted.unit is None and any(
            day.year and str(day.year) == wanted.key for day in given.days
        )
    if wanted.kind is Kind.TIME and given.kind is Kind.TIME:
        return given.key == wanted.key or _same_clock_face(given, wanted)
    return given.key == wanted.key and (
        given.unit == wanted.unit or given.unit is None or wanted.unit is None
    )


def _within(day: Day, span: Day) -> bool:
    return all(not part or part == exact for exact, part in zip(day, span, strict=True))


def _same_clock_face(one: Token, other: Token) -> bool:
    """5:30 may be 5:30 pm, but 5:30 am is not."""
    early, late = sorted((one, other), key=lambda time: time.key)
    is_open = early.text[-1].isdigit() and not early.text.startswith("0")
    return is_open and f"{int(early.key[:2]) + 12}{early.key[2:]}" == late.key
