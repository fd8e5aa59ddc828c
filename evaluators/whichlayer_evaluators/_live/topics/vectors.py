"""A question as weighted words."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from whichlayer_collector import Turn
from whichlayer_evaluators._scoring.text import Kind, content, fold, rarity, tokens, word_set

Vector = dict[str, float]

_MOST_CHARACTERS = 1000
_MOST_WORDS = 40
_EARLIER_TURNS = 3
_EARLIER_WEIGHT = 0.5
_COURTESIES = word_set(
    """hi hello hey dear thanks thank thx regards cheers sorry ok okay kindly tell know want need
    like wondering question help mean get"""
)


@lru_cache(maxsize=20_000)
def _words(start: str) -> tuple[tuple[str, str], ...]:
    found: dict[str, str] = {}
    for token in content(tokens(start)):
        # Numbers and codes tell one order from another, not one topic from another.
        if token.kind in (Kind.WORD, Kind.CHARACTER) and fold(token.text) not in _COURTESIES:
            found.setdefault(token.key, token.text.lower())
    return tuple(found.items())[:_MOST_WORDS]


def words_in(text: str) -> tuple[tuple[str, str], ...]:
    """The first content words, each as its stem and as written."""
    return _words(text[:_MOST_CHARACTERS])


def vector_of(question: str, history: Sequence[Turn] = ()) -> Vector:
    """Rare words weigh more. The user's last turns count a little: a follow-up names no topic."""
    earlier = [turn.content for turn in history if turn.role == "user"][-_EARLIER_TURNS:]
    vector = {key: _EARLIER_WEIGHT * _weight(w) for text in earlier for key, w in words_in(text)}
    return unit(vector | {key: _weight(word) for key, word in words_in(question)})


def _weight(word: str) -> float:
    # Without a ceiling, a name or a slip of the finger would outweigh the subject.
    return min(max(rarity(word), 0.05), 0.6)


def unit(vector: Mapping[str, float]) -> Vector:
    length = math.hypot(*vector.values())
    return {key: weight / length for key, weight in vector.items()} if length else {}


def summed(vectors: Iterable[Vector]) -> Vector:
    total: Vector = {}
    for vector in vectors:
        for key, weight in vector.items():
            total[key] = total.get(key, 0) + weight
    return total


class WordIndex:
    """Vectors by their words, so that a comparison touches only those that share one."""

    def __init__(self, vectors: Iterable[Vector] = ()) -> None:
        self.size = 0
        self._holders: dict[str, list[tuple[int, float]]] = {}
        for vector in vectors:
            self.add(vector)

    def add(self, vector: Vector) -> int:
        for key, weight in vector.items():
            self._holders.setdefault(key, []).append((self.size, weight))
        self.size += 1
        return self.size - 1

    def likeness(self, vector: Vector) -> dict[int, float]:
        """The dot product with each vector that shares a word, by its place."""
        products: dict[int, float] = {}
        for key, weight in vector.items():
            for place, other in self._holders.get(key, ()):
                products[place] = products.get(place, 0) + weight * other
        return products

    def nearest(self, vector: Vector, least: float) -> int | None:
        products = self.likeness(vector)
        best = max(products, key=lambda place: (products[place], -place), default=None)
        return best if best is not None and products[best] >= least else None
