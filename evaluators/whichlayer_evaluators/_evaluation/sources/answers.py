"""The rows of an answers file."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from whichlayer_collector._dialects import Hints
from whichlayer_evaluators._cases import AnswersFile
from whichlayer_evaluators._evaluation.options import RunOptions
from whichlayer_evaluators._evaluation.plan import PendingTrial, Plan, Recorded
from whichlayer_evaluators._evaluation.sources.source import Source, new_details
from whichlayer_evaluators._evaluation.workers import Workers
from whichlayer_evaluators._model import Case, RecordedAnswer
from whichlayer_evaluators._runs import reported_trace

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_Item = tuple[Case, RecordedAnswer | None]


class AnswersSource(Source):
    """A row is a trial. A case with no row is one ungraded trial."""

    def __init__(self, file: AnswersFile, read_from: str = "answers") -> None:
        self._file = file
        # The rest of a URL may hold a secret.
        is_url = "://" in read_from
        self._name = PurePosixPath(urlsplit(read_from).path).name if is_url else read_from
        self.cases = file.golden.cases

    def plan(self, options: RunOptions, workers: Workers) -> Plan:
        answers = self._file.answers
        answered = self._file.answered
        unanswered = [case for case in self.cases if case.id not in answered]

        def items() -> Iterator[_Item]:
            cases = {case.id: case for case in self.cases}
            yield from ((cases[answer.case_id], answer) for answer in answers)
            yield from ((case, None) for case in unanswered)

        details = new_details(
            self._file.golden,
            options.settings,
            kind="answers",
            target=self._name,
            planned_trials=len(answers) + len(unanswered),
        )
        stem = Path(self._name).stem or "answers"
        return Plan(stem=stem, details=details, trials=Recorded(items(), _read))


def _read(store: "Store", hints: Hints, share: Sequence[_Item]) -> Iterator[PendingTrial]:
    for case, row in share:
        if row is None:
            why = "the answers file has no row for this case"
            yield PendingTrial(case=case, number=0, why_missing=why)
        elif row.problem is not None:
            yield PendingTrial(case=case, number=row.trial, why_missing=row.problem)
        else:
            trace = reported_trace(row, case, hints)
            yield PendingTrial(case=case, number=row.trial, trace=trace, recorded=row)
