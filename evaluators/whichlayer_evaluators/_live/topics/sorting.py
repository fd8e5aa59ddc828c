"""Sorting a question into a named topic."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Self

from whichlayer_collector import Turn
from whichlayer_evaluators._cases import GoldenSet, question_key
from whichlayer_evaluators._live.topics.judged import ask_for_topic
from whichlayer_evaluators._live.topics.vectors import Vector, WordIndex, summed, unit, vector_of
from whichlayer_evaluators._model import Case, scenario_key
from whichlayer_evaluators._scoring.judges.client import JudgeClient, JudgeError
from whichlayer_evaluators._settings import Settings

NO_TOPIC = ""
"""A judge's word that no topic fits, which the examples must not overrule later."""

_MOST_EXAMPLES = 300
_LEAST_LIKENESS = 0.11
_LEAST_LONE_WORD = 0.55

Example = tuple[str, Sequence[Turn]]


class Topics:
    """The topics of the settings, or else the golden set's scenarios."""

    def __init__(self, examples: Mapping[str, Sequence[Example]]) -> None:
        self.names = tuple(examples)
        self._examples = {name: _spread(each) for name, each in examples.items()}

    @classmethod
    def of(cls, settings: Settings, golden: GoldenSet | None) -> Self:
        """The cases of a scenario are further examples of the topic with its name."""
        examples: dict[str, list[Example]] = {
            name: [(question, ()) for question in questions]
            for name, questions in settings.topics.items()
        }
        names = {scenario_key(name): name for name in examples}
        for case in golden.cases if golden else ():
            if case.scenario and (not settings.topics or scenario_key(case.scenario) in names):
                name = names.setdefault(scenario_key(case.scenario), case.scenario)
                examples.setdefault(name, []).append((case.question, case.history))
        return cls(examples)

    def sort(
        self, question: str | None, history: Sequence[Turn] = (), judge: JudgeClient | None = None
    ) -> str | None:
        """The topic's name, or None. With a judge it takes one call, and may give NO_TOPIC.

        Where the judge's reply is of no use, the examples decide.
        """
        if not (self.names and question and question.strip()):
            return None
        if judge is not None:
            shown = {name: [text for text, _ in each] for name, each in self._examples.items()}
            try:
                return ask_for_topic(judge, shown, question, history) or NO_TOPIC
            except JudgeError:
                pass
        if not history and (known := self._known.get(question_key(question))):
            return known
        return self._by_words.topic(vector_of(question, history), follow_up=bool(history))

    def named(self, scenario: str | None) -> str | None:
        wanted = scenario_key(scenario or "")
        return next((name for name in self.names if scenario_key(name) == wanted), None)

    def of_case(self, case: Case) -> str | None:
        return self.named(case.scenario) or self.sort(case.question, case.history)

    @cached_property
    def _known(self) -> dict[str, str]:
        return {
            question_key(question): name
            for name, examples in self._examples.items()
            for question, history in examples
            if not history
        }

    @cached_property
    def _by_words(self) -> "_Likeness":
        return _Likeness(
            {
                name: [vector_of(name.replace("_", " ")), *(vector_of(*each) for each in examples)]
                for name, examples in self._examples.items()
            }
        )


class _Likeness:
    """The mean of two cosines: to a topic's nearest example, and to all of them together."""

    def __init__(self, examples: Mapping[str, Sequence[Vector]]) -> None:
        self._names = list(examples)
        self._owners = [place for place, each in enumerate(examples.values()) for _ in each]
        self._words = [set(summed(each)) for each in examples.values()]
        self._spread = Counter(key for words in self._words for key in words)
        weighed = [[self._weighed(vector) for vector in each] for each in examples.values()]
        self._examples = WordIndex(vector for each in weighed for vector in each)
        self._centres = WordIndex(unit(summed(each)) for each in weighed)

    def topic(self, vector: Vector, *, follow_up: bool) -> str | None:
        vector = self._weighed(vector)
        nearest: dict[int, float] = {}
        for example, likeness in self._examples.likeness(vector).items():
            owner = self._owners[example]
            nearest[owner] = max(nearest.get(owner, 0), likeness)
        centres = self._centres.likeness(vector)
        places = (at for at in sorted(nearest) if follow_up or self._shares_enough(vector, at))
        scores = {place: (nearest[place] + centres[place]) / 2 for place in places}
        best = max(scores, key=scores.__getitem__, default=None)
        return None if best is None or scores[best] < _LEAST_LIKENESS else self._names[best]

    def _shares_enough(self, vector: Vector, place: int) -> bool:
        """One word is a match only if it is a main one: "Apple Pay" is not about paying out."""
        shared = [weight for key, weight in vector.items() if key in self._words[place]]
        return len(shared) > 1 or shared[0] >= _LEAST_LONE_WORD

    def _weighed(self, vector: Vector) -> Vector:
        """A word that several topics use says less about which is meant."""
        return unit({key: w / (self._spread[key] or 1) ** 0.5 for key, w in vector.items()})


def _spread(examples: Iterable[Example]) -> list[Example]:
    """At most a few hundred, from all over the list, which bounds the time a question takes."""
    every = list(examples)
    count = min(len(every), _MOST_EXAMPLES)
    return [every[index * len(every) // count] for index in range(count)]
