"""Putting people's grades into a finished run, where it had no verdict of its own."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from whichlayer_collector import Trace
from whichlayer_evaluators._decisions import gate_again
from whichlayer_evaluators._evaluation.writer import replace_trial
from whichlayer_evaluators._model import Case, Trial
from whichlayer_evaluators._runs import SUMMARY, Run, doubted, find_run, given_grades, story_of
from whichlayer_evaluators._runs.scores import packed
from whichlayer_evaluators._runs.totals import Totals
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.checks import Correctness
from whichlayer_evaluators._scoring.conversations import as_graded
from whichlayer_evaluators._scoring.grades import (
    CORRECTNESS,
    Grade,
    Grades,
    fingerprint_of,
    is_gradable,
    settled,
)
from whichlayer_evaluators._settings import Settings

_CORRECT = Grade(len(CORRECTNESS.grades) - 1)


class Regrader:
    """Diagnoses a trial again from the results that it has. No check runs, so no judge is paid."""

    def __init__(self, run: Run) -> None:
        self._run, self._details = run, run._details

    def answer_to_grade(self, trial: Trial) -> str | None:
        """The answer's fingerprint, if the trial is ungraded without a grade and not with one."""
        found = self._gradable(trial)
        return None if found is None else fingerprint_of(*found)

    def apply_grades(self, case_id: str, settings: Settings) -> None:
        """To each trial of the case, or take back those withdrawn. `total_again` must follow."""
        case = story_of(self._run, case_id).case
        applied: Grades | None = None
        # Somebody else may grade the same answer between our reading and our writing.
        while (grades := given_grades(self._run._store, settings, [case])) != applied:
            for trial in list(self._run.trials(case_id)):
                if found := self._gradable(trial):
                    new = self._regraded(trial, *found, grades.get(fingerprint_of(*found), ()))
                    if new != trial:
                        replace_trial(self._run, new)
            applied = grades

    def _gradable(self, trial: Trial) -> tuple[Trace, Case] | None:
        if trial.missing or (trial.graded and not trial.graded_by_people):
            return None
        story = story_of(self._run, trial.case, trial.trial)
        if story.trace is None:
            return None
        trace, case = doubted(story.trace, story.case, self._details.searching_agents), story.case
        is_open = (
            is_gradable(as_graded(trace, case), case, Correctness())
            and not self._regraded(trial, trace, case, ()).graded
            and self._regraded(trial, trace, case, [_CORRECT]).graded
        )
        return (trace, case) if is_open else None

    def _regraded(self, trial: Trial, trace: Trace, case: Case, grades: Sequence[Grade]) -> Trial:
        result = trial.checks[Correctness.name]
        result = result.machine or result
        if grades:
            passes_from = self._details.settings.thresholds.get(Correctness.name, 1)
            result = settled(result, grades, passes_from)
        checks = {**trial.checks, Correctness.name: result}
        new = self._scorer.score(trace, case, checks, made_elsewhere=self._details.made_elsewhere)
        # What a replay proved stands for as long as the diagnosis suspects the same layer.
        if trial.proof is not None and trial.proof.suspected != new.cause:
            trial = replace(trial, confirmed=None, also_confirmed=(), proof=None)
        if trial.proof is None:
            trial = replace(trial, cause=new.cause, also=new.also, reason=new.reason)
            trial = replace(trial, turn=new.turn, step=new.step, patterns=new.patterns)
        return replace(trial, checks=new.checks, bucket=new.bucket, outcome_cost=new.cost)

    @cached_property
    def _scorer(self) -> Scorer:
        offline = {"judges": (), "rubrics": (), "verifier": Settings().verifier}
        scorer = Scorer(self._details.settings.model_copy(update=offline), dry_run=True)
        scorer.layers = dict(self._details.layers)
        return scorer


_behind: set[str] = set()
_totalling = threading.Lock()


def total_again(run: Run) -> None:
    """One pass over the trials, and then the run's gate, if it had one.

    Of the calls that wait for a pass to end, one makes the next.
    """
    _behind.add(run.id)
    with _totalling:
        if run.id in _behind:
            _behind.discard(run.id)
            # Another process that totals it meanwhile may have saved trials that our pass lacks.
            while not _revise(find_run(run._store, run.id)):
                pass
            gate_again(find_run(run._store, run.id))


def _revise(run: Run) -> bool:
    settings, old = run._details.settings, run.summary
    totals = Totals(dict(run._details.layers), settings.costs, settings.verifier.threshold)
    for trial in run.trials():
        totals.add(trial)
    new = replace(
        totals.summary(),
        strays=old.strays,
        undeclared_tools=old.undeclared_tools,
        unknown_ids=old.unknown_ids,
        misspelt_names=old.misspelt_names,
    )
    data = SUMMARY.dump_python(new, mode="json")
    return run._store.runs.revise(run._record, data, packed(totals.card()))
