"""Which answers of a run wait for a person, and writing them to the file of grades."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from whichlayer._export import home, make_home, write_private
from whichlayer_evaluators._curation.calibration import sheet_row
from whichlayer_evaluators._model import InputError, Status, Trial
from whichlayer_evaluators._runs import Item, Run, cases_of, grades_in_store, story_of
from whichlayer_evaluators._scoring.checks import Correctness
from whichlayer_evaluators._scoring.conversations import as_graded
from whichlayer_evaluators._scoring.grades import (
    Grade,
    fingerprint_of,
    grade_rows,
    grades_path,
    is_gradable,
    save_grade_rows,
)
from whichlayer_evaluators._scoring.verifier import handed_off
from whichlayer_evaluators._settings import Settings

_SHOWN = ("case", "history", "question", "expected", "conversation", "answer")


@dataclass(frozen=True, slots=True, kw_only=True)
class Written:
    """Each count is of the run's different answers."""

    path: Path
    earlier: Path | None
    """A copy of the file as it was, with its comments and other sheets."""
    added: int
    """Those that were not in the file, and have no grade."""
    waiting: int
    """All that are in the file with no grade."""
    copied: int
    """Those whose grades came from the store."""
    unapplied: int
    """Those that have a grade which the run was scored without."""
    outranked: tuple[str, ...]
    """The cases of those that the store grades otherwise than the file."""


def unsettled_answers(run: Run) -> dict[str, Item]:
    """By fingerprint, the first trial of each answer that only a person's grade would settle."""
    return _answers(run, filter(_is_unsettled, run.trials()), only_unsettled=True)


def write_grades(run: Run, settings: Settings, cases: Sequence[str] = ()) -> Written:
    """Add the run's unsettled answers to the file, or else every answer to these cases.

    The grades that the store has of the run's answers are copied in. No grade in the file changes.
    """
    path = grades_path(settings)
    rows = grade_rows(path)
    wanted = _of_cases(run, cases) if cases else unsettled_answers(run)
    stored = grades_in_store(run._store, cases_of(run))
    filed: dict[str | None, set[int]] = {}
    for row in rows:
        if row.grade:
            filed.setdefault(row.fingerprint, set()).add(row.grade.place)
    answers = _answers(run, run.trials()) if stored or filed else wanted
    copied = [about for about in answers if about in stored and about not in filed]
    known = {row.fingerprint for row in rows} | stored.keys()
    added = [about for about in wanted if about not in known]
    replaced = set(copied)
    cells = [r.cells for r in rows if r.fingerprint not in replaced or r.cells.get("note")]
    cells += [_row(run, answers[about], about, each) for about in copied for each in stored[about]]
    cells += [_row(run, wanted[about], about, None) for about in added]
    earlier = _set_aside(path) if (added or copied) and path.exists() else None
    if added or copied or (settings.grades and not path.exists()):
        save_grade_rows(cells, path)
    graded = filed.keys() | stored.keys()
    by_people = {Item(t.case, t.trial) for t in run.trials() if t.graded_by_people}
    return Written(
        path=path,
        earlier=earlier,
        added=len(added),
        waiting=sum(about not in graded for about in wanted),
        copied=len(copied),
        unapplied=sum(about in graded and item not in by_people for about, item in answers.items()),
        outranked=tuple(
            dict.fromkeys(
                item.case
                for about, item in answers.items()
                if about in filed and {g.place for g in stored.get(about, ())} - filed[about]
            )
        ),
    )


def _set_aside(path: Path) -> Path:
    try:
        data = path.read_bytes()
        make_home(home())
        copy = home() / f"{path.stem}-{sha256(data).hexdigest()[:8]}{path.suffix}"
        write_private(copy, data)
    except OSError as error:
        raise InputError(f"{path}: no copy of it could be kept: {error.strerror}.") from None
    return copy


def _is_unsettled(trial: Trial) -> bool:
    status = trial.checks["correctness"].status
    return status is Status.ERROR or (status is Status.SKIP and trial.passed is None)


def _of_cases(run: Run, cases: Sequence[str]) -> dict[str, Item]:
    found: dict[str, Item] = {}
    for case in cases:
        if not (own := _answers(run, run.trials(story_of(run, case).case.id))):
            raise InputError(
                f"no grade can settle case '{case}': it calls for a hand-off, a reply is missing,"
                " or the answer says what it must not."
            )
        found |= own
    return found


def _answers(run: Run, trials: Iterable[Trial], *, only_unsettled: bool = False) -> dict[str, Item]:
    found: dict[str, Item] = {}
    correctness = Correctness()
    for trial in trials:
        story = story_of(run, trial.case, trial.trial)
        if story.trace is None:
            continue
        graded = as_graded(story.trace, story.case)
        # Whether a hand-off is right is for the case to say, in should_escalate.
        is_hand_off = trial.checks["correctness"].status is Status.SKIP and handed_off(graded)
        if is_gradable(graded, story.case, correctness) and not (only_unsettled and is_hand_off):
            found.setdefault(fingerprint_of(story.trace, story.case), Item(trial.case, trial.trial))
    return found


def _row(run: Run, item: Item, fingerprint: str, grade: Grade | None) -> dict[str, object]:
    story, shown = story_of(run, item.case, item.trial), sheet_row(run, item, "correctness", "")
    row = {name: shown[name] for name in _SHOWN if shown[name]}
    if story.case.inputs:
        row["inputs"] = story.case.inputs
    if story.trace and story.trace.fields:
        row["fields"] = json.dumps(story.trace.fields, ensure_ascii=False, default=str)
    if grade:
        row |= {"grade": grade.word, "reviewer": grade.reviewer, "note": grade.note or None}
    return row | {"fingerprint": fingerprint}
