"""Saving a case, so that nobody's work replaces another's unseen."""

from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

from whichlayer_evaluators._curation.labelling import LabelTarget
from whichlayer_evaluators._curation.new_cases.files import as_read_back
from whichlayer_evaluators._curation.new_cases.kept import (
    KIND,
    KeptCase,
    Versions,
    cases_in,
    fields_of,
    free_id,
    request_key,
)
from whichlayer_evaluators._model import Case

if TYPE_CHECKING:
    from whichlayer_collector._store import Label, Store


class Choice(StrEnum):
    """Which to keep, of one's own case and its rivals."""

    MINE = "mine"
    THEIRS = "theirs"
    BOTH = "both"


class CaseConflict(Exception):
    """Nothing was saved. The person must see these cases, and choose."""

    def __init__(self, rivals: Sequence[KeptCase]) -> None:
        self.rivals = rivals


def rivals_of(
    cases: Sequence[KeptCase], target: LabelTarget, case: Case, opened: str
) -> list[KeptCase]:
    """The reviewed cases of the same conversation or question that its editor has not seen.

    `opened` is the version that was edited, or empty for a new case.
    """
    key, request = opened.partition("-")[0], request_key(fields_of(case))
    standing = [kept for kept in cases if kept.reviewed and not kept.removed]
    own = next((kept for kept in standing if kept.key == key), None)
    # Two cases that somebody chose to keep are no rivals while they ask what they did.
    is_settled = own is not None and request_key(own.fields) == request
    return [
        kept
        for kept in standing
        if kept.version != opened
        and (
            kept is own
            or (own is None and kept.target == target)
            or (not is_settled and request_key(kept.fields) == request)
        )
    ]


def save_case(
    store: "Store",
    target: LabelTarget,
    case: Case,
    reviewer: str,
    *,
    opened: str = "",
    choice: Choice | None = None,
    seen: Collection[str] = (),
) -> None:
    """A `choice` holds only for the rivals whose versions are in `seen`.

    A case that gives way to another is marked as removed, and can be brought back.
    """
    case = as_read_back(case)
    key, request = opened.partition("-")[0], request_key(fields_of(case))

    def decide(labels: Sequence["Label"]) -> list["Label"]:
        cases, versions = cases_in(labels), Versions(labels, reviewer)
        rivals = rivals_of(cases, target, case, opened)
        is_saved = any(r.case.model_copy(update={"id": case.id}) == case for r in rivals)
        chosen = Choice.THEIRS if is_saved else choice
        if rivals and not is_saved and not (choice and all(r.version in seen for r in rivals)):
            raise CaseConflict(rivals)
        own = next((kept for kept in cases if kept.key == key and kept not in rivals), None)
        gone = [
            kept
            for kept in cases
            if not (kept.reviewed or kept.removed or kept is own)
            and (kept.target == target or request_key(kept.fields) == request)
        ]
        if rivals and chosen is Choice.THEIRS:
            return [versions.next(kept, removed=True) for kept in filter(None, [*gone, own])]
        gone += rivals if chosen is Choice.MINE else ()
        taken = {k.id for k in cases if not (k.removed or k is own or k in gone)}
        named = case.model_copy(update={"id": free_id(case.id, taken)})
        new = versions.next(own, named) if own else versions.first(target, named)
        return [*(versions.next(kept, removed=True) for kept in gone), new]

    store.labels.update(KIND, decide)
