"""Whether the facts of the right answer came back, in whatever document."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from whichlayer import Document
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._scoring.checks.titles import title_of, unqualified
from whichlayer_evaluators._scoring.text import mentions, terms

_VERDICTS = frozenset({"yes", "no", "true", "false"})
_SHORTEST_ROOT = 5


@dataclass(frozen=True, slots=True)
class FactInHit:
    fact: str
    hit: Document


def answer_in(hits: Sequence[Document], case: Case, *, echoes: bool = False) -> list[FactInHit]:
    """Where each required fact stands, or else a reference answer. Empty if any is nowhere.

    A "yes" proves nothing, and nor does one of the choices that the question offers, which any
    hit on the subject repeats. With `echoes`, such a choice counts.
    """
    asked = {term.key for term in terms(case.question)}
    for facts in (case.must_include, *([unqualified(text)] for text in case.expected_answer)):
        telling = [
            fact
            for fact in facts
            if not is_verdict(fact) and (echoes or not mentions(case.question, fact))
        ]
        sightings = [_sighting(fact, hits, asked) for fact in telling]
        if sightings and all(sightings):
            return list(filter(None, sightings))
    return []


def is_verdict(fact: str) -> bool:
    return fact.strip(" .!").casefold() in _VERDICTS


def stands_in(text: str, fact: str) -> bool:
    """A long word may be the root of the text's: "German" of "Germany"."""
    is_root = len(fact) >= _SHORTEST_ROOT and fact[-1].isalpha() and fact[0].isalpha()
    return mentions(text, fact) or (is_root and f" {fact.casefold()}" in f" {text.casefold()}")


def _sighting(fact: str, hits: Iterable[Document], asked: set[str]) -> FactInHit | None:
    # The same figure in a text on another subject is chance.
    is_figure = any(map(str.isdigit, fact))
    for hit in hits:
        title = title_of(hit)
        text = f"{title}\n{hit.text or ''}" if title != hit.id else hit.text or ""
        if not stands_in(text, fact):
            continue
        if not is_figure or not asked.isdisjoint(term.key for term in terms(text)):
            return FactInHit(fact, hit)
    return None
