"""Which trial a row of labels is about."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from whichlayer_evaluators._cases import Cell, Entry, identifier, question_key, text, whole_number
from whichlayer_evaluators._cases.tables import is_blank
from whichlayer_evaluators._curation.calibration.layout import Layout
from whichlayer_evaluators._model import shortened
from whichlayer_evaluators._runs import Run

T = TypeVar("T")
LONGEST_TEXT = 30_000
"""What a sheet shows of a text. Excel's cells hold little more."""


class _Answer(NamedTuple):
    case: str
    trial: int
    text: str


def field(entry: Entry, layout: Layout, role: str, parse: Callable[[Cell], T]) -> T | None:
    header = layout.roles.get(role)
    if header is None or is_blank(entry.row.cells.get(header)):
        return None
    return entry.read_header(header, parse)


class TrialFinder:
    def __init__(self, run: Run) -> None:
        self._name = run.name
        self._by_id: defaultdict[str, list[_Answer]] = defaultdict(list)
        self._by_question: defaultdict[str, list[_Answer]] = defaultdict(list)
        for trial in run.trials():
            answer = _Answer(trial.case, trial.trial, (trial.answer or "")[:LONGEST_TEXT])
            self._by_id[trial.case].append(answer)
            self._by_question[question_key(trial.question)].append(answer)

    def find(self, entry: Entry, layout: Layout) -> tuple[str, int] | None:
        """By id, else by question. None, with a warning, for a row about something else."""
        case, question = field(entry, layout, "case", identifier), entry.read("question", text)
        number, shown = field(entry, layout, "trial", whole_number), entry.read("answer", text)
        found = self._by_id.get(case or "") or self._by_question.get(question_key(question or ""))
        if not (found and (case or question)):
            named = f"case '{shortened(case or question or '')}'"
            return _left_out(entry, f"run '{self._name}' has no {named}", "case")
        if not (found := [answer for answer in found if number in (None, answer.trial)]):
            return _left_out(entry, f"the case has no trial {number} (they count from 0)", "trial")
        if shown and not (found := [answer for answer in found if _same(shown, answer.text)]):
            return _left_out(entry, f"the answer is not the one in run '{self._name}'", "answer")
        if len({answer.case for answer in found}) > 1:
            raise entry.refuse("several cases ask this question. Give the case's id.")
        if len({answer.text for answer in found}) > 1:
            raise entry.refuse(
                f"case '{shortened(found[0].case)}' has {len(found)} trials. "
                "Say which in a column 'trial', counting from 0."
            )
        return found[0].case, found[0].trial


def _left_out(entry: Entry, why: str, kind: str) -> tuple[str, int] | None:
    entry.warn(f"{why}, so the row is left out.", kind=kind)
    return None


def _same(shown: str, answer: str) -> bool:
    """Apart from what saving does to a text: spacing, marks, and `?` for what an encoding lacks."""

    def letters(written: str, others: str) -> str:
        return re.sub(others, "", unicodedata.normalize("NFKC", written).casefold())

    shown = shown[:LONGEST_TEXT]
    others = r"[^a-z0-9]" if shown.count("?") > answer.count("?") else r"[\W_]"
    return letters(shown, others) == letters(answer, others)
