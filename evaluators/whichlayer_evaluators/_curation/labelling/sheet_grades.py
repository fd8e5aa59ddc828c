"""Keeping the grades of a sheet that `calibrate` read, so that they settle later runs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from whichlayer_evaluators._cases import Cell, plain_key, text
from whichlayer_evaluators._cases.tables import is_blank, read_table
from whichlayer_evaluators._curation.calibration import PersonsLabel, sheet_row
from whichlayer_evaluators._runs import FROM_A_SHEET, Run, story_of
from whichlayer_evaluators._scoring.grades import CORRECTNESS

_CONTEXT = ("case", "question", "expected", "conversation")


class KeptGrades(NamedTuple):
    kept: int
    left_out: int


def keep_sheet_grades(
    run: Run, sources: Sequence[str | Path], marks: Iterable[PersonsLabel]
) -> KeptGrades:
    """Only where the sheet shows the run's own answer, since it may be of another run."""
    from whichlayer_collector._store import Label

    grades = [mark for mark in marks if mark.check == "correctness"]
    shown = _rows_by_answer(sources) if grades else {}
    labels = []
    for mark in grades:
        story = story_of(run, mark.item.case, mark.item.trial)
        if story.trace is None:
            continue
        own = {k: _spaced(v) for k, v in sheet_row(run, mark.item, mark.check, "").items()}
        rows = shown.get(own["answer"], ())
        if any(all(row.get(name, own[name]) == own[name] for name in _CONTEXT) for row in rows):
            label = Label(
                trace_id=story.trial.trace_id,
                run_id=run.id,
                case_id=mark.item.case,
                trial=mark.item.trial,
                reviewer=mark.person,
                kind=FROM_A_SHEET,
                value=CORRECTNESS.grades[mark.grade],
                note=mark.note,
            )
            labels.append(label)
    run._store.labels.put(labels)
    return KeptGrades(len(labels), len(grades) - len(labels))


def _rows_by_answer(sources: Sequence[str | Path]) -> dict[str, list[dict[str, str]]]:
    found = defaultdict(list)
    for source in dict.fromkeys(sources):
        for row in read_table(source, prefer="id").rows:
            cells = {plain_key(header): _spaced(cell) for header, cell in row.cells.items()}
            if answer := cells.get("answer"):
                found[answer].append(cells)
    return found


def _spaced(cell: object) -> str:
    if is_blank(cell) or isinstance(cell, list | dict):
        return ""
    return " ".join(text(Cell(cell, lambda doubt: None)).split())
