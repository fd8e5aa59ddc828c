"""Putting people's grade in the place of a result of correctness."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median_low

from whichlayer_collector import Trace
from whichlayer_evaluators._model import PEOPLE, Case, Result, Status, shortened
from whichlayer_evaluators._scoring.checks import Check
from whichlayer_evaluators._scoring.conversations import labelled_turns, turn_view
from whichlayer_evaluators._scoring.grades.scales import CORRECTNESS


@dataclass(frozen=True, slots=True)
class Grade:
    place: int
    """On the scale of correctness: 0 is wrong, 1 partial and 2 correct."""
    reviewer: str = ""
    note: str = ""

    @property
    def word(self) -> str:
        return CORRECTNESS.grades[self.place]


Grades = Mapping[str, Sequence[Grade]]
"""By fingerprint, one grade from each person."""


def is_gradable(trace: Trace, case: Case, correctness: Check) -> bool:
    """Whether every reply is there to be read, and an answer is what the case asks for.

    A forbidden fact is easy to read past, so no grade excuses one. `trace` is as it is graded, and
    `correctness` is the offline check.
    """
    if case.should_escalate or trace._refusal is not None or trace.ending._is_failure:
        return False
    turns = trace.turns or (trace,)
    if any(turn.content_hidden for turn in turns) or (trace.turns and trace.gap):
        return False
    labels, absent = labelled_turns(trace, case)
    if absent or not any(turn.fields or (turn.answer or "").strip() for turn in turns):
        return False
    views = [(trace, case), *(turn_view(trace, case, n, own) for n, own in labels.items())]
    return not any(
        correctness(view, Case(question=own.question, must_not_include=forbidden)).status
        is Status.FAIL
        for view, own in views
        if (forbidden := own.must_not_include)
    )


def settled(machine: Result, grades: Sequence[Grade], passes_from: float) -> Result:
    """The people's median grade, and of two middle ones the lower."""
    place = median_low(grade.place for grade in grades)
    score = float(CORRECTNESS.numbers[place])
    deciding_first = sorted(grades, key=lambda grade: grade.place != place)
    result = Result(
        Status.PASS if score >= passes_from else Status.FAIL,
        score,
        "; ".join(map(_said, deciding_first)),
        decided_by=PEOPLE,
    )
    return replace(result, parts=_by_part(machine.parts, result), machine=machine)


def _said(grade: Grade) -> str:
    note = f": {shortened(grade.note, 300)}" if grade.note else ""
    return f"{shortened(grade.reviewer, 80) or 'a person'} graded it {grade.word}{note}"


def _by_part(parts: Sequence[Result], result: Result) -> tuple[Result, ...]:
    """One grade covers a conversation. It goes to the parts in doubt, or else to the whole."""
    doubted = {
        index
        for index, part in enumerate(parts)
        if part.status in (Status.FAIL, Status.ERROR) or part.needs == "a judge"
    }
    return tuple(
        replace(result, turn=part.turn) if index in (doubted or {0}) else part
        for index, part in enumerate(parts)
    )
