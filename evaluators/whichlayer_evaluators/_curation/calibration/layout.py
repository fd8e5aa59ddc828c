"""Which columns of a file hold labels, whose they are, and of which check."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from whichlayer_evaluators._cases import Cell, Entry, column_for
from whichlayer_evaluators._cases.tables import CellError, is_blank
from whichlayer_evaluators._model import InputError, listed
from whichlayer_evaluators._scoring.grades import word_of

_PERSON = "reviewer|rater|annotator|labell?er|grader|person|human"
_LABEL = "label|grade|rating|annotation|judge?ment|verdict"
_NOTE = "notes?|comments?|reason|remarks?"
_ROLES = {
    "case": "case ?(id)?|id",
    "trial": "trial",
    "document": "(document|doc|result) ?(id)?",
    "check": "check|kind|criterion|metric",
    "reviewer": "(reviewer|rater|annotator|labell?er|grader|person)( ?(name|id))?|labell?ed by",
    "note": _NOTE,
}
_A_LABEL = re.compile(rf"(?:(?:your|my|human) )?(?:{_LABEL})s?|value|score|human(?: score)?")
_OF_A_PERSON = re.compile(rf"(?:{_LABEL})(?: by)? (.+)|(.+) (?:{_LABEL})")
_NUMBERED = re.compile(rf"(?:{_PERSON}|{_LABEL}) ?(?:\d+|[a-z])|(?:{_PERSON}) .+")
# A report or another tool's export holds the machine's verdicts, which are nobody's labels.
_NO_LABEL = re.compile(
    rf"\b(?:{_NOTE}|judge|llm|model|machine|auto|predicted|verifier|status|date|time|at)\b|. score$"
)
_CONTEXT = (
    "conversation",
    "evidence",
    "text",
    "rank",
    "scale",
    "expected",
    "passed",
    "bucket",
    "run finished",
)


@dataclass(frozen=True, slots=True)
class LabelColumn:
    header: str
    check: str | None
    """None where the row or the command names it."""
    person: str | None
    """None where the row or the file's name does."""


@dataclass(frozen=True, slots=True)
class Layout:
    roles: dict[str, str]
    labels: tuple[LabelColumn, ...]


def plain_words(header: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", header).casefold()))


def layout_of(
    entries: Sequence[Entry], checks: Collection[str], read: Callable[[Cell], object] | None
) -> Layout:
    """A column with no telling name is a person's if `read` takes most of its cells for grades."""
    table = entries[0].table
    headers = list(dict.fromkeys(header for entry in entries for header in entry.row.cells))
    roles: dict[str, str] = {}
    named, others = [], []
    for header in headers:
        words = plain_words(header[:200])
        role = next((role for role, names in _ROLES.items() if re.fullmatch(names, words)), None)
        if role is not None:
            if roles.setdefault(role, header) != header and role != "note":
                both = listed([roles[role], header])
                raise InputError(f"{table.name}: {both} both name the {role}. Remove one.")
        elif column := _label_column(header, words, checks):
            if re.search(r"\(column \d+\)$", header):
                raise InputError(
                    f"{table.name}: two columns are named '{header.rpartition(' (')[0]}'. "
                    "Give each person's its own name, such as label_1 and label_2."
                )
            named.append(column)
        elif not (column_for(header) or words in _CONTEXT or _NO_LABEL.search(words)):
            others.append(header)
    filled = [column for column in named if any(_cells(entries, column.header))]
    likely = [header for header in others if read and _holds_grades(entries, header, read)]
    if filled:
        for header in likely:
            table.warnings.add(
                f"the column '{header}' is not read. If it holds labels, name it 'label {header}'."
            )
    elif likely:
        filled = [LabelColumn(header, None, header) for header in likely]
        table.warnings.add(f"no label column is filled in, so {listed(likely)} count as people.")
    elif named:
        empty = listed(column.header for column in named)
        raise InputError(f"{table.name}: nothing is labelled yet. Fill in {empty}.")
    else:
        raise InputError(
            f"{table.name}: no column holds labels. The columns are {listed(headers, most=12)}. "
            "Name one 'label', or for several people 'label_1' and 'label_2'."
        )
    return Layout(roles, tuple(filled))


def _label_column(header: str, words: str, checks: Collection[str]) -> LabelColumn | None:
    for check in sorted(checks, key=len, reverse=True):
        name = plain_words(check)
        if found := re.fullmatch(rf"{name}(?: (.+)|(\d+))?|(.+) {name}", words):
            rest = found[1] or found[2] or found[3]
            if rest is None or (_A_LABEL.fullmatch(rest) and rest != "score"):
                return LabelColumn(header, check, None)
            return None if _NO_LABEL.search(words) else LabelColumn(header, check, _person(rest))
    if _A_LABEL.fullmatch(words):
        return LabelColumn(header, None, None)
    if not _NO_LABEL.search(words) and (
        _OF_A_PERSON.fullmatch(words) or _NUMBERED.fullmatch(words)
    ):
        return LabelColumn(header, None, _person(words))
    return None


def _person(words: str) -> str:
    found = _OF_A_PERSON.fullmatch(words)
    name = (found[1] or found[2]) if found else words
    return f"rater {name}" if name.isdigit() or len(name) == 1 else name


def _cells(entries: Sequence[Entry], header: str) -> Iterator[Cell]:
    values = (entry.row.cells.get(header) for entry in entries)
    return (Cell(value, lambda _: None) for value in values if not is_blank(value))


def _holds_grades(entries: Sequence[Entry], header: str, read: Callable[[Cell], object]) -> bool:
    lead = 0
    for cell in _cells(entries, header):
        try:
            lead += word_of(cell) is not None and read(cell) is not None
        except CellError:
            lead -= 1
    return lead > 0
