"""Text made ready for matching: a claim, or the sentences and records of the evidence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from whichlayer import Document
from whichlayer_evaluators._scoring.text import (
    ENGLISH_MONTHS,
    NEGATIONS,
    Day,
    Kind,
    Token,
    content,
    content_keys,
    placed,
    sentences,
    skim,
    stem,
)
from whichlayer_evaluators._scoring.verifier.records import Record, blocks

VALUE_KINDS = (Kind.NUMBER, Kind.DATE, Kind.TIME, Kind.IDENTIFIER)
_PREFIX_LENGTH = 5
_FEW_PASSAGES = 60
_PLACE_CODE = re.compile(
    r"\b(?:state|country|region|province|city|airport|origin|destination|from|to)(?: code)?"
    r": ([A-Z]{2,3})\b"
)
_YEAR_CUE = re.compile(r"[12]\d{3} ?[-–/]")
_ID_WORD = re.compile(r"[a-z]{2,}|(?<=[_-])\d{4,}$")
_CONDITIONS_FOLLOW = re.compile(r"\b(?:if|when|unless|conditions?|criteria)\b[^.]*:\W*$", re.I)
_SHORT_YEAR = re.compile(r"\b(1[5-9]|20)\d\d ?(?:--?|[–/]) ?(\d\d)\b")


class Passage:
    """A sentence or a record, with its content words in order.

    Few passages come near a claim, so the places of their words are found only when asked for.
    """

    def __init__(self, text: str, record: Record | None = None) -> None:
        self.text = text
        self.record = record
        self.is_condition = False
        """Whether it is an item of a list of conditions, and so says nothing of what is so."""
        self.skimmed = skim(text)
        self.values = [token for token in self.skimmed if token.kind in VALUE_KINDS]
        self.term_keys = content_keys(self.skimmed, text)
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
    def days(self) -> set[Day]:
        """Each with its year and without."""
        days = [day for value in self.values for day in value.days]
        return {*days, *(day._replace(year=0) for day in days)}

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
    def rows(self) -> list[Passage]:
        return [passage for passage in self.passages if passage.record]

    @cached_property
    def with_values(self) -> list[Passage]:
        return [passage for passage in (*self.passages, self.heading) if passage.values]

    def holding(self, key: str) -> list[Passage]:
        if key not in self.keys:
            return []
        if len(self.passages) > _FEW_PASSAGES:
            return self._index.get(key, [])
        return [passage for passage in self.passages if key in passage.keys]

    @cached_property
    def _index(self) -> dict[str, list[Passage]]:
        index: dict[str, list[Passage]] = {}
        for passage in self.passages:
            for key in passage.keys:
                index.setdefault(key, []).append(passage)
        return index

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
        return frozenset(code.lower() for r in self.rows for code in _PLACE_CODE.findall(r.text))

    def _shortens(self, name: Token) -> bool:
        """Whether a record has a code for the name, as CA for California."""
        return any(re.match(".*".join(code), name.text.lower()) for code in self._codes)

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
    passages = []
    for block in blocks(text):
        if isinstance(block, Record):
            passages.append(Passage(block.text, block))
        else:
            passages += _prose(block)
    return Text(tuple(passages), Passage(heading))


def _prose(text: str) -> Iterator[Passage]:
    in_conditions, end = False, 0
    for sentence in sentences(text):
        passage = Passage(sentence.text)
        is_item = bool(text[end : sentence.start].strip())
        passage.is_condition = in_conditions = in_conditions and is_item
        if ":" in sentence.text[-3:]:
            in_conditions = bool(_CONDITIONS_FOLLOW.search(sentence.text))
        end = sentence.end
        yield passage


def _parts(value: Token) -> Iterator[str]:
    """The keys that a value also stands for: a date's year and month, the words of an id."""
    for day in value.days:
        yield stem(ENGLISH_MONTHS[day.month])
        if day.year:
            yield str(day.year)
    if value.kind is Kind.IDENTIFIER:
        yield from map(stem, _ID_WORD.findall(value.text.lower()))
