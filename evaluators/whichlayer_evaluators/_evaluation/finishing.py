"""Keeping a run's totals and scorecard, so that a page need not read every trial."""

import time
from collections.abc import Iterable
from dataclasses import replace

from whichlayer_evaluators._evaluation.misspelt import misspelt_names
from whichlayer_evaluators._evaluation.unknown_ids import unknown_ids
from whichlayer_evaluators._model import Trial
from whichlayer_evaluators._runs import SUMMARY, Run, cases_of, find_run
from whichlayer_evaluators._runs.scores import Scorekeeper, packed, scores_of
from whichlayer_evaluators._runs.totals import Summary, Totals

_QUICK_TO_READ = 100
"""Trials. With no more than this, a page totals them itself."""
_LEAST_SECONDS_APART = 5
_MOST_SHARE_OF_TIME = 0.02


def finish_run(run: Run, *, strays: int = 0, undeclared_tools: Iterable[str] = ()) -> Run:
    """The arguments are what was seen outside the trials."""
    summary, card, consulted = _one_pass(run)
    summary = replace(
        summary,
        strays=summary.strays + strays,
        unknown_ids=unknown_ids(run, cases_of(run)),
        misspelt_names=misspelt_names(run._details, cases_of(run), consulted),
        undeclared_tools=tuple(sorted({*summary.undeclared_tools, *undeclared_tools})),
    )
    run._store.runs.finish(run.id, SUMMARY.dump_python(summary, mode="json"), card)
    return find_run(run._store, run.id)


def revise_totals(run: Run) -> Run:
    """Total the causes again, after some were confirmed or replaced. No score can have changed."""
    while (run := find_run(run._store, run.id)).finished:
        new, card, _ = _one_pass(run)
        new = replace(
            run.summary, causes=new.causes, scenarios=new.scenarios, confirmation=new.confirmation
        )
        # If another process has revised them meanwhile, it saved trials that this pass may lack.
        if run._store.runs.revise(run._record, SUMMARY.dump_python(new, mode="json"), card):
            return find_run(run._store, run.id)
    TotalsSoFar(run).add(())
    return run


def _one_pass(run: Run) -> tuple[Summary, bytes, set[str]]:
    """The totals, the scorecard, and the names that the trials consulted."""
    consulted: set[str] = set()
    totals, scorekeeper = _no_totals(run), Scorekeeper()
    for trial in run.trials():
        totals.add(trial)
        consulted.update(trial.consulted)
        scorekeeper.add(scores_of(trial, run._details.settings.verifier.threshold))
    return totals.summary(), packed(scorekeeper.card()), consulted


def _no_totals(run: Run) -> Totals:
    return Totals(dict(run._details.layers), run._details.settings.costs)


class TotalsSoFar:
    """Keeps an unfinished run's totals in the store, now and then."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._totals: Totals | None = None
        self._trials = 0
        self._due = 0.0

    def add(self, saved: Iterable[Trial]) -> None:
        if self._totals is None:
            # A resumed run has earlier trials too.
            self._totals, saved = _no_totals(self._run), self._run.trials()
        for trial in saved:
            self._totals.add(trial)
            self._trials += 1
        if time.monotonic() >= self._due:
            self.keep()

    def keep(self) -> None:
        if self._totals is None or self._trials <= _QUICK_TO_READ:
            return
        began = time.monotonic()
        summary = SUMMARY.dump_python(self._totals.summary(), mode="json")
        self._run._store.runs.keep_totals_so_far(self._run.id, summary)
        taken = time.monotonic() - began
        self._due = began + max(_LEAST_SECONDS_APART, taken / _MOST_SHARE_OF_TIME)


def as_last_totalled(run: Run) -> Run:
    """The same run. If it is large and unfinished, its summary may lack the newest trials."""
    glance = Run(run._store, run._record)
    if run._record.totals is not None:
        glance.summary = SUMMARY.validate_python(run._record.totals)
    return glance
