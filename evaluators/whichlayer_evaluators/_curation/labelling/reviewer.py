"""One person at a queue, who learns what others said of an item only after labelling it."""

import unicodedata
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from whichlayer_evaluators._cases import Cell
from whichlayer_evaluators._cases.tables import CellError
from whichlayer_evaluators._curation.calibration import (
    CheckCalibration,
    PersonsLabel,
    blind_kind,
    calibrate_check,
)
from whichlayer_evaluators._curation.labelling.queues import Queue
from whichlayer_evaluators._model import InputError, listed
from whichlayer_evaluators._runs import Item, graded
from whichlayer_evaluators._scoring.grades import scale_of

if TYPE_CHECKING:
    from whichlayer_collector._store import Label

_LONGEST_NAME = 80
_LONGEST_NOTE = 10_000


class ShownLabel(NamedTuple):
    who: str
    grade: str | None
    """None from a person who could not tell."""
    why: str


@dataclass(frozen=True, slots=True)
class Revealed:
    own: ShownLabel
    machines: tuple[ShownLabel, ...]
    people: tuple[ShownLabel, ...]


@dataclass(frozen=True, slots=True)
class QueueAgreement:
    found: CheckCalibration | None
    """None before the first grade."""
    withheld: int
    """Items that only others have labelled. Even a total could give their verdicts away."""
    changed: int
    """Labels that were changed or withdrawn after their giver had seen the verdicts."""


def reviewer_name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not 0 < len(name) <= _LONGEST_NAME or any(unicodedata.category(c) == "Cc" for c in name):
        raise InputError(f"give your name, in 1 to {_LONGEST_NAME} characters.")
    return name


class Reviewer:
    def __init__(self, queue: Queue, name: str) -> None:
        self.queue, self.name = queue, name
        self._scale = scale_of(queue.check, queue.settings)
        self._given = self._newest(queue.check)

    @property
    def grades(self) -> tuple[str, ...]:
        """The worst first."""
        return self._scale.grades

    def has_labelled(self, item: Item) -> bool:
        return self.name in self._given.get(item, ())

    @property
    def done(self) -> int:
        return sum(map(self.has_labelled, self.queue.items.values()))

    def next_key(self, after: str | None = None) -> str | None:
        """The next item to label, going round to those that were skipped."""
        keys = list(self.queue.items)
        place = 0 if after is None else keys.index(after) + 1
        ahead = (key for key in keys[place:] + keys[:place] if key != after)
        return next((key for key in ahead if not self.has_labelled(self.queue.items[key])), None)

    def label(self, item: Item, grade: str | None, note: str) -> None:
        """None says that the person cannot tell, which counts in no figure."""
        from whichlayer_collector._store import Label

        if grade is not None and grade not in self.grades:
            raise InputError(f"choose one of {listed(self.grades)}.")
        if len(note) > _LONGEST_NOTE:
            raise InputError(f"a note holds up to {_LONGEST_NOTE:,} characters.")
        kinds = [self.queue.check]
        if self.name not in self._newest(blind_kind(self.queue.check)).get(item, ()):
            kinds.append(blind_kind(self.queue.check))
        target = self.queue.shown(item).target._asdict()
        about = {**target, "document_id": item.document, "reviewer": self.name}
        note = note.replace("\r\n", "\n").strip()
        self.queue.store.labels.put(Label(**about, kind=k, value=grade, note=note) for k in kinds)
        self._given = self._newest(self.queue.check)

    def is_disputed(self, item: Item) -> bool:
        """Whether people have given it different grades."""
        return len({self._grade(label) for label in self._given[item].values()} - {None}) > 1

    def revealed(self, item: Item) -> Revealed | None:
        """None until this person has labelled the item."""
        if not self.has_labelled(item):
            return None
        queue = self.queue
        verdicts = graded(queue.scored(item), queue.check, queue.settings)
        machines = (
            ShownLabel(v.grader.name, self.grades[v.grade], v.reason)
            for v in verdicts
            if v.item == item
        )
        people = {name: self._said(label) for name, label in sorted(self._given[item].items())}
        return Revealed(people.pop(self.name), tuple(machines), tuple(people.values()))

    def agreement(self) -> QueueAgreement:
        """Over the items that this person has labelled."""
        queue, blind = self.queue, self._newest(blind_kind(self.queue.check))
        seen = [item for item in self._given if self.has_labelled(item)]
        marks, changed = [], 0
        for item in seen:
            for name, label in self._given[item].items():
                if (grade := self._grade(label)) is not None:
                    marks.append(PersonsLabel(queue.check, item, name, grade, label.note))
                changed += grade != self._grade(blind.get(item, {}).get(name, label))
        trials = map(queue.scored, dict.fromkeys(Item(*mark.item[:2]) for mark in marks))
        found = calibrate_check(queue.check, marks, trials, queue.settings) if marks else None
        return QueueAgreement(found, len(self._given) - len(seen), changed)

    def _newest(self, kind: str) -> dict[Item, dict[str, "Label"]]:
        wanted = set(self.queue.items.values())
        found: defaultdict[Item, dict[str, Label]] = defaultdict(dict)
        for item, label in self.queue.labels(kind):
            if item in wanted:
                found[item][label.reviewer] = label
        return dict(found)

    def _grade(self, label: "Label") -> int | None:
        if label.value is not None:
            with suppress(CellError):
                return self._scale.read(Cell(label.value, lambda doubt: None))
        return None

    def _said(self, label: "Label") -> ShownLabel:
        grade = self._grade(label)
        return ShownLabel(label.reviewer, None if grade is None else self.grades[grade], label.note)
