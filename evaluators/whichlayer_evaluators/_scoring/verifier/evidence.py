"""The texts that a claim is held to, and the passages of them that bear on it."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from whichlayer_evaluators._scoring.text import Kind, Token
from whichlayer_evaluators._scoring.verifier.figures import is_stated
from whichlayer_evaluators._scoring.verifier.labels import ValueLabel, worded
from whichlayer_evaluators._scoring.verifier.passages import Passage, Text

USER = "user"
SYSTEM_PROMPT = "system prompt"
OWN_REPLY = "assistant"
"""The sources of evidence that no step returned."""

_ENDING_IN = re.compile(r"(?:\bend(?:s|ing)(?: in| with)? \W*|[*•x]{3} ?)$")
_MOST_MATCHES = 8
_MOST_CANDIDATES = 200
"""Of the passages with a common word, no more are read, so that cost grows evenly with size."""


class Match(NamedTuple):
    share: float
    """Of the claim's weight."""
    document: int
    """Its index in the evidence."""
    passage: Passage


class Evidence:
    def __init__(self, texts: Sequence[Text], sources: Sequence[str | None] = ()) -> None:
        self.texts = texts
        self._sources = sources
        self._size = sum([len(text.passages) for text in texts])
        self._holders: dict[str, list[tuple[int, Passage]]] = {}
        self._near: dict[Passage, list[Passage]] = {}
        self._stating: dict[tuple[Token, str], list[Passage]] = {}

    @cached_property
    def rows(self) -> list[Passage]:
        return [row for text in self.texts for row in text.rows]

    @cached_property
    def flags(self) -> dict[ValueLabel, dict[Passage, bool | None]]:
        """For each field that holds yes, no or nothing, what each row has in it."""
        found: dict[ValueLabel, dict[Passage, bool | None]] = {}
        for row in self.rows:
            for name, holds in row.record.flags if row.record else ():
                if row.record and (label := worded(name, row.record.fields)):
                    found.setdefault(label, {})[row] = holds
        return found

    @cached_property
    def said(self) -> list[Text]:
        """What the user and the agent said before, the latest first."""
        texts = zip(self.texts, self._sources, strict=False)
        return [text for text, source in texts if source in (USER, OWN_REPLY)][::-1]

    def source_of(self, match: Match) -> str | None:
        return self._sources[match.document] if self._sources else None

    def has(self, key: str) -> bool:
        return key in self._keys

    @cached_property
    def _keys(self) -> frozenset[str]:
        return frozenset().union(*[text.keys for text in self.texts])

    def holding(self, key: str) -> list[tuple[int, Passage]]:
        """The passages with the word or value, each with the index of its document."""
        if key not in self._holders:
            self._holders[key] = [
                (index, passage)
                for index, text in enumerate(self.texts)
                if key in text.keys
                for passage in text.holding(key)
            ]
        return self._holders[key]

    def nearest(self, weights: Mapping[str, float]) -> list[Match]:
        """The passages that have most of the claim, the shorter first among equals."""
        total, found = sum(weights.values()), []
        for at, (passage, index) in enumerate(self._candidates(weights).items()):
            has, keys = 0.0, passage.keys
            for key in weights:
                if key in keys:
                    has += weights[key]
            found.append((-has, len(passage.term_keys), index, at, passage))
        return [Match(-has / total, i, p) for has, _, i, _, p in sorted(found)[:_MOST_MATCHES]]

    def _candidates(self, weights: Mapping[str, float]) -> dict[Passage, int]:
        """The passages with a word of the claim. Of very many, those with its rarest words."""
        if self._size <= _MOST_CANDIDATES:
            wanted = set(weights)
            return {
                passage: index
                for index, text in enumerate(self.texts)
                for passage in text.passages
                if not wanted.isdisjoint(passage.keys)
            }
        found: dict[Passage, int] = {}
        for holders in sorted(map(self.holding, weights), key=len):
            found |= {p: index for index, p in holders[: max(0, _MOST_CANDIDATES - len(found))]}
        return found

    def stating(self, value: Token, claim: Passage) -> list[Passage]:
        """The passages that have the claim's value, in any spelling or unit."""
        key = value, claim.text
        if key not in self._stating:
            same = [passage for _, passage in self.holding(value.key)[:_MOST_CANDIDATES]]
            found = [passage for passage in same if is_stated(value, claim, passage)]
            if not found or (value.kind is Kind.DATE and len(found) < _MOST_MATCHES):
                found = [p for p in self._might_state(value, claim) if is_stated(value, claim, p)]
            self._stating[key] = found or self._in_pieces(value, claim)
        return self._stating[key]

    def _might_state(self, value: Token, claim: Passage) -> list[Passage]:
        """Where the value may stand in another spelling: among few figures, anywhere."""
        if value.kind is Kind.DATE:
            dated = (p for day in value.days for p in self._dated.get((day.month, day.day), ()))
            return list(islice(dated, _MOST_CANDIDATES))
        some = self._with_values if value.kind is not Kind.IDENTIFIER else self._first_passages
        headings = [text.heading for text in self.texts if value.key in text.heading.keys]
        if self._is_large and claim not in self._near:
            self._near[claim] = [m.passage for m in self.nearest(dict.fromkeys(claim.term_keys, 1))]
        return [*some, *headings, *self._near.get(claim, ())]

    def _in_pieces(self, value: Token, claim: Passage) -> list[Passage]:
        """The last digits of an id, or a day that one passage gives in a year that another does."""
        if value.text.isdigit() and _ENDING_IN.search(claim.text[: value.start][-20:]):
            return [
                p for p in self._with_values if any(v.text.endswith(value.text) for v in p.values)
            ]
        days = {day._replace(year=0) for day in value.days if day.day and self.has(str(day.year))}
        dated = self._might_state(value, claim) if days else ()
        return [p for p in dated if any(days.intersection(given.days) for given in p.values)]

    @cached_property
    def _is_large(self) -> bool:
        return len(self._first_passages) < sum(len(text.passages) + 1 for text in self.texts) or (
            len(self._with_values) < sum(len(text.with_values) for text in self.texts)
        )

    @cached_property
    def _with_values(self) -> list[Passage]:
        found, room = [], 2 * _MOST_CANDIDATES
        for passage in (passage for text in self.texts for passage in text.with_values):
            if (room := room - len(passage.values)) < 0:
                break
            found.append(passage)
        return found

    @cached_property
    def _first_passages(self) -> list[Passage]:
        every = (passage for text in self.texts for passage in (text.heading, *text.passages))
        return list(islice(every, 5 * _MOST_CANDIDATES))

    @cached_property
    def _dated(self) -> dict[tuple[int, int], list[Passage]]:
        """By month and day, and by the month alone with 0 for the day."""
        found: dict[tuple[int, int], list[Passage]] = {}
        for passage in (passage for text in self.texts for passage in text.with_values):
            days = [day for value in passage.values for day in value.days]
            for key in {(day.month, part) for day in days for part in (day.day, 0)}:
                found.setdefault(key, []).append(passage)
        return found
