"""Grouping the questions that fit no topic, and naming each group by its words."""

import heapq
import math
import zlib
from collections import Counter
from collections.abc import Collection, Sequence

from whichlayer_evaluators._live.topics.vectors import (
    Vector,
    WordIndex,
    summed,
    unit,
    vector_of,
    words_in,
)

_MOST_STUDIED = 3000
_MOST_GROUPS = 200
_WORDS_A_GROUP = 20
_ROUNDS = 2
_LEAST_LIKENESS = 0.35
_SAME_GROUP = 0.5
_SMALLEST_GROUP = 3
_WORDS_A_NAME = 3


class NewTopics:
    """Groups found in a bounded draw of the questions. Their order does not matter."""

    def __init__(self, questions: Sequence[str], taken: Collection[str] = ()) -> None:
        step = max(1, len(questions) / _MOST_STUDIED)
        mixed = sorted(questions, key=lambda q: (zlib.crc32(q.encode(errors="replace")), q))
        times = Counter(mixed[int(n * step)] for n in range(min(len(mixed), _MOST_STUDIED)))
        # Each wording counts once in a group's shape, or a much repeated one would stand alone.
        studied = list(times)
        counts = list(times.values())
        self._uses = Counter(key for question in studied for key, _ in words_in(question))
        self._studied = len(studied)
        vectors = [self._vector(question) for question in studied]
        groups = _largest(_around_leaders(vectors, self._uses), counts, 2)
        for _ in range(_ROUNDS):
            centres = WordIndex(_distinct([_centre(vectors, group) for group in groups]))
            places = [centres.nearest(vector, _LEAST_LIKENESS) for vector in vectors]
            groups = _largest(places, counts, _SMALLEST_GROUP)
        self._centres = WordIndex(_centre(vectors, group) for group in groups)
        self._names: list[str] = []
        for group in groups:
            name = _name([studied[member] for member in group], _centre(vectors, group))
            self._names.append(f"{name} (new)" if name in taken else name)

    def sort(self, question: str) -> str | None:
        place = self._centres.nearest(self._vector(question), _LEAST_LIKENESS)
        return None if place is None else self._names[place]

    def _vector(self, question: str) -> Vector:
        """A word in most questions, such as the product's name, counts for less."""
        floor = max(5, self._studied / 3)
        return unit(
            {
                key: weight * math.log(1 + (self._studied + 1) / max(self._uses[key], floor))
                for key, weight in vector_of(question).items()
            }
        )


def _around_leaders(vectors: Sequence[Vector], uses: Counter[str]) -> list[int | None]:
    """The most typical questions come first. Each joins a leader, or becomes one."""

    def typical(member: int) -> float:
        return sum(weight**2 * math.log(uses[key]) for key, weight in vectors[member].items())

    leaders = WordIndex()
    places: list[int | None] = [None] * len(vectors)
    for member in sorted(range(len(vectors)), key=typical, reverse=True):
        places[member] = leaders.nearest(vectors[member], _LEAST_LIKENESS)
        if places[member] is None and vectors[member] and leaders.size < 5 * _MOST_GROUPS:
            places[member] = leaders.add(vectors[member])
    return places


def _largest(places: Sequence[int | None], counts: Sequence[int], least: int) -> list[list[int]]:
    groups: dict[int, list[int]] = {}
    for member, place in enumerate(places):
        if place is not None:
            groups.setdefault(place, []).append(member)

    def size(group: list[int]) -> int:
        return sum(counts[member] for member in group)

    return heapq.nlargest(_MOST_GROUPS, (g for g in groups.values() if size(g) >= least), key=size)


def _centre(vectors: Sequence[Vector], group: Sequence[int]) -> Vector:
    total = summed(vectors[member] for member in group)
    return unit(dict(heapq.nlargest(_WORDS_A_GROUP, total.items(), key=lambda item: item[1])))


def _distinct(centres: Sequence[Vector]) -> list[Vector]:
    """Without those that are much like an earlier one, whose group then takes their members."""
    index, kept = WordIndex(), []
    for centre in centres:
        if index.nearest(centre, _SAME_GROUP) is None:
            index.add(centre)
            kept.append(centre)
    return kept


def _name(questions: Sequence[str], centre: Vector) -> str:
    """Its weightiest words, each in its commonest spelling."""
    spellings = Counter(pair for question in questions for pair in words_in(question))
    spelled = dict(pair for pair, _ in reversed(spellings.most_common()))
    least = max(centre.values()) * 0.4
    return ", ".join([spelled[key] for key in centre if centre[key] >= least][:_WORDS_A_NAME])
