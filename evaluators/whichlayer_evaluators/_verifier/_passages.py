"""Text made ready for matching: a claim, or the sentences and records of the evidence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from whichlayer import Document
from whichlayer_evaluators._text import (
    ENGLISH_MONTHS,
    NEGATIONS,
    Kind,
    Token,
    content,
    placed,
    sentences,
    skim,
    stem,
)
from whichlayer_evaluators._verifier._records import Record, records

VALUE_KINDS = (Kind.NUMBER, Kind.DATE, Kind.TIME, Kind.IDENTIFIER)
_PREFIX_LENGTH = 5
_PLACE_CODE = re.compile(r"\b(?:state|country|region|province)(?: code)?: ([A-Z]{2})\b")
_YEAR_CUE = re.compile(r"[12]\d{3} ?[-–/]")
_ID_WORD = re.compile(r"[a-z]{2,}")
_SHORT_YEAR = re.compile(r"\b(1[5-9]|20)\d\d ?(?:--?|[–/]) ?(\d\d)\b")


class Passage:
    """A sentence or a record, with its content words in order.

    Few passages come near a claim, so the places of their words are found only when asked for.
    """

    def __init__(self, text: str, record: Record | None = None) -> None:
        self.text = text
        self.record = record
        self.skimmed = skim(text)
        self.values = [token for token in self.skimmed if token.kind in VALUE_KINDS]
        self.term_keys = [term.key for term in content(self.skimmed)]
        self.keys = set(self.term_keys)
        for value in self.values:
            if value.amount is None:
                self.keys.update(_parts(value))
        if self.values and _YEAR_CUE.search(text):
            self.keys.update(century + year for century, year in _SHORT_YEAR.findall(text))

    @cached_property
    def tokens(self) -> tuple[Token, ...]:
        return placed(self.skimmed, self.text)

    @cached_property
    def terms(self) -> list[Token]:
        return content(self.tokens)

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        return set(pairwise(self.term_keys))

    @cached_property
    def stems(self) -> list[str]:
        """Of every token, stop words too."""
        return [stem(token.key) for token in self.skimmed]

    @cached_property
    def negations(self) -> list[Token]:
        if NEGATIONS.isdisjoint([token.key for token in self.skimmed]):
            return []
        return [t for t in self.tokens if t.key in NEGATIONS and t.kind is Kind.WORD]


read_passage = lru_cache(maxsize=256)(Passage)


@dataclass(frozen=True, eq=False)
class Text:
    """A document's passages. Those of its `heading` hold for all the others."""

    passages: tuple[Passage, ...]
    heading: Passage

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(self.heading.keys).union(*[passage.keys for passage in self.passages])

    @cached_property
    def acronyms(self) -> frozenset[str]:
        parts = (self.heading, *self.passages)
        return frozenset({t.key for part in parts for t in part.skimmed if t.text.isupper()})

    @cached_property
    def _prefixes(self) -> frozenset[str]:
        return frozenset({key[:_PREFIX_LENGTH] for key in self.keys if key.isalpha()})

    @cached_property
    def _letters(self) -> str:
        return "".join([t.key for part in (self.heading, *self.passages) for t in part.skimmed])

    @cached_property
    def _initials(self) -> str:
        return "".join(
            term.key[0]
            for part in (self.heading, *self.passages)
            for term in content(part.skimmed)
            if term.text[0].isupper()
        )

    @cached_property
    def _codes(self) -> frozenset[str]:
        rows = (passage.text for passage in self.passages if passage.record)
        return frozenset(code.lower() for row in rows for code in _PLACE_CODE.findall(row))

    def _shortens(self, name: Token) -> bool:
        """Whether a record has a code for the name, as CA for California."""
        return any(name.key[0] == code[0] and code[1] in name.key[1:] for code in self._codes)

    def resembles(self, term: Token) -> bool:
        """Whether the word is here in another form: derived, run together or spelled out."""
        if term.kind is not Kind.WORD:
            return False
        if term.text.rstrip("s").isupper() and len(term.key) > 1:
            return term.text.rstrip("s").replace(".", "").lower() in self._initials or (
                len(term.key) > 2 and term.key in self._letters
            )
        if term.text[0].isupper() and self._shortens(term):
            return True
        if len(term.key) < _PREFIX_LENGTH:
            return not term.text[1:].islower() and term.key[3:] != "" and term.key in self._letters
        if term.key[:_PREFIX_LENGTH] in self._prefixes or term.key[:4] in self.keys:
            return True
        return term.key in self._letters


def read(document: Document) -> Text:
    labels = [document.id, *document.metadata.values()]
    heading = "; ".join(str(label) for label in labels if isinstance(label, str | int | float))
    return read_text(document.text or "", heading)


# More than a trace has. Each text is many objects, which every full collection of garbage walks.
@lru_cache(maxsize=256)
def read_text(text: str, heading: str = "") -> Text:
    rows = records(text)
    if rows is None:
        passages = [Passage(sentence.text) for sentence in sentences(text)]
    else:
        passages = [Passage(row.text, row) for row in rows]
    return Text(tuple(passages), Passage(heading))


def all_passages(texts: Sequence[Text]) -> Iterator[Passage]:
    for text in texts:
        yield from text.passages
        yield text.heading


def _parts(value: Token) -> Iterator[str]:
    """The keys that a value also stands for: a date's year and month, the words of an id."""
    for day in value.days:
        yield stem(ENGLISH_MONTHS[day.month])
        if day.year:
            yield str(day.year)
    if value.kind is Kind.IDENTIFIER:
        yield from map(stem, _ID_WORD.findall(value.text.lower()))
