"""Reading a golden set."""

import hashlib
import json
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic import JsonValue

from whichlayer_evaluators._cases import cells, labels, lists, messages
from whichlayer_evaluators._cases.cells import Cell
from whichlayer_evaluators._cases.columns import CASE_COLUMNS, column_for, near_miss
from whichlayer_evaluators._cases.other_tools import in_our_columns, read_case_table
from whichlayer_evaluators._cases.rows import Entry, entries_of, require
from whichlayer_evaluators._cases.tables import (
    CellError,
    as_typed,
    is_blank,
    is_url,
    json_value,
    parse_literal,
    plain_text,
    table_from_python,
)
from whichlayer_evaluators._model import Case, InputError, may_describe_a_refusal, shortened

if TYPE_CHECKING:
    import pandas

CaseSource: TypeAlias = "str | Path | Iterable[Case | Mapping[str, Any]] | pandas.DataFrame"

LABELS: Mapping[str, Callable[[Cell], object]] = {
    "expected_answer": lists.alternatives,
    "must_include": lists.facts,
    "must_not_include": lists.facts,
    "expected_fields": cells.keywords,
    "full_marks": cells.text,
    "partial_marks": cells.text,
    "no_marks": cells.text,
    "relevant_docs": labels.relevant_docs,
    "relevant_passages": lists.passages,
    "expected_sources": lists.names,
    "forbidden_sources": lists.names,
    "expected_tools": labels.tools,
    "forbidden_tools": labels.tools,
    "expected_actions": labels.actions,
    "key_terms": lists.facts,
}
_OF_A_TURN: Mapping[str, Callable[[Cell], object]] = {
    "question": cells.text,
    **LABELS,
    "should_escalate": cells.flag,
    "should_ask": cells.flag,
    "max_steps": cells.whole_number,
}
_UNSET = dict(Case(question=""))


def _follow_ups(cell: Cell) -> tuple[Case, ...]:
    return tuple(map(_follow_up, lists.messages(cell)))


def _follow_up(cell: Cell) -> Case:
    if not isinstance(cell.value, dict):
        return Case(question=cells.text(cell))
    fields: dict[str, object] = {}
    for key, value in cell.value.items():
        column = column_for(key) or key
        if column in _OF_A_TURN and not is_blank(value):
            fields[column] = _OF_A_TURN[column](cell.holding(value))
        elif column not in _OF_A_TURN and value and value != _UNSET.get(column):
            meant = f" Did you mean '{near}'?" if (near := near_miss(key)) in _OF_A_TURN else ""
            raise CellError(f"a follow-up takes a question and labels, not '{key[:60]}'.{meant}")
    if "question" not in fields:
        raise cell.refuse(
            'has no question. Write it as {"question": "...", "must_include": "..."}.'
        )
    escalates = cell.value.get("should_escalate")
    said = "" if escalates is None else str(escalates)
    return Case.model_validate(_with_default(fields, said))


def _max_turns(cell: Cell) -> int | None:
    if (most := cells.whole_number(cell)) == 0:
        raise cell.refuse("leaves no turn. Write 1 or more.")
    return most


_PARSERS: Mapping[str, Callable[[Cell], object]] = {
    "id": cells.identifier,
    "history": messages.history,
    "inputs": cells.keywords,
    "follow_ups": _follow_ups,
    "simulated_user": cells.text,
    **_OF_A_TURN,
    "scenario": cells.text,
    "weight": cells.number,
    "reviewed": cells.flag,
    "max_turns": _max_turns,
    "max_cost": cells.number,
    "max_seconds": cells.number,
}


@dataclass(frozen=True, slots=True)
class GoldenSet:
    cases: tuple[Case, ...]
    warnings: tuple[str, ...]
    fingerprint: str
    """The same for the same cases, whatever their order, format and metadata."""
    file: str | None = field(default=None, compare=False)
    """Its path, where it was read from a file."""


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
    if isinstance(source, str | Path):
        table = read_case_table(source)
    else:
        table = in_our_columns(table_from_python(source))
    entries = entries_of(table, CASE_COLUMNS)
    require(entries, "question", "messages")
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
    file = as_typed(source) if isinstance(source, str | Path) and not is_url(source) else None
    return replace(golden_set(cases, table.warnings.all()), file=file)


def case_of(entry: Entry, leave_out: Collection[str] = ()) -> Case | None:
    """The row's case. None for a note or a total: a row with no question and no label."""
    if (question := question_of(entry)) is None:
        if any(map(entry.has, (*LABELS, "history", "follow_ups", "simulated_user", "answer"))):
            raise entry.refuse("the question is empty. Write it, or remove the row.", "question")
        entry.warn("there is no question, so the row is left out.", kind="no question")
        return None
    read = {column: entry.read(column, parse) for column, parse in _PARSERS.items()}
    fields = _with_default(
        read | {"question": question}, entry.read("should_escalate", cells.text) or ""
    )
    metadata = _metadata(entry, leave_out)
    case = Case.model_validate({**fields, "metadata": metadata})
    return case if case.id else case.model_copy(update={"id": default_id(case)})


def question_of(entry: Entry) -> str | None:
    """The row's own, else the first in its log. A log with none is named by its place."""
    is_only_a_log = "messages" in entry.headers and entry.headers.keys().isdisjoint(
        {"question", "answer"}
    )
    if entry.has("question") or not (entry.has("messages") or is_only_a_log):
        return entry.read("question", cells.text)
    return entry.read("messages", messages.first_question) or f"(the log at {entry.row.place})"


def _with_default(read: Mapping[str, object], should_escalate: str) -> dict[str, object]:
    """A case with a label can be answered, unless it says otherwise.

    A hand-off may be a right way to end where its actions are labelled, or its reference asks
    for something to be declined.
    """
    fields = {column: value for column, value in read.items() if value is not None}
    is_open = should_escalate.casefold() in cells.UNKNOWN or "expected_actions" in fields
    if isinstance(references := fields.get("expected_answer"), list | tuple):
        is_open |= any(may_describe_a_refusal(text, str(fields["question"])) for text in references)
    if any(map(fields.get, LABELS)) and not is_open:
        fields.setdefault("should_escalate", False)
    return fields


def default_id(case: Case) -> str:
    turns = [(turn.role, _tidy(turn.content)) for turn in case.history]
    later = [*(each.question for each in case.follow_ups), *filter(None, [case.simulated_user])]
    return _digest([_tidy(case.question), turns, case.inputs, *map(_tidy, later)])[:12]


def question_key(question: str) -> str:
    """The same for two spellings of a question that differ in case, spacing or final mark."""
    folded = unicodedata.normalize("NFKC", question).casefold()
    return _tidy(folded.translate(str.maketrans("‘’“”", "''\"\""))).rstrip("?.! ")


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _metadata(entry: Entry, leave_out: Collection[str]) -> dict[str, JsonValue]:
    used = {entry.headers.get(column) for column in (*_PARSERS, "messages", *leave_out)}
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
