"""Reading text as words and values."""

import re
from functools import lru_cache

from whichlayer_evaluators._text._dates import MONTHS, date_at, time_at
from whichlayer_evaluators._text._numbers import (
    CURRENCY_CODES,
    NUMBER_WORDS,
    number_in_digits,
    number_in_words,
)
from whichlayer_evaluators._text._values import Kind, Token
from whichlayer_evaluators._text._words import fold

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
# Vowel signs and accents are parts of words, but not of the re module's \w.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
_START = re.compile(
    rf"""
      (?P<word>(?:[a-zA-Z]++|[^\W\d_{_UNSPACED}]|[{_MARKS}])++)
      (?P<tail>['’][a-zA-Z]{{1,2}}\b|(?=[\d_@]|[-.+:][\w/]))?
    | (?P<character>[{_UNSPACED}])
    | \d | [$€£¥￥₹](?=\ ?[-−]?[\d.]) | (?<![^\s(:=])(?<!\d\ )(?:[-−](?=[$€£]?\d)|\.(?=\d))
    """,
    re.VERBOSE,
)
_ADDRESS = re.compile(
    r"""(?:https?://|www\.)[^\s<>"'()\[\]]*[^\s<>"'()\[\].,;:!?*`]"""
    r"|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    re.ASCII,
)
_COMPOUND = re.compile(r"[^\W_]+(?:(?:[-_]|(?<=\d)\.(?=\d))[^\W_]+){0,12}", re.ASCII)
_QUANTITY = re.compile(
    r"\d+(?:\.\d+)?[a-zA-Z]*(?:-(?:\d+(?:\.\d+)?[a-zA-Z]*))?(?:-[a-zA-Z]+)*"
    r"|[a-zA-Z]+(?:-[a-z]+)*-(?:to|and|or)-\d+(?:-[a-z]+)*|(?i:mid|pre|post|top|early|late)-\d+\w*"
)
_INITIALS = re.compile(r"(?:[A-Za-z]\.){1,5}[A-Za-z]\b")
_CONTRACTED = {"can": "can", "ca": "can", "won": "will", "wo": "will", "shan": "shall", "n": ""}
_NOT_PLAIN = frozenset({*CURRENCY_CODES, *MONTHS, *NUMBER_WORDS, "cannot"})


@lru_cache(maxsize=4096)
def tokens(text: str) -> tuple[Token, ...]:
    """Every word and value of a text, in order. "Isn't" is read as "is" and "not"."""
    found: list[Token] = []
    position = 0
    while match := _START.search(text, position):
        start, position = match.span()
        word, tail, character = match.groups()
        # Most of any text is plain words.
        if word and tail is None and word.isascii() and (key := word.lower()) not in _NOT_PLAIN:
            found.append(Token(Kind.WORD, word, start, position, key))
        elif character:
            found.append(Token(Kind.CHARACTER, match[0], start, position, fold(match[0])))
        elif value := _after_letters(match) if word else _from_digits(text, start):
            found.append(value)
            position = value.end
        elif word:
            key = fold(word)
            if key == "cannot" or (tail and tail[1:] in "tT" and key.endswith("n")):
                verb = "can" if key == "cannot" else _CONTRACTED.get(key, key[:-1])
                if verb:
                    found.append(Token(Kind.WORD, word, start, position, verb))
                key, word = "not", match[0]
            found.append(Token(Kind.WORD, word, start, position, key))
    return tuple(found)


def _after_letters(match: re.Match[str]) -> Token | None:
    text, start, word = match.string, match.start(), match["word"].lower()
    if word in CURRENCY_CODES and (amount := number_in_digits(text, start)):
        return amount
    if match["tail"] == "":
        if identifier := _identifier(text, start):
            return identifier
        if initials := _INITIALS.match(text, start):
            key = initials[0].replace(".", "").lower()
            return Token(Kind.WORD, initials[0], start, initials.end(), key)
    if word in MONTHS:
        return date_at(text, start)
    return number_in_words(text, start) if word in NUMBER_WORDS else None


def _from_digits(text: str, start: int) -> Token | None:
    if not text[start].isdigit():
        return number_in_digits(text, start)
    return (
        date_at(text, start)
        or time_at(text, start)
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
    if not (written.isdigit() and len(written) > 18):
        if not any(character.isdigit() for character in written) or _QUANTITY.fullmatch(written):
            return None
        if written.count(".") > 1 and (number := number_in_digits(text, start)):
            is_grouped = number.end >= match.end()
            if is_grouped:
                return None
    key = re.sub(r"[-_]", "", written.lower())
    return Token(Kind.IDENTIFIER, written, start, match.end(), key)
