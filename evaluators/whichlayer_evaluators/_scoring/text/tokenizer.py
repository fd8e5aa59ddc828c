"""Reading text as words and values."""

import re
from collections.abc import Iterable
from functools import lru_cache

from whichlayer_evaluators._scoring.text.dates import MONTHS, date_at, day_at, time_at
from whichlayer_evaluators._scoring.text.numbers import (
    CURRENCY_CODES,
    NUMBER_WORDS,
    TIMES,
    how_often,
    number_in_digits,
    number_in_words,
)
from whichlayer_evaluators._scoring.text.values import Kind, Token, word_token
from whichlayer_evaluators._scoring.text.words import fold

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
# Vowel signs and accents are parts of words, but not of the re module's \w.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
_START = re.compile(
    rf"""
      (?P<word>(?:[a-zA-Z]++|[^\W\d_{_UNSPACED}]|[{_MARKS}])++)
      (?P<tail>['’][a-zA-Z]{{1,2}}\b|(?=[\d_@]|[-.+:][\w/]))?
    | (?P<character>[{_UNSPACED}])
    | \d | [$€£¥￥₹](?=\ ?[-−]?[\d.]) | (?<![^\s(:=*_`|\[~"“])(?<!\d\ )(?<!\d\*)(?<!\d\*\*)
      (?:[-−](?=[$€£]?\d)|\.(?=\d))
    """,
    re.VERBOSE,
)
_ADDRESS = re.compile(
    r"""(?:https?://|www\.)[^\s<>"'()\[\]]*[^\s<>"'()\[\].,;:!?*`]"""
    r"|[\w.+-]{1,64}+@[\w-]+(?:\.[\w-]+)+",
    re.ASCII,
)
_COMPOUND = re.compile(r"[^\W_]+(?:(?:[-_]|(?<=\d)\.(?=\d))[^\W_]+){0,12}", re.ASCII)
_QUANTITY = re.compile(
    r"\d+(?:\.\d+)?[a-zA-Z]*(?:-(?:\d+(?:\.\d+)?[a-zA-Z]*))?(?:-[a-zA-Z]+)*"
    r"|[a-zA-Z]+(?:-[a-z]+)*-(?:to|and|or)-\d+(?:-[a-z]+)*|(?i:mid|pre|post|top|early|late)-\d+\w*"
)
_DIGIT = re.compile(r"\d")
_COUNT = re.compile(rf"[0-9]{{1,9}} (?![ap]\.?m|of |de |{'|'.join(MONTHS)})[a-z]", re.IGNORECASE)
"""Digits before a word that makes no date or time of them."""
_INITIALS = re.compile(r"(?:[A-Za-z]\.){1,5}[A-Za-z]\b")
_CONTRACTED = {"can": "can", "ca": "can", "won": "will", "wo": "will", "shan": "shall", "n": ""}
_LONGEST_NUMBER = 18
_LONGEST_WORD = 30
_PUNCTUATION = ".,;:"
_NOWHERE = -1
_NOT_PLAIN = frozenset({*CURRENCY_CODES, *MONTHS, *NUMBER_WORDS, *TIMES, "cannot"})


@lru_cache(maxsize=4096)
def tokens(text: str) -> tuple[Token, ...]:
    """Every word and value of a text, in order. "Isn't" is read as "is" and "not"."""
    return placed(skim(text), text)


@lru_cache(maxsize=64)
def skim(text: str) -> tuple[Token, ...]:
    """The tokens, but with no start or end for plain words.

    Most of any text is plain words. They need no pattern, and all texts share one token for each.
    """
    found: list[Token] = []
    position = end = 0
    for piece in text.split(" "):
        start, end = end, end + len(piece) + 1
        if position <= start and len(piece) <= _LONGEST_WORD and (word := _plain_word(piece)):
            found.append(word)
            position = end
            continue
        stop = start + len(piece.rstrip(_PUNCTUATION))
        while position < stop:
            match = _START.search(text, position)
            if match is None:
                return tuple(found)
            position = _read(match, found)
    return tuple(found)


def placed(skimmed: Iterable[Token], text: str) -> tuple[Token, ...]:
    """What `skim` found in the text, each with its start and end."""
    found = []
    position = 0
    for token in skimmed:
        if token.start == _NOWHERE:
            start = text.index(token.text, position)
            position = start + len(token.text)
            found.append(word_token(token.text, start, position, token.key))
        else:
            position = token.end
            found.append(token)
    return tuple(found)


@lru_cache(maxsize=20_000)
def _plain_word(piece: str) -> Token | None:
    """What stands between two spaces, if it is one word that can begin no value."""
    word = piece.rstrip(_PUNCTUATION)
    is_plain = word.isalpha() and word.isascii() and word.lower() not in _NOT_PLAIN
    return word_token(word, _NOWHERE, _NOWHERE, word.lower()) if is_plain else None


def _read(match: re.Match[str], found: list[Token]) -> int:
    """Add what begins at the match, and say where to read on."""
    start, end = match.span()
    word, tail, character = match.groups()
    if character:
        found.append(Token(Kind.CHARACTER, character, start, end, fold(character)))
    elif value := _after_letters(match) if word else _from_digits(match.string, start):
        found.append(value)
        return value.end
    elif word:
        key = fold(word)
        if key == "cannot" or (tail and tail[1:] in "tT" and key.endswith("n")):
            verb = "can" if key == "cannot" else _CONTRACTED.get(key, key[:-1])
            if verb:
                found.append(word_token(word, start, end, verb))
            key, word = "not", match[0]
        found.append(word_token(word, start, end, key))
    return end


def _after_letters(match: re.Match[str]) -> Token | None:
    text, start, word = match.string, match.start(), match["word"].lower()
    if word in CURRENCY_CODES and (amount := number_in_digits(text, start)):
        return amount
    if match["tail"] == "":
        if identifier := _identifier(text, start):
            return identifier
        if initials := _INITIALS.match(text, start):
            key = initials[0].replace(".", "").lower()
            return word_token(initials[0], start, initials.end(), key)
    if word in TIMES:
        return how_often(text, start, match.end())
    if word in MONTHS:
        return date_at(text, start)
    return number_in_words(text, start) if word in NUMBER_WORDS else None


def _from_digits(text: str, start: int) -> Token | None:
    if not text[start].isdigit():
        return number_in_digits(text, start)
    if _COUNT.match(text, start):
        return day_at(text, start) or number_in_digits(text, start)
    return (
        date_at(text, start)
        or time_at(text, start)
        or day_at(text, start)
        or _identifier(text, start)
        or number_in_digits(text, start)
    )


def _identifier(text: str, start: int) -> Token | None:
    if address := _ADDRESS.match(text, start):
        key = re.sub(r"^(?:https?://)?(?:www\.)?", "", address[0].lower()).rstrip("/")
        return Token(Kind.IDENTIFIER, address[0], start, address.end(), key)
    match = _COMPOUND.match(text, start)
    if match is None:
        return None
    written = match[0]
    if written.isdigit():
        if len(written) <= _LONGEST_NUMBER:
            return None
    elif not _DIGIT.search(written) or _QUANTITY.fullmatch(written):
        return None
    elif written.count(".") > 1 and (number := number_in_digits(text, start)):
        is_grouped = number.end >= match.end()
        if is_grouped:
            return None
    key = written.lower().replace("-", "").replace("_", "")
    return Token(Kind.IDENTIFIER, written, start, match.end(), key)
