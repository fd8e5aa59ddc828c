"""A run that was read from its JSON report, and needs no store."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from whichlayer_evaluators._model import RecordedAnswer, Status, Trial
from whichlayer_evaluators._runs.run import SUMMARY, TRIAL, Run
from whichlayer_evaluators._runs.scores.report_reader import damaged, load_report, scores_in
from whichlayer_evaluators._runs.totals import Summary, summarize

# The totals that a report's trials do not give again, by their names in a summary and in a report.
_IN_THE_HEAD = {
    "causes": "fix_first",
    "strays": "strays",
    "undeclared_tools": "undeclared_tools",
    "unknown_ids": "unknown_ids",
    "misspelt_names": "misspelt_names",
}


class ReportedRun(Run):
    def __init__(self, file: Path | str) -> None:
        self._file = file
        self._report = load_report(Path(file))
        self.scores = scores_in(self._report, file)

    @property
    def id(self) -> str:
        return self.scores.origin.id

    @property
    def name(self) -> str:
        return self.scores.name

    @property
    def created_at(self) -> datetime:
        return self.scores.origin.created_at or datetime.fromtimestamp(0, UTC)

    @property
    def finished(self) -> bool:
        return self.scores.finished

    @cached_property
    def summary(self) -> Summary:
        report = self._report
        totals = SUMMARY.dump_python(
            summarize(self.trials(), self.scores.layers, self.scores.costs)
        )
        totals |= {field: report[key] for field, key in _IN_THE_HEAD.items() if key in report}
        replay = report.get("replay") or {}
        totals |= {name: replay.get(name, 0) for name in ("served", "live")}
        try:
            return SUMMARY.validate_python(totals)
        except ValidationError as error:
            raise damaged(Path(self._file), error) from error

    def trials(self, case: str | None = None) -> Iterator[Trial]:
        try:
            yield from (_trial(t) for t in self._report["trials"] if case in (None, t["case"]))
        except ValidationError as error:
            raise damaged(Path(self._file), error) from error

    def _whereabouts(self) -> str:
        return f"read from {self._file}"


def _trial(written: Mapping[str, Any]) -> Trial:
    trial = TRIAL.validate_python({**written, "judges": written.get("judge_usage", ())})
    measured = any(result.status is not Status.ERROR for result in trial.checks.values())
    if trial.trace_id is None and measured:
        # With neither a trace nor a recorded answer, it would count as missing.
        recorded = RecordedAnswer(case_id=trial.case, trial=trial.trial, answer=trial.answer)
        return replace(trial, recorded=recorded)
    return trial
