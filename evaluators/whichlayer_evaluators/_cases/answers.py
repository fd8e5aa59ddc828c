"""Reading an answers file, and joining its rows to cases."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from whichlayer_collector import Turn
from whichlayer_collector._dialects import LogError, check_log
from whichlayer_evaluators._cases import cells, messages
from whichlayer_evaluators._cases.columns import ANSWER_COLUMNS, CASE_COLUMNS
from whichlayer_evaluators._cases.documents import citations, documents_of
from whichlayer_evaluators._cases.golden import (
    LABELS,
    GoldenSet,
    case_of,
    golden_set,
    question_key,
    question_of,
)
from whichlayer_evaluators._cases.other_tools import in_our_columns, read_case_table
from whichlayer_evaluators._cases.rows import Entry, entries_of, require
from whichlayer_evaluators._cases.tables import Spool, json_value, table_from_python
from whichlayer_evaluators._model import (
    Case,
    InputError,
    RecordedAnswer,
    counted,
    listed,
    shortened,
)

_DOCUMENTS = ("documents", "contexts", "retrieved_context_ids")


@dataclass(frozen=True, slots=True)
class AnswersFile:
    golden: GoldenSet
    """Every case, those that no row answers included."""
    answers: Sequence[RecordedAnswer]
    """In the order of the cases, then of the trials. Those of a large file are on disk."""
    warnings: tuple[str, ...]
    """About the answers file alone."""
    answered: frozenset[str]
    """The ids of the cases that have a row."""


def read_answers(source: str | Path | Iterable[object], golden: GoldenSet | None) -> AnswersFile:
    """A file, a URL, a data frame or mappings. With no golden set, they hold the cases too."""
    if isinstance(source, str | Path):
        table = read_case_table(source, prefer="answer")
    else:
        table = in_our_columns(table_from_python(source, "answers"))
    wanted = (*ANSWER_COLUMNS, *(("id", "question") if golden else CASE_COLUMNS))
    entries = entries_of(table, wanted)
    require(entries, "answer", "messages", *_DOCUMENTS)
    if golden is None:
        if all(entry.headers.keys().isdisjoint({"question", "messages"}) for entry in entries):
            raise InputError(
                f"{table.name}: no column is named 'question'. Add one, or give the golden set "
                "with --cases."
            )
        pairs = _own_cases(entries)
        golden = golden_set({case.id: case for _, case in pairs}.values())
    else:
        require(entries, "id", "question", "messages")
        pairs = _join(entries, golden.cases)
        if unread := [column for column in LABELS if any(entry.has(column) for entry in entries)]:
            table.warnings.add(f"labels come from the golden set, not from {listed(unread)} here.")
    if not pairs:
        raise InputError(
            f"{table.name}: no row matches a case, by id or by question. Check that the two "
            f"files belong together. The cases' ids are {listed(c.id for c in golden.cases)}."
        )

    trials = _trials(pairs)
    answers = table.kept(_answers(pairs, trials, golden.cases))
    answered = {case.id for _, case in pairs}
    if missing := [case.id for case in golden.cases if case.id not in answered]:
        table.warnings.add(
            f"no row answers {len(missing):,} of the {counted(len(golden.cases), 'case')}: "
            f"{listed(missing)}."
        )
    places = {case.id: index for index, case in enumerate(golden.cases)}
    order = sorted(range(len(pairs)), key=lambda row: (places[pairs[row][1].id], trials[row]))
    if isinstance(answers, Spool):
        answers.arrange(order)
    else:
        answers = tuple(answers[row] for row in order)
    return AnswersFile(golden, answers, table.warnings.all(), frozenset(answered))


def _own_cases(entries: Iterable[Entry]) -> list[tuple[Entry, Case]]:
    """Rows with one id are trials of one case, whose labels need only be in the first."""
    pairs = []
    firsts: dict[str, tuple[Entry, Case]] = {}
    for entry in entries:
        name = entry.read("id", cells.identifier)
        if name and name in firsts and not any(map(entry.has, ("question", *LABELS))):
            pairs.append((entry, firsts[name][1]))
            continue
        if (case := case_of(entry, leave_out=ANSWER_COLUMNS)) is None:
            continue
        first_entry, first = firsts.setdefault(case.id, (entry, case))
        for column in CASE_COLUMNS:
            differs = getattr(case, column) != getattr(first, column)
            if differs and column != "metadata" and entry.has(column):
                raise entry.refuse(
                    f"this is the same case as {first_entry.row.place}, but the cell differs. "
                    "Make them agree, or give the rows different ids.",
                    column,
                )
        pairs.append((entry, first))
    return pairs


def _join(entries: Iterable[Entry], cases: Sequence[Case]) -> list[tuple[Entry, Case]]:
    by_id = {case.id: case for case in cases}
    by_number: dict[str, list[Case]] = defaultdict(list)
    by_question: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        by_question[question_key(case.question)].append(case)
        if case.id.isdigit():
            by_number[case.id.lstrip("0")].append(case)

    pairs = []
    for entry in entries:
        name = entry.read("id", cells.identifier) or ""
        question = question_of(entry) or ""
        asked = by_question.get(question_key(question), []) if question else []
        found = by_id.get(name)
        unpadded = by_number.get(name.lstrip("0"), []) if name else []
        if found is None and not asked and len(unpadded) == 1:
            found = unpadded[0]
            entry.warn(f"the id '{name}' is taken for '{found.id}'.", kind="zeros")
        if found is None:
            found = _one_of(asked, entry)
        elif entry.has("question") and all(case is not found for case in asked):
            if asked:
                raise entry.refuse(
                    f"the id is that of case '{found.id}', but the question is that of case "
                    f"'{asked[0].id}'. Correct the ids, or remove their column to join by question."
                )
            entry.warn(f"case '{found.id}' words its question differently.", kind="reworded")
        if found is not None:
            pairs.append((entry, found))
        else:
            entry.warn(
                f"'{shortened(name or question, 60)}' matches no case, so the row is left out.",
                kind="unmatched",
            )
    return pairs


def _one_of(asked: Sequence[Case], entry: Entry) -> Case | None:
    """Of the cases with the row's question, the one that has its history and inputs."""
    if len(asked) <= 1:
        return asked[0] if asked else None
    history = entry.read("history", messages.history) or ()
    inputs = entry.read("inputs", cells.keywords) or {}
    tells = "history" in entry.headers or "inputs" in entry.headers
    same = [case for case in asked if tells and (case.history, case.inputs) == (history, inputs)]
    if len(same) != 1:
        raise entry.refuse(
            f"the cases {listed(case.id for case in asked)} all ask this. "
            "Say which is meant in an 'id' column.",
            "question",
        )
    return same[0]


def _answers(
    pairs: Sequence[tuple[Entry, Case]], trials: Sequence[int], cases: Sequence[Case]
) -> Iterator[RecordedAnswer]:
    entries = [entry for entry, _ in pairs]
    known = {name for case in cases for needed in case.relevant_docs for name in needed.ids}
    # A column that is blank throughout recorded nothing, which is not the same as finding nothing.
    recorded = {column for column in ANSWER_COLUMNS if any(e.has(column) for e in entries)}
    has_documents = not recorded.isdisjoint(_DOCUMENTS)
    if recorded.isdisjoint({"answer", "messages"}) and not has_documents:
        raise InputError(f"{entries[0].table.name}: every answer is empty. Fill them in.")

    logs = entries[0].table.kept(
        _log(e) if "messages" in recorded else (None, None) for e in entries
    )
    has_lookups = any(message.tool_calls for log, _ in logs for message in log or ())
    for (entry, case), trial, documents, (log, problem) in zip(
        pairs, trials, documents_of(entries, known), logs, strict=True
    ):
        answer = entry.read("answer", _answer)
        escalated = entry.read("escalated", cells.flag)
        if answer is None and "answer" in recorded and not entry.has("messages"):
            answer = ""
            if not escalated:
                entry.warn("the answer is empty.", kind="empty")
        # A chat log shows its own searches.
        is_listed = has_documents if log is None else any(map(entry.has, _DOCUMENTS))
        cited = entry.read("citations", lambda cell: citations(cell, known)) or ()
        yield (
            RecordedAnswer(
                case_id=case.id,
                trial=trial,
                answer=answer,
                messages=log,
                has_lookups=has_lookups,
                problem=problem,
                documents=documents if is_listed else None,
                citations=cited if "citations" in recorded else None,
                escalated=escalated,
                seconds=entry.read("seconds", cells.number),
                cost=entry.read("cost", cells.number),
            )
        )


def _answer(cell: cells.Cell) -> str:
    if isinstance(cell.value, dict):
        return json.dumps(json_value(cell.value), ensure_ascii=False)
    return cells.text(cell)


def _log(entry: Entry) -> tuple[tuple[Turn, ...] | None, str | None]:
    """The row's chat log, or what is wrong with it. One bad log does not stop the others."""
    try:
        log = entry.read("messages", messages.chat_log)
        if log is not None:
            check_log(log)
        elif "answer" not in entry.headers:
            raise LogError("the log is empty")
    except InputError as error:
        problem = str(error).removeprefix(f"{entry.table.name}, {entry.row.place}, ")
    except LogError as error:
        problem = f"{error}."
    else:
        return log, None
    entry.warn(f"{problem} The row is left ungraded.", kind="malformed log")
    return None, f"the log at {entry.row.place} cannot be read: {problem.removesuffix('.')}"


def _trials(pairs: Sequence[tuple[Entry, Case]]) -> list[int]:
    """Each row's trial. Rows that state none take the numbers that are free, in order."""
    stated = [entry.read("trial", cells.whole_number) for entry, _ in pairs]
    places: dict[tuple[str, int], str] = {}
    for (entry, case), trial in zip(pairs, stated, strict=True):
        if trial is None:
            continue
        if (case.id, trial) in places:
            raise entry.refuse(
                f"trial {trial} of case '{case.id}' is also in {places[case.id, trial]}. "
                "Remove one, or number them apart.",
                "trial",
            )
        places[case.id, trial] = entry.row.place
    trials = []
    free: dict[str, int] = defaultdict(int)
    for (entry, case), trial in zip(pairs, stated, strict=True):
        if trial is None:
            while (case.id, free[case.id]) in places:
                free[case.id] += 1
            trial = free[case.id]
            places[case.id, trial] = entry.row.place
            if trial:
                entry.warn(
                    f"case '{case.id}' is answered again, which counts as another trial.",
                    kind="again",
                )
        trials.append(trial)
    return trials
