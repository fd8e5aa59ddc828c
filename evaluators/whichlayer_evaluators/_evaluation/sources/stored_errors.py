"""A stored run's trials, of which only the checks that ended in an error are run again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from whichlayer_collector._dialects import Hints
from whichlayer_evaluators._evaluation.options import RunOptions
from whichlayer_evaluators._evaluation.plan import OutsideTrials, PendingTrial, Plan, Recorded
from whichlayer_evaluators._evaluation.sources.source import Source, changed_checks
from whichlayer_evaluators._evaluation.sources.stored_run import pending_again, require_finished
from whichlayer_evaluators._evaluation.workers import Workers
from whichlayer_evaluators._model import Case, InputError, Status, listed
from whichlayer_evaluators._runs import TRIAL, Run, cases_of, documents_of, stored_trace
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_Item = tuple[Case, Mapping[str, Any], Mapping[str, str]]
"""A case, a trial as it is stored, and fingerprints of documents to carry over."""


class StoredErrorsSource(Source):
    """The new run is whole: it has the other results as they were."""

    def __init__(self, old: Run) -> None:
        require_finished(old)
        self._old = old
        self.cases = tuple(cases_of(old))

    def plan(self, options: RunOptions, workers: Workers) -> Plan:
        old = self._old
        changes = {"scored_from": old.id, "settings": _settings_for(old, options.settings)}
        return Plan(
            stem=f"{old.name}-rescored",
            details=old._details.model_copy(update=changes),
            trials=Recorded(self._items(), _read),
            outside=OutsideTrials(old.summary.strays, old.summary.undeclared_tools),
            require_same_grading=self._require_same_grading,
        )

    def _items(self) -> Iterator[_Item]:
        cases, documents = {case.id: case for case in self.cases}, documents_of(self._old)
        for record in self._old._store.runs.trials(self._old.id):
            yield cases[record.case_id], record.data, documents
            documents = {}

    def _require_same_grading(self, scorer: Scorer) -> None:
        name, details = self._old.name, self._old._details
        if scorer.verifier != details.verifier:
            raise InputError(
                f"run '{name}' was graded by verifier {details.verifier}, and verifier"
                f" {scorer.verifier} would grade only a part of it. Leave out --only-errors."
            )
        if changed := changed_checks(scorer, details):
            raise InputError(
                f"the checks have changed since run '{name}': {listed(changed)}."
                " Leave out --only-errors."
            )


def _read(store: "Store", hints: Hints, share: Sequence[_Item]) -> Iterator[PendingTrial]:
    for case, stored, documents in share:
        trial = TRIAL.validate_python(stored)
        kept = {
            name: each for name, each in trial.checks.items() if each.status is not Status.ERROR
        }
        has_errors = len(kept) < len(trial.checks)
        if has_errors and (trace := stored_trace(store, trial, case, hints)):
            yield replace(pending_again(case, trial, trace), kept=kept, documents=documents)
        else:
            unchanged = replace(trial, judges=(), strays=0)
            yield PendingTrial(
                case=case, number=trial.trial, unchanged=unchanged, documents=documents
            )


def _settings_for(old: Run, current: Settings) -> Settings:
    """The run's own, so that old and new results agree. Only how judges are reached may change."""
    then = old._details.settings
    judges = current.judges or then.judges
    if {j.model for j in judges} != {j.model for j in then.judges}:
        raise InputError(
            f"run '{old.name}' had {listed(j.model for j in then.judges) or 'no judge'}, and"
            f" {listed(j.model for j in judges)} would grade only a part of it."
            " Leave out --only-errors."
        )
    limits = current.judging.model_dump(
        include={"concurrency", "max_cost", "cache"}, exclude_unset=True
    )
    return then.model_copy(
        update={
            "root": old._details.settings_folder,
            "judges": judges,
            "judging": then.judging.model_copy(update=limits),
            "prices": then.prices | current.prices,
        }
    )
