"""What each search of a trial was after, and whether it got that."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from whichlayer import Document
from whichlayer_collector import Step, StepKind, Trace
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._scoring.checks.needs import Need
from whichlayer_evaluators._scoring.checks.query_terms import asked_of, is_search
from whichlayer_evaluators._scoring.checks.titles import (
    DocumentTitle,
    title_of,
    unqualified,
    words_of,
)
from whichlayer_evaluators._scoring.text import mentions, terms

_WORD = re.compile(r"[^\W_][\w-]*")
_OPENING = 80
"""A page names its subject within so many characters."""


@dataclass(frozen=True, slots=True)
class Lookup:
    """A search or a tool call."""

    step: Step
    query: str
    words: frozenset[str]
    is_hop: bool
    """It is after one thing that the question or an earlier hit names, not the whole question."""
    found: Document | None
    """The hit that it was after: a needed one, or for a hop, one with the name that it gave."""
    is_needed: bool
    """It brought some needed evidence."""
    is_guess: bool
    """Most of its names come from neither the question nor a hit, unlike a corrected spelling."""

    def has_words_of(self, titles: Iterable[DocumentTitle]) -> bool:
        return any(title.words <= self.words for title in titles)

    def asks_for(self, titles: Iterable[DocumentTitle]) -> bool:
        """A hop that found the page it named did not ask for another page of a like name."""
        own = words_of(title_of(self.found) or "") if self.is_hop and self.found else frozenset()
        return self.has_words_of(title for title in titles if own.isdisjoint(title.words))


def searches_of(trace: Trace, case: Case, needs: Sequence[Need]) -> list[Lookup]:
    """In order. A question that one document answers has no hops."""
    # A rewriter's only query stands for the whole question.
    rewritten = bool(trace.steps_of(StepKind.REWRITE)) and len(trace.lookups) == 1
    may_hop = len(needs) != 1 and not rewritten
    asked, names = _keys(case.question), _names(case.question)
    searches = []
    for step in trace.lookups:
        query, hits = " ".join(asked_of(step)), step.documents or ()
        found = next((hit for hit in hits if any(need.met_by(hit) for need in needs)), None)
        is_needed = found is not None
        is_hop = may_hop and is_search(step) and _is_hop(query, case.question, names, is_needed)
        if is_hop and found is None:
            found = next((hit for hit in hits if _is_about(hit, query)), None)
        own = _names(query)
        is_guess = 2 * sum(key not in asked and key not in names for key in own) > len(own)
        searches.append(Lookup(step, query, words_of(query), is_hop, found, is_needed, is_guess))
        if may_hop:
            names.update(key for hit in hits for key in _names(hit.text or ""))
    return searches


def _is_hop(query: str, question: str, names: set[str], is_needed: bool) -> bool:
    """`names` are those of the question and of the hits so far."""
    keys, asked = _keys(unqualified(query)), _keys(question)
    if not keys or keys >= asked:
        return False
    named = {key for key in keys if key in names}
    if named == keys or (is_needed and keys <= _names(query)):
        return True
    if mentions(question, query):
        return is_needed or bool(named)
    # A question of its own, on a name that a hit gave or that led to needed evidence.
    is_part = 2 * len(keys & asked) <= len(asked)
    return is_part and bool(named if is_needed else named - asked)


def _names(text: str) -> set[str]:
    """The words with a capital, but for one that has it only because it opens a sentence."""
    names = []
    for word in _WORD.finditer(text):
        if word[0][0].isupper():
            before = text[max(0, word.start() - 3) : word.start()].rstrip(" ")
            opens = not before or before[-1] in ".!?\n"
            if not opens or text[word.end() : word.end() + 2].strip(" .").isupper():
                names.append(word[0])
    return _keys(" ".join(names))


def _is_about(hit: Document, query: str) -> bool:
    opening = f"{title_of(hit) or ''} {(hit.text or '')[:_OPENING]}"
    return _keys(unqualified(query)) <= _keys(opening)


def _keys(text: str) -> set[str]:
    return {term.key for term in terms(text)}
