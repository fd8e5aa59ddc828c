"""Keeping a run's totals and scorecard, so that a page need not read every trial."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from whichlayer_evaluators._evaluation.misspelt import misspelt_names
from whichlayer_evaluators._evaluation.plan import OutsideTrials
from whichlayer_evaluators._evaluation.unknown_ids import NeverFound, unknown_ids
from whichlayer_evaluators._evaluation.workers import Workers
from whichlayer_evaluators._runs import SUMMARY, Run, cases_of, find_run, saved_trials
from whichlayer_evaluators._runs.scorecards import packed
from whichlayer_evaluators._runs.totals import Summary, Totals

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_QUICK_TO_READ = 100
"""Trials. With no more than this, a page totals them itself."""
_LEAST_SECONDS_APART = 5
# Recorded trials come quickly, and most such runs are over by then.
_SECONDS_BEFORE_THE_FIRST = 15
_MOST_SHARE_OF_TIME = 0.02


class _Totalled(NamedTuple):
    summary: Summary
    scorecard: bytes
    consulted: set[str]
    """The names of the tools and sources that the trials used."""
    never_found: NeverFound


def finish_run(
    run: Run, outside: OutsideTrials | None = None, workers: Workers | None = None
) -> Run:
    outside = outside or OutsideTrials()
    found = _one_pass(run) if workers is None else workers.call(_totalling, run.id)
    summary = replace(
        found.summary,
        strays=found.summary.strays + outside.strays,
        unknown_ids=unknown_ids(run, cases_of(run), found.never_found),
        misspelt_names=misspelt_names(run._details, cases_of(run), found.consulted),
        undeclared_tools=tuple(
            sorted({*found.summary.undeclared_tools, *outside.undeclared_tools})
        ),
    )
    run._store.runs.finish(run.id, SUMMARY.dump_python(summary, mode="json"), found.scorecard)
    return find_run(run._store, run.id)


def revise_totals(run: Run) -> Run:
    """Total the causes again, after some were confirmed or replaced. No score can have changed."""
    while (run := find_run(run._store, run.id)).finished:
        new, card, *_ = _one_pass(run)
        new = replace(
            run.summary, causes=new.causes, scenarios=new.scenarios, confirmation=new.confirmation
        )
        # If another process has revised them meanwhile, it saved trials that this pass may lack.
        if run._store.runs.revise(run._record, SUMMARY.dump_python(new, mode="json"), card):
            return find_run(run._store, run.id)
    if run.summary.trials > _QUICK_TO_READ:
        _keep_so_far(run, run.summary)
    return run


def _totalling(store: "Store") -> Callable[[str], _Totalled]:
    return lambda run_id: _one_pass(find_run(store, run_id))


def _one_pass(run: Run) -> _Totalled:
    """Over the stored trials, so the totals are the same whichever processes saved them."""
    settings = run._details.settings
    totals = Totals(dict(run._details.layers), settings.costs, settings.verifier.threshold)
    consulted: set[str] = set()
    never_found = NeverFound()
    for trial in run.trials():
        totals.add(trial)
        consulted.update(trial.consulted)
        never_found.add(trial)
    return _Totalled(totals.summary(), packed(totals.card()), consulted, never_found)


class TotalsSoFar:
    """Keeps an unfinished run's totals in the store, now and then."""

    def __init__(self, run: Run, workers: Workers, *, at_once: bool) -> None:
        self._run, self._workers = run, workers
        self._due = 0.0 if at_once else time.monotonic() + _SECONDS_BEFORE_THE_FIRST

    def keep_if_due(self, saved: int) -> None:
        if time.monotonic() >= self._due and saved < self._run._details.planned_trials:
            self.keep(saved)

    def keep(self, saved: int) -> None:
        if saved <= _QUICK_TO_READ:
            return
        began = time.monotonic()
        _keep_so_far(self._run, self._workers.call(_totalling, self._run.id).summary)
        taken = time.monotonic() - began
        self._due = began + max(_LEAST_SECONDS_APART, taken / _MOST_SHARE_OF_TIME)


def _keep_so_far(run: Run, summary: Summary) -> None:
    run._store.runs.keep_totals_so_far(run.id, SUMMARY.dump_python(summary, mode="json"))


def as_last_totalled(run: Run) -> Run:
    """The same run. If it is large and still running, its summary may lack the newest trials."""
    from whichlayer_collector._store import StoreError

    if run.finished:
        return run
    glance, totals = Run(run._store, run._record), run._record.totals
    kept = None if totals is None else SUMMARY.validate_python(totals)
    if kept is not None and (run.state == "running" or kept.trials == saved_trials(run)):
        glance.summary = kept
    elif glance.summary.trials > _QUICK_TO_READ:
        # A process that was killed did not total its last trials. That is done once, here.
        with suppress(StoreError):
            _keep_so_far(run, glance.summary)
    return glance
