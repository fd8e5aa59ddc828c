"""Reading a golden set."""

import hashlib
import json
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic import JsonValue

from whichlayer_evaluators._cases import _cells, _labels, _lists
from whichlayer_evaluators._cases._case import Case
from whichlayer_evaluators._cases._cells import Cell
from whichlayer_evaluators._cases._columns import CASE_COLUMNS
from whichlayer_evaluators._cases._formats import read_table, table_from_python
from whichlayer_evaluators._cases._literals import json_value, parse_literal, plain_text
from whichlayer_evaluators._cases._rows import Entry, entries_of, require
from whichlayer_evaluators._cases._table import is_blank
from whichlayer_evaluators._errors import InputError
from whichlayer_evaluators._wording import shortened

if TYPE_CHECKING:
    import pandas

CaseSource: TypeAlias = "str | Path | Iterable[Case | Mapping[str, Any]] | pandas.DataFrame"

LABELS: Mapping[str, Callable[[Cell], object]] = {
    "expected_answer": _lists.alternatives,
    "must_include": _lists.facts,
    "must_not_include": _lists.facts,
    "full_marks": _cells.text,
    "partial_marks": _cells.text,
    "no_marks": _cells.text,
    "relevant_docs": _labels.relevant_docs,
    "relevant_passages": _lists.passages,
    "expected_sources": _lists.names,
    "forbidden_sources": _lists.names,
    "expected_tools": _labels.tools,
    "forbidden_tools": _labels.tools,
    "key_terms": _lists.facts,
}
_PARSERS: Mapping[str, Callable[[Cell], object]] = {
    "id": _cells.identifier,
    "question": _cells.text,
    "history": _labels.history,
    "inputs": _cells.keywords,
    **LABELS,
    "should_escalate": _cells.flag,
    "scenario": _cells.text,
    "weight": _cells.number,
    "reviewed": _cells.flag,
    "max_steps": _cells.whole_number,
    "max_cost": _cells.number,
    "max_seconds": _cells.number,
}


@dataclass(frozen=True, slots=True)
class GoldenSet:
    cases: tuple[Case, ...]
    warnings: tuple[str, ...]
    fingerprint: str
    """The same for the same cases, whatever their order, format and metadata."""


def golden_set(cases: Iterable[Case], warnings: Iterable[str] = ()) -> GoldenSet:
    cases = tuple(cases)
    digests = sorted(
        _digest(case.model_dump(mode="json", exclude={"metadata"}, exclude_defaults=True))
        for case in cases
    )
    return GoldenSet(cases, tuple(warnings), _digest(digests)[:16])


def read_cases(source: CaseSource, *, repeated_ids: bool = False) -> GoldenSet:
    """Read a file, a URL, a data frame, or cases given as `Case` or mappings.

    Two cases with one id are an InputError, unless `repeated_ids` lets them through for an audit.
    """
    table = read_table(source) if isinstance(source, str | Path) else table_from_python(source)
    entries = entries_of(table, CASE_COLUMNS)
    require(entries, "question")
    cases: list[Case] = []
    places: dict[str, str] = {}
    repeats: dict[str, int] = {}
    for entry in entries:
        if (case := case_of(entry)) is None:
            continue
        if case.id in places and not entry.has("id"):
            entry.warn(f"the question of {places[case.id]} is asked again.", kind="again")
            repeats[case.id] = repeats.get(case.id, 1) + 1
            case = case.model_copy(update={"id": f"{case.id}-{repeats[case.id]}"})
        elif case.id in places and not repeated_ids:
            raise entry.refuse(
                f"'{shortened(case.id)}' is also the id of {places[case.id]}. "
                "Give each case its own.",
                "id",
            )
        places[case.id] = entry.row.place
        cases.append(case)
    if not cases:
        raise InputError(f"{table.name}: no row has a question. Add one.")
    answered = next((entry for entry in entries if entry.has("answer")), None)
    if answered and not any(case.expected_answer for case in cases):
        table.warnings.add(
            f"the column '{answered.headers['answer']}' is for what an agent said, and is no "
            "label. If it holds the right answers, rename it to 'expected_answer'."
        )
    return golden_set(cases, table.warnings.all())


def case_of(entry: Entry, leave_out: Collection[str] = ()) -> Case | None:
    """The row's case. None for a note or a total: a row with no question and no label."""
    if not entry.has("question"):
        if any(map(entry.has, (*LABELS, "history", "answer"))):
            raise entry.refuse("the question is empty. Write it, or remove the row.", "question")
        entry.warn("there is no question, so the row is left out.", kind="no question")
        return None
    read = {column: entry.read(column, parse) for column, parse in _PARSERS.items()}
    fields = {column: value for column, value in read.items() if value is not None}
    unknown = (entry.read("should_escalate", _cells.text) or "").casefold() in _cells.UNKNOWN
    if any(map(fields.get, LABELS)) and not unknown:
        fields.setdefault("should_escalate", False)
    case = Case.model_validate({**fields, "metadata": _metadata(entry, leave_out)})
    return case if case.id else case.model_copy(update={"id": default_id(case)})


def default_id(case: Case) -> str:
    turns = [(turn.role, _tidy(turn.content)) for turn in case.history]
    return _digest([_tidy(case.question), turns, case.inputs])[:12]


def question_key(question: str) -> str:
    """The same for two spellings of a question that differ in case, spacing or final mark."""
    folded = unicodedata.normalize("NFKC", question).casefold()
    return _tidy(folded.translate(str.maketrans("‘’“”", "''\"\""))).rstrip("?.! ")


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _metadata(entry: Entry, leave_out: Collection[str]) -> dict[str, JsonValue]:
    used = {entry.headers.get(column) for column in (*_PARSERS, *leave_out)}
    metadata: dict[str, JsonValue] = {}
    for header, value in entry.row.cells.items():
        if header in used or is_blank(value):
            continue
        if header == entry.headers.get("metadata"):
            metadata |= entry.read_header(header, _packed)
        else:
            metadata[plain_text(header)] = entry.read_header(header, lambda c: json_value(c.value))
    return metadata


def _packed(cell: Cell) -> dict[str, JsonValue]:
    spelled = parse_literal(cell.value) if isinstance(cell.value, str) else None
    value = json_value(cell.value if spelled is None else spelled)
    return value if isinstance(value, dict) else {"metadata": value}
