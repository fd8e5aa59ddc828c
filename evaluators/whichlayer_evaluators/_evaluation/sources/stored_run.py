"""The trials of a stored run, scored again."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from whichlayer_collector import Trace
from whichlayer_collector._dialects import Hints
from whichlayer_evaluators._cases import GoldenSet
from whichlayer_evaluators._evaluation.options import RunOptions
from whichlayer_evaluators._evaluation.plan import OutsideTrials, PendingTrial, Plan, Recorded
from whichlayer_evaluators._evaluation.same_request import same_request
from whichlayer_evaluators._evaluation.scenarios import in_scenarios, scenarios_of
from whichlayer_evaluators._evaluation.sources.source import Source
from whichlayer_evaluators._evaluation.workers import Workers
from whichlayer_evaluators._model import Case, InputError, Trial
from whichlayer_evaluators._runs import TRIAL, Run, cases_of, stored_trace

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

# These shaped the traces, and scoring again does not change them.
_AS_RUN = {"trials", "concurrency", "timeout", "setup", "trial_setup"}

_Item = tuple[Case, Mapping[str, Any] | str]
"""A case, and a trial as it is stored or the reason why it has none."""


class StoredRunSource(Source):
    def __init__(self, old: Run, golden: GoldenSet | None = None) -> None:
        """With no golden set, the run is scored against the cases that it had."""
        require_finished(old)
        self._old, self._golden = old, golden
        asked = {case.id: case for case in cases_of(old)}
        scenarios = old._details.scenarios
        self.cases = in_scenarios(golden.cases, scenarios) if golden else list(asked.values())
        self._asked = set(asked)
        self._same = {
            case.id: case for case in self.cases if same_request(case, asked.get(case.id))
        }
        if not self._same:
            raise InputError(
                f"run '{old.name}' asked none of these cases. Cases are matched by id, and must"
                " have the same question, history and inputs. Use `whichlayer run` for new"
                " questions."
            )

    def plan(self, options: RunOptions, workers: Workers) -> Plan:
        old, golden, settings = self._old, self._golden, options.settings
        reused = sum(case_id in self._same for case_id, _ in old._store.runs.done(old.id))
        as_run = old._details.settings.model_dump(include=_AS_RUN)
        changes = {
            "scored_from": old.id,
            "cases": len(self.cases),
            "planned_trials": reused + len(self.cases) - len(self._same),
            "settings": settings.model_copy(update=as_run),
            "settings_folder": settings.root.resolve(),
        }
        if golden:
            changes |= {
                "golden_set": golden.fingerprint,
                "golden_file": golden.file,
                "all_scenarios": scenarios_of(golden.cases),
            }
        return Plan(
            stem=f"{old.name}-rescored",
            details=old._details.model_copy(update=changes),
            trials=Recorded(self._items(), _read),
            outside=OutsideTrials(old.summary.strays, old.summary.undeclared_tools),
        )

    def _items(self) -> Iterator[_Item]:
        for record in self._old._store.runs.trials(self._old.id):
            if case := self._same.get(record.case_id):
                yield case, record.data
        for case in self.cases:
            if case.id not in self._asked:
                yield case, "the run never asked this case"
            elif case.id not in self._same:
                yield case, "its question, history, inputs or follow-ups changed after the run"


def require_finished(old: Run) -> None:
    if not old.finished:
        remedy = " Finish it with `whichlayer run --resume`." if old._details.resumable else ""
        raise InputError(f"run '{old.name}' is unfinished, so it cannot be scored again.{remedy}")


def pending_again(case: Case, old: Trial, trace: Trace) -> PendingTrial:
    return PendingTrial(
        case=case,
        number=old.trial,
        trace=trace,
        recorded=old.recorded,
        exchange=old.exchange,
        later_turns=old.later_turns,
        cut_short=old.cut_short,
    )


def _read(store: "Store", hints: Hints, share: Sequence[_Item]) -> Iterator[PendingTrial]:
    for case, stored in share:
        if isinstance(stored, str):
            yield PendingTrial(case=case, number=0, why_missing=stored)
            continue
        old = TRIAL.validate_python(stored)
        if (trace := stored_trace(store, old, case, hints)) is not None:
            yield pending_again(case, old, trace)
        else:
            why = old.reason if old.missing else "its spans are no longer in the store"
            yield PendingTrial(case=case, number=old.trial, why_missing=why, exchange=old.exchange)
