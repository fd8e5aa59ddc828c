"""How much of a reference an answer has, and which of its facts it lacks."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass

from whichlayer_evaluators._scoring.text import Token
from whichlayer_evaluators._scoring.verifier.figures import is_converted
from whichlayer_evaluators._scoring.verifier.key_facts import Fact, facts_of
from whichlayer_evaluators._scoring.verifier.passages import (
    VALUE_KINDS,
    Passage,
    read_passage,
    read_text,
)
from whichlayer_evaluators._scoring.verifier.rivals import has_figure
from whichlayer_evaluators._scoring.verifier.weights import weights_of

_ENOUGH = 0.65
_MOST_WORDS_IN_BRIEF = 16
_ALREADY_SAID = 0.3
_MOST = 0.5


@dataclass(frozen=True)
class Coverage:
    """Only words that are not in the question count, since wrong answers have those too."""

    share: float
    """By the rarity of the words. Those of earlier messages count for less."""
    opening: float
    """The share of the answer's first sentence that is in the reference."""
    words: int
    lacking: frozenset[str]
    """The keys of the words and figures that the answer lacks."""
    key_facts: tuple[Fact, ...]
    """Every fact of a brief reference, and those of a longer one's first sentence."""
    missing: tuple[Fact, ...]
    """The facts of which the answer lacks most, or a figure."""

    @property
    def is_brief(self) -> bool:
        return self.words <= _MOST_WORDS_IN_BRIEF

    @property
    def score(self) -> float:
        """The more that a reference says, the more of it is one writer's choice of detail."""
        return float(self.share * self.words**0.25)

    @property
    def is_enough(self) -> bool:
        """A long reference is one of many ways to put it, so not all of its facts are owed."""
        if self.is_brief:
            return self.score >= _ENOUGH and not self.missing
        lost = [f for f in self.missing if any(each.key in self.lacking for each in f.amounts)]
        if any(fact in self.key_facts for fact in lost):
            return False
        # People put the answer first, and then enlarge on it.
        has_the_point = bool(self.key_facts) and set(self.key_facts).isdisjoint(self.missing)
        return self.score >= _ENOUGH or (has_the_point and self.opening >= _MOST and not lost)


def coverage(answer: str, reference: str, question: str, earlier: Sequence[str] = ()) -> Coverage:
    """`earlier` has the messages before the question."""
    whole, facts, asked = read_passage(reference), facts_of(reference), read_text(question).keys
    new = {term.key: term for term in whole.terms if term.key not in asked}
    new = new or {term.key: term for term in whole.terms}
    said = facts_of(answer)
    is_brief = len(new) <= _MOST_WORDS_IN_BRIEF
    # A few words could all stand in one question or refusal, which asserts none of them.
    stated = "\n".join(fact.clause.text for fact in said) if is_brief else answer
    given = read_passage(stated)
    lacking = frozenset(key for key, term in new.items() if not _has(given, term, whole))
    known = frozenset().union(*(read_passage(message).keys for message in earlier))
    weights = _weights(whole, whole.keys - new.keys(), known)
    first = _weights(said[0].sentence, asked, known) if said else {}
    uses = Counter(key for fact in facts for key in fact.weights)
    return Coverage(
        share=_share(weights, lacking),
        opening=_share(first, first.keys() - whole.keys),
        words=len(new),
        lacking=lacking,
        key_facts=tuple(f for f in facts if is_brief or f.sentence is facts[0].sentence),
        missing=tuple(f for f in facts if _is_missing(f, weights, lacking, uses, is_brief)),
    )


def _weights(text: Passage, left_out: Set[str], known: Set[str]) -> dict[str, float]:
    return {
        key: weight * (_ALREADY_SAID if key in known else 1)
        for key, weight in weights_of(text).items()
        if key not in left_out
    }


def _has(text: Passage, term: Token, owner: Passage) -> bool:
    if term.kind in VALUE_KINDS:
        return has_figure(text, term, owner)
    return term.key in text.keys or is_converted(term, owner, text)


def _is_missing(
    fact: Fact, weights: dict[str, float], lacking: Set[str], uses: Counter[str], is_brief: bool
) -> bool:
    """`uses` counts the facts that have each word. A word of several shows none to be there."""
    exact = [*fact.figures, *(fact.names if is_brief else ())]
    if any(term.key in lacking for term in exact):
        return True
    words = [t.key for t in fact.clause.terms if t.kind not in VALUE_KINDS and t.key in weights]
    own = {key: weights[key] for key in [key for key in words if uses[key] == 1] or words}
    is_one_word = len(own) > 1 and len(own.keys() & lacking) == 1
    return bool(own) and not is_one_word and _share(own, lacking) < _MOST


def _share(weights: dict[str, float], lacking: Set[str]) -> float:
    had = sum(weight for key, weight in weights.items() if key not in lacking)
    return had / (sum(weights.values()) or 1)
