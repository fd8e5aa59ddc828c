"""The words of a text that carry its content."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from whichlayer_evaluators._scoring.text.tokenizer import skim, tokens
from whichlayer_evaluators._scoring.text.values import Kind, Token, word_token
from whichlayer_evaluators._scoring.text.words import STOP_WORDS, stem

_COMMONEST_ZIPF = 7.0
_ACRONYMS = frozenset({"US", "U.S", "WHO", "IT"})
"""In lower case these are stop words."""
_SNAKE_CASE = re.compile(r"\b[A-Za-z]+(?:_[A-Za-z]+)+\b")


@dataclass(frozen=True, slots=True)
class Term:
    """A content word as written, and the key that its other forms share."""

    text: str
    key: str


def terms(text: str) -> list[Term]:
    """The content words and values in order. Unspaced scripts give pairs of characters."""
    return [Term(token.text, token.key) for token in content(skim(text))]


def content(read: Sequence[Token]) -> list[Token]:
    """The tokens that are not stop words, with each word's stem as its key."""
    kept = []
    word, character = Kind.WORD, Kind.CHARACTER
    for index, token in enumerate(read):
        if token.kind is word:
            if token.key not in STOP_WORDS or token.text in _ACRONYMS:
                key = stem(token.key)
                if key != token.key:
                    token = word_token(token.text, token.start, token.end, key)
                kept.append(token)
        elif token.kind is not character:
            kept.append(token)
        elif index + 1 < len(read) and _adjoin(token, after := read[index + 1]):
            if not _is_hiragana(token.key + after.key):
                pair = token.text + after.text
                kept.append(Token(character, pair, token.start, after.end, token.key + after.key))
        elif not (index and _adjoin(read[index - 1], token)) and not _is_hiragana(token.key):
            kept.append(token)
    return kept


def content_keys(read: Sequence[Token], text: str) -> list[str]:
    """The keys of `content`. Making no tokens is twice as quick, and does for spaced scripts."""
    word = Kind.WORD
    if not text.isascii() and any(token.kind is Kind.CHARACTER for token in read):
        return [term.key for term in content(read)]
    return [
        stem(token.key) if token.kind is word else token.key
        for token in read
        if token.key not in STOP_WORDS or token.kind is not word or token.text in _ACRONYMS
    ]


@lru_cache(maxsize=100_000)
def rarity(word: str) -> float:
    """From 0, the commonest words of English, to 1, a word that it does not know."""
    from wordfreq import freq_to_zipf, get_frequency_dict, zipf_frequency

    # A plain word needs no tokenising, which takes most of the time of `zipf_frequency`.
    if word.isascii() and word.isalpha():
        frequency = get_frequency_dict("en", "best").get(word.lower())
        zipf = round(freq_to_zipf(frequency), 2) if frequency else 0.0
    else:
        zipf = zipf_frequency(word, "en")
    return max(0.0, 1 - zipf / _COMMONEST_ZIPF)


def identifiers(text: str) -> list[str]:
    """Codes, versions, addresses, snake_case names and long numbers, as written, each once."""
    found = [(token.start, token.text) for token in tokens(text) if _identifies(token, text)]
    found += [
        (name.start(), name[0])
        for name in _SNAKE_CASE.finditer(text)
        if not any(start <= name.start() < start + len(other) for start, other in found)
    ]
    return list(dict.fromkeys(written for _, written in sorted(found)))


def _identifies(token: Token, text: str) -> bool:
    if token.kind is Kind.NUMBER and token.text.isdigit():
        return len(token.text) > 4 or (len(token.text) > 2 and text[: token.start].endswith("#"))
    return token.kind is Kind.IDENTIFIER


def _adjoin(left: Token, right: Token) -> bool:
    return left.kind is right.kind is Kind.CHARACTER and left.end == right.start


def _is_hiragana(characters: str) -> bool:
    """Japanese writes its particles and endings, its stop words, in hiragana."""
    return all("\u3041" <= character <= "\u309f" for character in characters)
