"""Asking a panel for grades: of a whole answer, or of each search result."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, field_validator

from whichlayer import Document
from whichlayer_collector import Trace
from whichlayer_evaluators._model import Case, criteria_of, references_of
from whichlayer_evaluators._scoring.judges.delimiters import delimited, titled
from whichlayer_evaluators._scoring.judges.panel import Mark, Panel, Vote, about, by_id
from whichlayer_evaluators._scoring.judges.prompts import Prompt
from whichlayer_evaluators._settings import RelevanceExample

_SCORES = {"A": 1, "B": 0.5, "C": 0, "pass": 1, "fail": 0, "2": 1, "1": 0.5, "0": 0}
TOP_RELEVANCE = 4


class LetterGrade(BaseModel):
    reasoning: str
    grade: Literal["A", "B", "C"]


class PassOrFail(BaseModel):
    reasoning: str
    grade: Literal["pass", "fail"]


class _Numbered(BaseModel):
    # Servers enforce enums of strings best, and models that are left free write numbers.
    @field_validator("grade", mode="before", check_fields=False)
    @classmethod
    def _as_text(cls, grade: object) -> object:
        return str(grade) if type(grade) is int else grade


class RubricGrade(_Numbered):
    reasoning: str
    grade: Literal["2", "1", "0"]


class ResultGrade(_Numbered):
    id: str
    reasoning: str
    grade: Literal["0", "1", "2", "3", "4"]


class ResultGrades(BaseModel):
    results: list[ResultGrade]


def grade_answer(
    panel: Panel,
    prompt: Prompt,
    blocks: Iterable[str],
    reply: type[LetterGrade | PassOrFail | RubricGrade],
) -> Vote:
    def read(parsed: LetterGrade | PassOrFail | RubricGrade) -> list[Mark]:
        return [Mark(parsed.grade, _SCORES[parsed.grade], parsed.reasoning)]

    (vote,) = panel.poll(prompt, "\n\n".join(blocks), reply, read)
    return vote


def grade_results(
    panel: Panel, prompt: Prompt, blocks: Iterable[str], results: Sequence[Document]
) -> list[Vote]:
    ids = [f"r{rank}" for rank in range(1, len(results) + 1)]

    def read(parsed: ResultGrades) -> list[Mark]:
        grades = by_id(((item.id, item) for item in parsed.results), ids)
        return [Mark(g.grade, int(g.grade) / TOP_RELEVANCE, g.reasoning) for g in grades]

    shown = (delimited(f"result-{n}", titled(d)) for n, d in zip(ids, results, strict=True))
    user = "\n\n".join([*blocks, *shown, f"Results to grade: {', '.join(ids)}."])
    votes = zip(panel.poll(prompt, user, ResultGrades, read), results, strict=True)
    return [about(vote, None, doc.id, rank) for rank, (vote, doc) in enumerate(votes, 1)]


def question_blocks(trace: Trace, case: Case) -> Iterator[str]:
    if history := case.history or trace.history:
        yield delimited("earlier_turns", "\n".join(f"{t.role}: {t.content}" for t in history))
    yield delimited("question", case.question)


def answer_block(trace: Trace) -> str:
    """Of a conversation, all that follows the first question."""
    if not trace.turns:
        return delimited("answer", _whole_answer(trace))
    lines: list[str] = []
    for turn in trace.turns:
        lines += f"user: {turn.question or ''}", f"assistant: {_whole_answer(turn)}"
    return delimited("answer", "\n".join(lines[1:]))


def _whole_answer(turn: Trace) -> str:
    return json.dumps(turn.fields, ensure_ascii=False) if turn.fields else turn.answer or ""


def label_blocks(case: Case) -> Iterator[str]:
    for name, text in criteria_of(case).items():
        yield delimited(name, text)
    for reference in references_of(case):
        yield delimited("expected_answer", reference)


def worked_examples(examples: Iterable[RelevanceExample]) -> str:
    return "\n\n".join(
        f"Example:\n{delimited('question', example.question)}\n"
        f"{delimited('result', example.text)}\n"
        + (f"Reasoning: {example.reason}\n" if example.reason else "")
        + f"Grade: {example.grade}"
        for example in examples
    )
