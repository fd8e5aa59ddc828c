"""Which of the question's words a query had to keep, and which it lost."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from whichlayer_collector import StepKind, Trace
from whichlayer_evaluators._cases import Case
from whichlayer_evaluators._text import identifiers, mentions, rarity, terms

_REFERS_BACK = re.compile(
    r"\b(it|its|that|this|these|those|they|them|their|he|him|his|she|her|there|same|again"
    r"|(what|how) about|I meant?)\b|^\W*(and|but|so|also)\b",
    re.IGNORECASE,
)
_FRAGMENT = 2
"""A question with no more content words than this leans on the turns before it."""
_IN_REFERENCE = 3
"""A word that the reference answer uses is probably in the needed document, so it weighs more."""
_HEAVIEST = 8
"""Only so many words count, so that a short query for a long message is no fault."""
_FROM_HISTORY = 2


@dataclass(frozen=True, slots=True)
class Loss:
    kept: float
    """The share of the question's weight that the queries kept."""
    words: tuple[str, ...]
    """The words lost, heaviest first."""


def key_terms(case: Case) -> tuple[str, ...]:
    """The case's own, else the question's identifiers, else those of the turn it refers to."""
    if case.key_terms:
        return case.key_terms
    earlier = reversed(_earlier_questions(case)) if _refers_back(case) else ()
    return next((tuple(ids) for ids in map(identifiers, (case.question, *earlier)) if ids), ())


def dropped(wanted: Iterable[str], texts: Iterable[str]) -> list[str]:
    texts = list(texts)
    return [term for term in wanted if not any(mentions(text, term) for text in texts)]


def search_queries(trace: Trace) -> list[str]:
    """What was searched for; where no search is traced, what the rewriter made."""
    searches = trace.steps_of(StepKind.RETRIEVAL)
    if searches:
        return list(dict.fromkeys(step.query for step in searches if step.query is not None))
    return list(dict.fromkeys(query for step in trace.steps for query in step.rewrites or ()))


def argument_values(trace: Trace) -> list[str]:
    return [text for step in trace.lookups for text in _leaves(step.arguments)]


def distinctive_loss(trace: Trace, case: Case) -> Loss:
    """Weigh the question's words by rarity, and see how much of the weight the queries kept.

    A lost word weighs less the more hits hold it anyway. A word that a query added counts as
    kept if the reference answer uses it, and so does a word whose spelling it corrected.
    """
    reference = _keys([*case.expected_answer, *case.must_include, *case.relevant_passages])
    asked = {term.key: term.text for term in terms(case.question)}
    searched = {term.key: term.text for query in search_queries(trace) for term in terms(query)}
    added = {key: text for key, text in searched.items() if key not in asked}

    def heaviest(words: Mapping[str, str], count: int) -> dict[str, float]:
        weights = {
            key: rarity(text.lower()) * (_IN_REFERENCE if key in reference else 1)
            for key, text in words.items()
        }
        return dict(sorted(weights.items(), key=lambda item: -item[1])[:count])

    weights = heaviest(asked, _HEAVIEST)
    if _refers_back(case):
        earlier = (term for text in _earlier_questions(case) for term in terms(text))
        subject = {term.key: term.text for term in earlier if term.key in reference}
        weights |= heaviest(subject, _FROM_HISTORY)
        asked |= subject
    hits = [_keys([document.text]) for document in trace.documents[:50] if document.text]
    lost = {
        key: weight * (1 - sum(key in hit for hit in hits) / max(1, len(hits)))
        for key, weight in weights.items()
        if key not in searched and not (key.isalpha() and get_close_matches(key, added, 1, 0.8))
    }
    kept = sum(weight for key, weight in weights.items() if key not in lost)
    kept += sum(rarity(text.lower()) for key, text in added.items() if key in reference)
    if not any(lost.values()):
        return Loss(1, ())
    words = tuple(asked[key] for key in sorted(lost, key=lambda key: -lost[key]) if lost[key])
    return Loss(kept / (kept + sum(lost.values())), words)


def _refers_back(case: Case) -> bool:
    return bool(_REFERS_BACK.search(case.question)) or len(terms(case.question)) <= _FRAGMENT


def _earlier_questions(case: Case) -> list[str]:
    return [turn.content for turn in case.history if turn.role in ("user", "human")]


def _keys(texts: Iterable[str]) -> set[str]:
    return {term.key for text in texts for term in terms(text)}


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    elif value is not None:
        yield str(value)
