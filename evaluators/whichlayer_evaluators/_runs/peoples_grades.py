"""The grades that people have given: on the review page, in sheets, and in the file."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from whichlayer_evaluators._cases import Cell
from whichlayer_evaluators._cases.tables import CellError
from whichlayer_evaluators._model import Case, InputError
from whichlayer_evaluators._runs.run import Run, find_run
from whichlayer_evaluators._runs.story import story_of
from whichlayer_evaluators._scoring.grades import (
    CORRECTNESS,
    Grade,
    Grades,
    fingerprint_of,
    grades_in_file,
)
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Label, Store

FROM_A_SHEET = "correctness (sheet)"
"""A kind of label that only settles answers: `calibrate` reads a sheet's labels from the sheet."""


def given_grades(store: "Store", settings: Settings, cases: Iterable[Case]) -> Grades:
    """Where both grade an answer the file decides, so that every checkout of it agrees."""
    return {**grades_in_store(store, cases), **grades_in_file(settings)}


def grades_in_store(store: "Store", cases: Iterable[Case]) -> Grades:
    """Each person's newest label of an answer to one of these cases, from whichever run."""

    @cache
    def run_of(run_id: str) -> Run:
        return find_run(store, run_id)

    @cache
    def fingerprint(run_id: str, case: str, trial: int) -> str | None:
        try:
            story = story_of(run_of(run_id), case, trial)
        except InputError:
            return None
        return None if story.trace is None else fingerprint_of(story.trace, story.case)

    ids = {case.id for case in cases}
    labels = [*store.labels.list(kind="correctness"), *store.labels.list(kind=FROM_A_SHEET)]
    newest: defaultdict[str, dict[str, Grade | None]] = defaultdict(dict)
    for label in sorted(labels, key=lambda label: label.created_at):
        if label.run_id is None or label.case_id is None or label.case_id not in ids:
            continue
        if about := fingerprint(label.run_id, label.case_id, label.trial or 0):
            newest[about][label.reviewer.casefold()] = _grade(label)
    standing = {about: tuple(filter(None, each.values())) for about, each in newest.items()}
    return {about: grades for about, grades in standing.items() if grades}


def _grade(label: "Label") -> Grade | None:
    """None where the person could not tell, which withdraws an earlier grade."""
    place = None
    if label.value is not None:
        with suppress(CellError):
            place = CORRECTNESS.read(Cell(label.value, lambda doubt: None))
    return None if place is None else Grade(place, label.reviewer, label.note)
