"""The one way that a run is made: plan it, score and save its trials, and total them."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing

from whichlayer_evaluators._evaluation.finishing import TotalsSoFar, finish_run
from whichlayer_evaluators._evaluation.heartbeat import Heartbeat
from whichlayer_evaluators._evaluation.one_by_one import score_one_by_one
from whichlayer_evaluators._evaluation.options import Progress, RunOptions
from whichlayer_evaluators._evaluation.plan import Live, Plan, SourceStopped
from whichlayer_evaluators._evaluation.shares import score_in_shares
from whichlayer_evaluators._evaluation.sources import Source
from whichlayer_evaluators._evaluation.starting import choose_name, create_run
from whichlayer_evaluators._evaluation.workers import (
    OBJECTS_BETWEEN_COLLECTIONS,
    LocalWorkers,
    Workers,
    WorkersFailed,
)
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._runs import Run, given_grades, saved_trials
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.judges.client import JudgeStopped


def make_run(source: Source, options: RunOptions) -> Run:
    """What is sure to fail is refused before there is a run, and before the agent is called."""
    choose_name(options.name, "")
    with ExitStack() as stack:
        workers: Workers = options.cluster or stack.enter_context(
            LocalWorkers(options.store, options.processes)
        )
        plan = source.plan(options, workers)
        scorer, trials = _scorer(source, plan, options), plan.trials
        if isinstance(trials, Live):
            make_trials = stack.enter_context(trials.open(scorer))
        else:
            stack.callback(gc.set_threshold, *gc.get_threshold())
            gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        name = choose_name(options.name, plan.stem)
        run = plan.continues or create_run(
            options.store, name, plan.details, source.cases, scorer, options.id
        )
        heartbeat = stack.enter_context(Heartbeat(run, options.interrupt))
        options.on_start(run)
        so_far = TotalsSoFar(run, workers, at_once=isinstance(trials, Live))
        progress = _progress_of(run) if plan.continues else Progress()
        options.on_progress(progress)

        def count(saved: Progress) -> None:
            nonlocal progress
            progress = progress.plus(saved)
            so_far.keep_if_due(progress.saved)
            options.on_progress(progress)
            if heartbeat.must_stop and progress.saved < plan.details.planned_trials:
                raise SourceStopped("the run was asked to stop.")

        try:
            if isinstance(trials, Live):
                with closing(make_trials(_not_yet_made(run, source.cases))) as made:
                    score_one_by_one(made, run, scorer, count)
            elif scorer.judges and options.cluster is None:
                # One process keeps the judges' limits on calls and cost, and mostly waits for them.
                read = trials.read_here(options.store, scorer.settings.hints)
                score_one_by_one(read, run, scorer, count)
            else:
                score_in_shares(trials, run, scorer, options.checks, workers, count)
            return finish_run(run, plan.outside, workers)
        except (JudgeStopped, SourceStopped, WorkersFailed) as stop:
            raise type(stop)(f"{stop} {_way_on(run)}") from None
        except KeyboardInterrupt:
            # Recorded trials may be too many to total while the user waits for the prompt.
            if isinstance(trials, Live):
                so_far.keep(progress.saved)
            raise


def _scorer(source: Source, plan: Plan, options: RunOptions) -> Scorer:
    details, require_same = plan.details, plan.require_same_grading
    scorer = Scorer(
        details.settings,
        options.checks,
        as_in=details.layers if require_same else None,
        grades=given_grades(options.store, options.settings, source.cases),
    )
    if require_same:
        require_same(scorer)
    return scorer


def _progress_of(run: Run) -> Progress:
    rate = run.summary.rates["pass_rate"]
    return Progress(run.summary.trials, rate.graded - rate.passed, rate.ungraded)


def _not_yet_made(run: Run, cases: Sequence[Case]) -> Iterator[tuple[Case, int]]:
    done = run._store.runs.done(run.id)
    # Round by round, so that a stopped run has seen as many cases as it could.
    return (
        (case, number)
        for number in range(run._details.settings.trials)
        for case in cases
        if (case.id, number) not in done
    )


def _way_on(run: Run) -> str:
    details = run._details
    saved = f"{saved_trials(run):,} of {details.planned_trials:,} trials"
    if details.resumable:
        return f"{saved} are saved. To finish: whichlayer run --resume {run.id}"
    has_cache = details.settings.judges and details.settings.judging.cache
    cached = " Replies so far come from the cache." if has_cache else ""
    return f"{saved} are saved in '{run.name}'. To finish, start it again.{cached}"
