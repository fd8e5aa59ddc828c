"""The file of grades: a row for each answer, which people fill in and commit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from whichlayer_evaluators._cases import Cell, Entry, entries_of, plain_key, text
from whichlayer_evaluators._cases.tables import is_blank, is_grid, read_table, replace_sheet
from whichlayer_evaluators._model import InputError, listed, shortened
from whichlayer_evaluators._scoring.grades.fingerprint import FINGERPRINT
from whichlayer_evaluators._scoring.grades.scales import CORRECTNESS
from whichlayer_evaluators._scoring.grades.settling import Grade, Grades
from whichlayer_evaluators._settings import Settings

_USUAL_NAME = "whichlayer-grades.yaml"
_READ = ("grade", "reviewer", "note", "fingerprint")
_PREFACE = """\
After each `grade:`, write correct, partial or wrong. `reviewer` and `note` are optional.
The fingerprint ties a grade to its case and answer, so leave it as it is.
`whichlayer grade` writes this file again without your comments: put them in `note`."""


class GradeRow(NamedTuple):
    fingerprint: str | None
    grade: Grade | None
    """None where nobody has filled it in."""
    cells: Mapping[str, object]
    """All of them, as they are to be written again."""


def grades_path(settings: Settings) -> Path:
    return settings.root / (settings.grades or _USUAL_NAME)


def grades_in_file(settings: Settings) -> Grades:
    """The usual file need not exist. One that the settings name must."""
    path = grades_path(settings)
    if settings.grades and not path.exists():
        raise InputError(
            f"{path}: the settings name this file of grades, and there is none."
            " Correct the path, or make the file with `whichlayer grade`."
        )
    found: defaultdict[str, dict[str, Grade]] = defaultdict(dict)
    for fingerprint, grade, _ in grade_rows(path):
        if fingerprint and grade:
            found[fingerprint].setdefault(grade.reviewer.casefold(), grade)
    return {fingerprint: tuple(by_person.values()) for fingerprint, by_person in found.items()}


def grade_rows(path: Path) -> list[GradeRow]:
    if not path.exists():
        return []
    table = read_table(path, prefer="answer")
    if all(is_blank(cell) for row in table.rows for cell in row.cells.values()):
        return []
    return list(_rows(entries_of(table, ())))


def save_grade_rows(rows: Sequence[Mapping[str, object]], path: Path) -> None:
    """What people fill in comes last, next to the answer."""
    fullest_first = sorted(rows, key=len, reverse=True)
    shown = dict.fromkeys(name for row in fullest_first for name in row if name not in _READ)
    ordered = [
        {name: row.get(name) for name in shown if is_grid(path) or name in row}
        | {name: row.get(name) for name in _READ}
        for row in rows
    ]
    replace_sheet(ordered, path, _PREFACE)


def _rows(entries: Sequence[Entry]) -> Iterator[GradeRow]:
    firsts: dict[tuple[str, str], tuple[Grade, Entry]] = {}
    for entry in entries:
        fingerprint, grade, _ = row = _row(entry)
        if fingerprint and grade:
            person = grade.reviewer.casefold()
            first, other = firsts.setdefault((fingerprint, person), (grade, entry))
            if first.place != grade.place:
                raise entry.refuse(
                    f"this answer is graded {grade.word} here, and {first.word} in"
                    f" {other.row.place}. Remove one; if two people gave them, name each in"
                    " 'reviewer'."
                )
        yield row


def _row(entry: Entry) -> GradeRow:
    cells = entry.row.cells
    headers: dict[str, str] = {}
    for header in cells:
        # The table's reader adds "(column N)" to a repeated header.
        name = plain_key(header.partition(" (column ")[0])
        if name in _READ and headers.setdefault(name, header) != header:
            raise entry.refuse(f"'{name}' is there twice. Give each person a row of their own.")
    if lacking := [name for name in ("grade", "fingerprint") if name not in headers]:
        raise entry.refuse(
            f"there is no '{lacking[0]}', only {listed(cells, most=12)}."
            " Keep the names that `whichlayer grade` writes."
        )
    filled = {name: header for name, header in headers.items() if not is_blank(cells[header])}
    place = entry.read_header(filled["grade"], _place) if "grade" in filled else None
    texts = {name: entry.read_header(header, text) for name, header in filled.items()}
    fingerprint = texts.get("fingerprint", "").lower()
    if (place is not None or fingerprint) and not FINGERPRINT.fullmatch(fingerprint):
        raise entry.refuse(
            f"the fingerprint is '{shortened(fingerprint, 40)}', which names no answer."
            " Put it back, or remove the row and let `whichlayer grade` write it."
        )
    person, note = " ".join(texts.get("reviewer", "").split()), texts.get("note", "")
    names = {header: name for name, header in headers.items()}
    return GradeRow(
        fingerprint or None,
        None if place is None else Grade(place, person, note),
        {names.get(header, header): cell for header, cell in cells.items()},
    )


def _place(cell: Cell) -> int | None:
    if text(cell).casefold() == "x":
        raise cell.refuse(f"may be a tick or a cross. Write {CORRECTNESS.hint}.")
    return CORRECTNESS.read(cell)
