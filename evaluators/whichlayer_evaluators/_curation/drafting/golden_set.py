"""Filling in a golden set's empty cells, with every row and column kept."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from whichlayer_evaluators._cases import (
    Entry,
    case_of,
    column_for,
    entries_of,
    read_case_table,
    require,
    spelled_list,
)
from whichlayer_evaluators._cases.tables import (
    is_blank,
    is_grid,
    require_new_sheet,
    require_room,
    write_sheet,
)
from whichlayer_evaluators._curation.drafting.draft import Draft, draft
from whichlayer_evaluators._model import (
    CRITERIA,
    Case,
    InputError,
    JudgeUsage,
    by_judge,
    listed,
    shortened,
)
from whichlayer_evaluators._scoring.judges.client import JudgeClient, JudgeError, metered

_DRAFTED = ("must_include", *CRITERIA)


@dataclass(frozen=True, slots=True)
class Drafted:
    rows: int
    drafted: int
    failed: int
    left: dict[str, int]
    """By the reason, how many rows were left as they were."""
    warnings: tuple[str, ...]
    usage: tuple[JudgeUsage, ...]


def draft_cases(
    source: str,
    output: Path,
    judge: JudgeClient,
    *,
    column: str | None = None,
    concurrency: int = 1,
) -> Drafted:
    """Write a copy of `source` with drafts in it. `column` holds the long answers."""
    require_new_sheet(output)
    table = read_case_table(source)
    entries = entries_of(table, _DRAFTED)
    require(entries, "question")
    rows = [dict(entry.row.cells) for entry in entries]
    require_room(rows, output)
    _require_answers(entries, column)
    left: Counter[str] = Counter()
    tasks: dict[int, tuple[Case, str]] = {}
    for index, entry in enumerate(entries):
        case = case_of(entry)
        answer = _answer(entry, case, column) if case else ""
        if why := _why_left(entry, case, answer):
            left[why] += 1
        elif case:
            tasks[index] = case, answer

    def attempt(task: tuple[Case, str]) -> tuple[Draft | JudgeError, list[JudgeUsage]]:
        with metered() as used:
            try:
                return draft(judge, *task), used
            except JudgeError as error:
                return error, used

    with ThreadPoolExecutor(concurrency) as pool:
        replies = list(pool.map(attempt, tasks.values()))
    spelling = {name: header for entry in entries for name, header in entry.headers.items()}
    warnings, failures, drafted = [], [], 0
    for index, (reply, _) in zip(tasks, replies, strict=True):
        entry = entries[index]
        where = f"{table.name}, {entry.row.place}"
        if isinstance(reply, JudgeError):
            failures.append(f"{where}: not drafted: {shortened(str(reply), 300)}")
            warnings.append(failures[-1])
            continue
        warnings += (f"{where}: {doubt}." for doubt in reply.doubts)
        cells: dict[str, object] = {"must_include": _list(reply.facts, output), **reply.criteria}
        new = {name: value for name, value in cells.items() if value and _is_empty(entry, name)}
        if not new:
            left["the judge found nothing to add"] += 1
            continue
        drafted += 1
        if not entry.has("reviewed"):
            new["reviewed"] = "no"
        headers = spelling | dict(entry.headers)
        rows[index] |= {headers.get(name, name): value for name, value in new.items()}
    if failures and not drafted:
        raise InputError(f"no case was drafted, so nothing was written. {failures[0]}")
    write_sheet(rows, output, semicolons=table.semicolons)
    usage = by_judge(each for _, used in replies for each in used)
    return Drafted(
        len(rows), drafted, len(failures), dict(left), (*table.warnings.all(), *warnings), usage
    )


def _list(facts: tuple[str, ...], output: Path) -> object:
    in_cells = facts and is_grid(output)
    return spelled_list(facts, "must_include", facts) if in_cells else list(facts)


def _is_empty(entry: Entry, column: str) -> bool:
    return not entry.has(column) or entry.row.cells[entry.headers[column]] == []


def _header(entry: Entry, column: str) -> str | None:
    same = (name for name in entry.row.cells if name.casefold() == column.strip().casefold())
    return next(same, entry.headers.get(column_for(column) or ""))


def _answer(entry: Entry, case: Case, column: str | None) -> str:
    if column is None and case.expected_answer:
        # Of alternatives, a fact that only one has would fail the others.
        return case.expected_answer[0] if len(case.expected_answer) == 1 else ""
    value = entry.row.cells.get(_header(entry, column or "answer") or "")
    if isinstance(value, list):
        return "\n".join(map(str, value))
    return "" if is_blank(value) else str(value).strip()


def _require_answers(entries: Sequence[Entry], column: str | None) -> None:
    names = [column] if column else ["expected_answer", "answer"]
    if not any(_header(entry, name) for entry in entries for name in names):
        raise InputError(
            f"{entries[0].table.name}: no column is named '{names[0]}'. The columns are "
            f"{listed(entries[0].row.cells, most=12)}. Name the one with the answers in --from."
        )


def _why_left(entry: Entry, case: Case | None, answer: str) -> str | None:
    if case is None:
        return "no question"
    if entry.has("reviewed") and case.reviewed is not False:
        return "reviewed is filled in"
    if case.should_escalate:
        return "should escalate"
    if not any(_is_empty(entry, name) for name in _DRAFTED):
        return "no empty cell"
    if not answer:
        return "several answers" if case.expected_answer[1:] else "no answer"
    return None
