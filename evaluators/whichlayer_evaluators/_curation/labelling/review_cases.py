"""The golden cases made in review. Each is a label on what it was made from."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from whichlayer_evaluators._cases import question_key, read_cases, write_cases
from whichlayer_evaluators._curation.labelling.queues import Address
from whichlayer_evaluators._model import Case, InputError, listed, shortened

if TYPE_CHECKING:
    from whichlayer_collector._store import Label, Store

FORMATS = ("csv", "xlsx", "tsv", "json", "jsonl", "yaml")
_KIND = "golden case"


@dataclass(frozen=True, slots=True)
class KeptCase:
    case: Case
    labels: tuple["Label", ...]
    """One for each trace or trial that it was made from. The last holds this version."""

    @property
    def key(self) -> str:
        """Changes when the case does, so that a stale page removes nothing."""
        return f"{self.labels[-1].created_at:%Y%m%d%H%M%S%f}"


def keep_case(store: "Store", address: Address, case: Case, reviewer: str) -> None:
    """Keeps the case as a golden set would give it back, or refuses it."""
    from whichlayer_collector._store import Label

    (read,) = _written([case], "json")[1]
    value = read.model_dump(mode="json", exclude_defaults=True)
    store.labels.put([Label(**address._asdict(), reviewer=reviewer, kind=_KIND, value=value)])


def kept_case(store: "Store", address: Address) -> Case | None:
    labels = store.labels.list(kind=_KIND, trace_id=address.trace_id, run_id=address.run_id)
    label = _newest(labels).get(address)
    return None if label is None else Case.model_validate(label.value)


def kept_cases(store: "Store") -> list[KeptCase]:
    """Oldest first. A case made twice counts as its newest; two that share an id are told apart."""
    found: dict[tuple[str, str], KeptCase] = {}
    for label in _newest(store.labels.list(kind=_KIND)).values():
        case = Case.model_validate(label.value)
        earlier = found.get(key := (case.id, question_key(case.question)))
        found[key] = KeptCase(case, (*(earlier.labels if earlier else ()), label))
    own, taken = {name for name, _ in found}, set()
    cases = []
    for kept in found.values():
        name, number = kept.case.id, 1
        while name in taken or (number > 1 and name in own):
            number += 1
            name = f"{kept.case.id}-{number}"
        taken.add(name)
        cases.append(replace(kept, case=kept.case.model_copy(update={"id": name})))
    return cases


def drop_case(store: "Store", key: str, reviewer: str) -> None:
    labels = (label for kept in kept_cases(store) if kept.key == key for label in kept.labels)
    now = datetime.now(UTC)
    store.labels.put(
        replace(each, reviewer=reviewer, value=None, created_at=now) for each in labels
    )


def cases_file(cases: Sequence[Case], format: str) -> bytes:
    """Refuses a format that would not read back as the same cases."""
    if format not in FORMATS:
        raise InputError(
            f"there is no format '{shortened(format)}'. Choose {listed(FORMATS, most=9)}."
        )
    if not cases:
        raise InputError("no golden case has been made in review yet.")
    data, read = _written(cases, format)
    back = {case.id: case for case in read}
    if lost := [case.id for case in cases if back.get(case.id) != case]:
        raise InputError(f"{format} cannot hold all the text of case {listed(lost)}. Choose json.")
    return data


def _written(cases: Sequence[Case], format: str) -> tuple[bytes, tuple[Case, ...]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"cases.{format}")
        try:
            write_cases(cases, path)
            return path.read_bytes(), read_cases(path).cases
        except InputError as error:
            raise InputError(str(error).replace(str(path), path.name)) from None


def _newest(labels: Iterable["Label"]) -> dict[Address, "Label"]:
    found: dict[Address, Label] = {}
    for label in labels:
        address = Address(label.trace_id, label.run_id, label.case_id, label.trial)
        found.pop(address, None)
        if label.value is not None:
            found[address] = label
    return found
