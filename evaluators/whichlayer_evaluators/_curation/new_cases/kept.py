"""The golden cases in the store. Each is a label on the trace or trial that it was made from.

The label's `document_id` tells apart the cases of one conversation, and sorts them by age.
"""

import hashlib
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, cast

from whichlayer_evaluators._cases import question_key
from whichlayer_evaluators._curation.labelling import LabelTarget
from whichlayer_evaluators._model import Case, InputError

if TYPE_CHECKING:
    from whichlayer_collector._store import Label, Store

KIND = "golden case"
_REMOVED = "removed"


@dataclass(frozen=True)
class KeptCase:
    label: "Label"
    """Its newest version."""
    id: str

    @property
    def fields(self) -> dict[str, Any]:
        """As stored, so that a list of thousands need not parse each case."""
        return cast(dict[str, Any], self.label.value)

    @cached_property
    def case(self) -> Case:
        return Case.model_validate(self.fields | {"id": self.id})

    @property
    def target(self) -> LabelTarget:
        return _target_of(self.label)

    @cached_property
    def key(self) -> str:
        """The same for all its versions, and safe in a URL."""
        named = ascii((*self.target, self.label.document_id))
        return hashlib.sha256(named.encode()).hexdigest()[:16]

    @property
    def version(self) -> str:
        return f"{self.key}-{_stamp(self.label.created_at)}"

    @property
    def reviewed(self) -> bool:
        return self.fields.get("reviewed") is not False

    @property
    def removed(self) -> bool:
        return self.label.note == _REMOVED


def kept_cases(store: "Store") -> list[KeptCase]:
    """Oldest first, with those that were removed."""
    return cases_in(store.labels.list(kind=KIND))


def cases_in(labels: Iterable["Label"]) -> list[KeptCase]:
    """The labels come oldest first. Two cases that share an id are told apart."""
    newest = {(_target_of(label), label.document_id): label for label in labels}
    by_age = sorted(newest.values(), key=lambda label: label.document_id or "")
    cases = [KeptCase(label, "") for label in by_age if label.value is not None]
    own = {kept.fields["id"] for kept in cases}
    taken: set[str] = set()
    for place, kept in enumerate(cases):
        name = kept.fields["id"]
        if not kept.removed:
            name = free_id(name, own | taken) if name in taken else name
            taken.add(name)
        cases[place] = replace(kept, id=name)
    return cases


def free_id(wanted: str, taken: Container[str]) -> str:
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def request_key(fields: dict[str, Any]) -> str:
    """The same for two cases that ask the same, whatever their case, spacing and final marks."""
    earlier = [question_key(turn["content"]) for turn in fields.get("history", ())]
    asked = [question_key(each["question"]) for each in (fields, *fields.get("follow_ups", ()))]
    return ascii((earlier, asked, fields.get("inputs"), fields.get("simulated_user")))


def fields_of(case: Case) -> dict[str, Any]:
    return case.model_dump(mode="json", exclude_defaults=True)


class Versions:
    """Makes one person's new versions, each later than all before it, whatever the clocks say."""

    def __init__(self, labels: Sequence["Label"], reviewer: str) -> None:
        self._reviewer = reviewer
        first = max([datetime.now(UTC), *(label.created_at for label in labels[-1:])])
        self._times: Iterator[datetime] = (first + timedelta(microseconds=n) for n in count(1))

    def first(self, target: LabelTarget, case: Case) -> "Label":
        from whichlayer_collector._store import Label

        now = next(self._times)
        return Label(
            **target._asdict(),
            document_id=_stamp(now),
            reviewer=self._reviewer,
            kind=KIND,
            value=fields_of(case),
            created_at=now,
        )

    def next(self, kept: KeptCase, case: Case | None = None, *, removed: bool = False) -> "Label":
        return replace(
            kept.label,
            reviewer=self._reviewer,
            value=kept.label.value if case is None else fields_of(case),
            note=_REMOVED if removed else "",
            created_at=next(self._times),
        )


def set_removed(store: "Store", version: str, reviewer: str, *, removed: bool) -> str:
    """Remove a case or bring it back, as its page showed it. Returns its key."""
    key = version.partition("-")[0]

    def decide(labels: Sequence["Label"]) -> list["Label"]:
        kept = next((each for each in cases_in(labels) if each.key == key), None)
        if kept is None:
            raise InputError("there is no such golden case.")
        if kept.removed == removed:
            return []
        if removed and kept.version != version:
            raise InputError(
                f"{kept.label.reviewer} has changed this case since your page was opened, so it"
                " was not removed. Go back, and reload the page."
            )
        return [Versions(labels, reviewer).next(kept, removed=removed)]

    store.labels.update(KIND, decide)
    return key


def next_unreviewed(cases: Sequence[KeptCase], reviewer: str, after: str = "") -> KeptCase | None:
    """Each person starts at a place of their own, so that two seldom get the same case."""
    keys = [kept.key for kept in cases]
    if after in keys:
        start = keys.index(after) + 1
    else:
        start = int.from_bytes(hashlib.sha256(reviewer.encode()).digest()[:4]) % max(len(keys), 1)
    waiting = (c for c in (*cases[start:], *cases[:start]) if not (c.reviewed or c.removed))
    return next(waiting, None)


def _target_of(label: "Label") -> LabelTarget:
    return LabelTarget(label.trace_id, label.run_id, label.case_id, label.trial)


def _stamp(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y%m%d%H%M%S%f}"
