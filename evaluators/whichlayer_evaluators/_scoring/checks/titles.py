"""What a hit or a query would call a document, as far as its label or its metadata tells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from whichlayer import Document
from whichlayer_evaluators._model import shortened
from whichlayer_evaluators._scoring.checks.needs import Need
from whichlayer_evaluators._scoring.text import Kind, find, identifiers, rarity, skim, stem, terms

_TITLE_KEYS = ("title", "name", "heading")
_QUALIFIER = re.compile(r"\s*\([^()]*\)\s*$")
_FOLDERS = re.compile(r"^(?:\S*/|[a-z][\w-]*:(?=\S))")
_EXTENSION = re.compile(r"\.(?:md|txt|pdf|html?|docx?|rst|json)$", re.IGNORECASE)
_SUBJECT = re.compile(r"[A-Z][\w'’.-]*(?: [A-Z][\w'’.-]*)+")
_MID_SENTENCE = re.compile(r"[\w,] [\"'“]?$")
_ARTICLES = frozenset({"a", "an", "the"})
_RARE = 0.6
"""Above "refunds" and "payouts", which are topics, and below "chargebacks"."""


@dataclass(frozen=True, slots=True)
class DocumentTitle:
    text: str
    words: frozenset[str]

    @property
    def is_code(self) -> bool:
        """A hit may cite it, but a search in words would never use it."""
        return identifiers(self.text) == [self.text]

    @property
    def is_topic(self) -> bool:
        """One everyday word, which a text may use without meaning the document."""
        return len(self.words) == 1 and not self.is_code and rarity(self.text.lower()) < _RARE

    def is_named_in(self, text: str, *, strictly: bool) -> bool:
        """Strictly, an everyday word is a name only where it has a capital in mid-sentence."""
        starts = (start for start, _ in find(text, self.text))
        if not (self.is_topic and (strictly or self.text.islower())):
            return next(starts, None) is not None
        return any(
            text[start].isupper() and _MID_SENTENCE.search(text[max(0, start - 3) : start])
            for start in starts
        )


def titles_of(need: Need) -> list[DocumentTitle]:
    """'Creed (band)' goes by 'Creed', and 'kb/refund-policy.md' by 'refund policy'."""
    if need.passage is not None:
        subject = _SUBJECT.match(need.passage)
        names = [subject[0]] if subject and len(terms(subject[0])) > 1 else []
    else:
        names = [name for label in sorted(need.ids) for name in _spellings(label)]
    return [
        DocumentTitle(name, words) for name in dict.fromkeys(names) if (words := words_of(name))
    ]


def title_of(hit: Document) -> str | None:
    """The title in its metadata, else its id."""
    titles = (hit.metadata.get(key) for key in _TITLE_KEYS)
    return next((t for t in titles if t and isinstance(t, str)), hit.parent_id or hit.id)


def name_of(hit: Document) -> str:
    """What a reason calls it."""
    return title_of(hit) or shortened(hit.text or "", 40)


def unqualified(name: str) -> str:
    return _QUALIFIER.sub("", name) or name


def words_of(text: str) -> frozenset[str]:
    """With the stop words, since a title may have no others: "The Who"."""
    read = (token for token in skim(text) if token.key not in _ARTICLES)
    return frozenset(stem(token.key) if token.kind is Kind.WORD else token.key for token in read)


def _spellings(label: str) -> Iterator[str]:
    name = label
    if " " not in label:
        name = _EXTENSION.sub("", _FOLDERS.sub("", label))
        if any(map(str.isdigit, name)) and len(re.findall(r"[^\W\d_]{3,}", name)) < 2:
            # A short number is a row's id here, and an amount in any text.
            if identifiers(name) == [name]:
                yield name
            return
        name = re.sub(r"[-_]+", " ", name)
    yield (name := unqualified(name))
    yield name.partition(", ")[0]
