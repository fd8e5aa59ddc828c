"""Which of the question's words a query had to keep, and which it lost."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from whichlayer_collector import Step, StepKind, Trace
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._scoring.text import identifiers, mentions, rarity, terms

_REFERS_BACK = re.compile(
    r"\b(it|its|that|this|these|those|they|them|their|he|him|his|she|her|there|same|again"
    r"|(what|how) about|I meant?)\b|^\W*(and|but|so|also)\b",
    re.IGNORECASE,
)
_PRONOUN = re.compile(
    r"\b(its|they|them|their|he|him|his|she|her|these|those|(this|that) one)\b"
    # The "it" of "is it possible to pay" stands for nothing.
    r"|\bit\b(?!( \w+){1,2} to\b)|\b(is|was|does|did|will) (this|that)\b|\b(this|that)\W*$",
    re.IGNORECASE,
)
_OF_THE_ASKER = re.compile(r"\b(we|us|our|ours|my|mine)\b", re.IGNORECASE)
_QUERY_NAMES = ("query", "q", "search", "search_query", "question", "keywords")
_FRAGMENT = 2
"""A question with no more content words than this leans on the turns before it."""
_SELF_CONTAINED = 7
"""In a question with more, an "it" most likely points at one of its own words."""
_IN_REFERENCE = 5
"""A word that the reference answer uses is probably in the needed document, so it weighs more."""
_IN_EVERY_HIT = 0.2
"""A word that all the hits hold tells them apart from nothing, so it keeps this much weight."""
_HEAVIEST = 8
"""Only so many words count, so that a short query for a long message is no fault."""
_FROM_HISTORY = 2
ENOUGH_KEPT = 0.45
"""Where sound and faulty rewrites part best in benchmarks/attribution.py."""


@dataclass(frozen=True, slots=True)
class Loss:
    kept: float
    """The share of the question's weight that the queries kept."""
    words: tuple[str, ...]
    """The words lost, heaviest first."""


def key_terms(case: Case, *, missed_evidence: bool) -> tuple[str, ...]:
    """The case's own, else the question's identifiers, else those of the turn it refers to.

    "Our fee" may or may not need the account named earlier. It did if evidence was missed.
    """
    if case.key_terms:
        return case.key_terms
    refers = _refers_back(case) or (missed_evidence and _OF_THE_ASKER.search(case.question))
    stands_alone = len(terms(case.question)) > _SELF_CONTAINED
    earlier = reversed(_earlier_questions(case)) if refers and not stands_alone else ()
    return next((tuple(ids) for ids in map(identifiers, (case.question, *earlier)) if ids), ())


def dropped(wanted: Iterable[str], texts: Iterable[str]) -> list[str]:
    texts = list(texts)
    return [term for term in wanted if not any(mentions(text, term) for text in texts)]


def search_queries(trace: Trace) -> list[str]:
    """What was searched for; where no search is traced, what the rewriter made."""
    if searches := list(filter(is_search, trace.lookups)):
        return list(dict.fromkeys(query for step in searches for query in _queries(step)))
    return list(dict.fromkeys(query for step in trace.steps for query in step.rewrites or ()))


def is_search(step: Step) -> bool:
    """A retrieval, or a tool that takes a query."""
    return step.kind is StepKind.RETRIEVAL or bool(_queries(step))


def _queries(step: Step) -> list[str]:
    if step.kind is StepKind.RETRIEVAL:
        return [] if step.query is None else [step.query]
    arguments = step.arguments or {}
    values = [arguments.get(name) for name in _QUERY_NAMES]
    if len(arguments) == 1 and "search" in step.name.lower():
        # Its one argument is its query under any name, unless that is an id to look up.
        ((name, value),) = arguments.items()
        if not name.lower().endswith("id") and identifiers(str(value)) != [value]:
            values = [value]
    return [value for value in values if isinstance(value, str)]


def asked_of(step: Step) -> list[str]:
    """A search's queries, or the values of another tool's arguments."""
    return _queries(step) if is_search(step) else list(leaves(step.arguments))


def argument_values(trace: Trace) -> list[str]:
    return [text for step in trace.lookups for text in leaves(step.arguments)]


def distinctive_loss(
    trace: Trace, case: Case, queries: Sequence[str], settled: Iterable[str] = ()
) -> Loss:
    """Weigh the question's words by rarity, and see how much of the weight the queries kept.

    A word weighs less the more hits hold it. A word that a query added counts as
    kept if the reference answer uses it, and so does a word whose spelling it corrected.
    The words of `settled` queries, which found what they were after, are owed no more.
    """
    reference = _keys([*case.expected_answer, *case.must_include, *case.relevant_passages])
    done = _keys(settled)
    asked = {term.key: term.text for term in terms(case.question) if term.key not in done}
    searched = {term.key: term.text for query in queries for term in terms(query)}
    # "cobalt 60" keeps "cobalt-60".
    searched |= {k: t for k, t in asked.items() if not dropped([t], queries)}
    added = {key: text for key, text in searched.items() if key not in asked}

    hits = [_keys([document.text]) for document in trace.documents[:50] if document.text]

    def weight(key: str, text: str) -> float:
        held = sum(key in hit for hit in hits) / max(1, len(hits))
        telling = 1 - held * (1 - _IN_EVERY_HIT)
        return rarity(text.lower()) ** 2 * telling * (_IN_REFERENCE if key in reference else 1)

    def heaviest(words: Mapping[str, str], count: int) -> dict[str, float]:
        weights = {key: weight(key, text) for key, text in words.items()}
        return dict(sorted(weights.items(), key=lambda item: -item[1])[:count])

    weights = heaviest(asked, _HEAVIEST)
    if _refers_back(case):
        earlier = (term for text in _earlier_questions(case) for term in terms(text))
        subject = {term.key: term.text for term in earlier if term.key in reference}
        subject = subject or _unsaid_subject(case, searched)
        weights |= heaviest(subject, _FROM_HISTORY)
        asked |= subject
    lost = {
        key: weights[key]
        for key in weights
        if key not in searched and not (key.isalpha() and get_close_matches(key, added, 1, 0.8))
    }
    kept = sum(weights[key] for key in weights if key not in lost)
    kept += sum(rarity(text.lower()) ** 2 for key, text in added.items() if key in reference)
    if not any(lost.values()):
        return Loss(1, ())
    words = tuple(asked[key] for key in sorted(lost, key=lambda key: -lost[key]) if lost[key])
    return Loss(kept / (kept + sum(lost.values())), words)


def _unsaid_subject(case: Case, searched: Iterable[str]) -> dict[str, str]:
    """The words of the last exchange, if the question is little but a pronoun and no query took
    any word from the conversation."""
    asked = _keys([case.question])
    if len(asked) > _FRAGMENT + 1 or not _PRONOUN.search(case.question):
        return {}
    said = [turn.content for turn in case.history if turn.role not in ("system", "tool")]
    if not (_keys(said) - asked).isdisjoint(searched):
        return {}
    # The subject is what both sides spoke of, if they shared any word.
    last = [{term.key: term.text for term in terms(text)} for text in said[-2:]]
    shared = {key: text for key, text in last[0].items() if key in last[-1]} if last else {}
    return shared or {key: text for words in last for key, text in words.items()}


def _refers_back(case: Case) -> bool:
    return bool(_REFERS_BACK.search(case.question)) or len(terms(case.question)) <= _FRAGMENT


def _earlier_questions(case: Case) -> list[str]:
    return [turn.content for turn in case.history if turn.role in ("user", "human")]


def _keys(texts: Iterable[str]) -> set[str]:
    return {term.key for text in texts for term in terms(text)}


def leaves(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item)
    elif value is not None:
        yield str(value)
