"""Two stored runs: which two by default, how their agents differ, and their trials of a case."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from whichlayer_evaluators._decisions.comparison.records import CaseChange
from whichlayer_evaluators._decisions.comparison.shared import on_shared_checks
from whichlayer_evaluators._decisions.pairing import lined_up, only_cases, shared_cases
from whichlayer_evaluators._model import Trial
from whichlayer_evaluators._runs import (
    SCORECARD_FILTERS,
    KeptVerdict,
    Remembered,
    Run,
    cases_asked,
    find_among,
    is_usable_mark,
    places_of,
    rows_matching,
)
from whichlayer_evaluators._runs.scorecards import Scorecard
from whichlayer_evaluators._runs.scores import Scores

_IndexedCard = tuple[Scorecard, dict[tuple[str, int], int]]
"""With the row of each case's id and trial's number."""
_cards = Remembered[_IndexedCard](most=4)


class SetupDifference(NamedTuple):
    what: str
    base: str
    new: str


def runs_to_compare(
    runs: Sequence[Run], verdicts: Mapping[str, KeptVerdict], base: Run | None, new: Run | None
) -> tuple[Run | None, Run | None]:
    """Fills in the new run and its base from `runs`, which has the newest first.

    The base is the marked baseline, or else that of the new run's gate, or else the run before
    that asked the same cases. A run that failed its gate is not picked unless it is marked.
    """
    others = [run for run in runs if base is None or run.id != base.id]
    later = new or min(others, key=lambda run: not run.finished, default=None)
    if base is not None or later is None:
        return base, later
    gated_against = own.baseline_id if (own := verdicts.get(later.id)) else None
    failed = {id for id, verdict in verdicts.items() if verdict.state == "failed"}
    began, asked = later.created_at, cases_asked(later)
    others = [run for run in runs if run.id != later.id]
    for run in filter(is_usable_mark, others):
        # Its golden set may have been edited since, but must not be another one.
        if cases_asked(run)[0] == asked[0] or _shares_a_file(run, later):
            return run, later

    def unlikeness(run: Run) -> tuple[bool, ...]:
        is_other = cases_asked(run) != asked
        return run.id != gated_against, not run.finished, run.created_at > began, is_other

    sound = (run for run in others if run.id not in failed)
    return min(sound, key=unlikeness, default=None), later


def _shares_a_file(one: Run, other: Run) -> bool:
    return one._details.golden_file == other._details.golden_file


def setup_differences(base: Run, new: Run) -> list[SetupDifference]:
    """What the runs record of the agent, where it is not the same."""
    before, after = _setup(base), _setup(new)
    rows = (
        SetupDifference(k, before.get(k, "not set"), after.get(k, "not set"))
        for k in before | after
    )
    return [row for row in rows if row.base != row.new]


def _setup(run: Run) -> dict[str, str]:
    details = run._details
    setup = {"Target": details.target, "Trials a case": str(details.settings.trials)}
    if commit := details.commit:
        setup["Commit"] = commit.id[:12] + (", with uncommitted changes" if commit.dirty else "")
    values = details.values.items()
    return setup | {f"Value {k}": json.dumps(v, ensure_ascii=False) for k, v in values}


class ComparedRun:
    """A run's trials as a comparison with another grades them: by the checks that both have."""

    def __init__(self, run: Run, other: Run) -> None:
        self._run = run
        self._card, self._rows = _cards.get([run, other], lambda: _shared_card(run, other))

    def trials(self, case: str) -> Iterator[Trial]:
        return map(self._regraded, self._run.trials(case))

    def find(self, filters: Mapping[str, str], skip: int, most: int) -> tuple[int, list[Trial]]:
        """As `find_trials`."""
        places = places_of(self._card.only(rows_matching(self._card, filters)))
        others = {name: value for name, value in filters.items() if name not in SCORECARD_FILTERS}
        return find_among(self._run, places, others, skip, most, self._regraded)

    def _regraded(self, trial: Trial) -> Trial:
        # A run that is still running may have saved it since.
        if (row := self._rows.get((trial.case, trial.trial))) is None:
            return trial
        bucket, cause = self._card.bucket[row], self._card.cause[row]
        if (bucket, cause) == (trial.bucket, trial.cause):
            return trial
        return replace(trial, bucket=bucket, cause=cause, reason=self._card.reason[row])


def _shared_card(run: Run, other: Run) -> _IndexedCard:
    both = lined_up([Scores.of(run), Scores.of(other)])
    common = shared_cases(both)
    card = on_shared_checks([only_cases(each, common) for each in both])[0].card
    return card, {place: row for row, place in enumerate(places_of(card))}


def side_by_side(
    base: Run | ComparedRun, new: Run | ComparedRun, change: CaseChange
) -> tuple[Trial, Trial]:
    """The failing trial of the run that did worse, and a passing one of the other."""
    fell = change.new_passed * change.base_graded < change.base_passed * change.new_graded
    better, worse = (base, new) if fell else (new, base)
    good = min(better.trials(change.case), key=lambda trial: not trial.passed)
    bad = next(trial for trial in worse.trials(change.case) if trial.trial == change.trial)
    return (good, bad) if fell else (bad, good)
