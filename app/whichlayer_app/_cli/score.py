"""The command `score`."""

import gc
from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from whichlayer_app._cli import filters
from whichlayer_app._cli.cluster import Address, open_cluster
from whichlayer_app._cli.gate import Baseline, Gated, Gating, Rules, on_start
from whichlayer_app._cli.run_options import DryRun, Judges, MaxCost, Name, golden_set, warn
from whichlayer_app._cli.scored_traces import STORE, chosen_traces
from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import reserved_output, show

# Scoring makes many short-lived objects and few cycles, which the default looks for far too often.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def score(
    cases: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The golden set. With --run, a corrected one."),
    ] = None,
    answers: Annotated[
        str | None, typer.Option(metavar="FILE", help="Answers that were recorded elsewhere.")
    ] = None,
    traces: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="An OTLP file, or store for the traces in the store."),
    ] = None,
    since: filters.Since = None,
    until: filters.Until = None,
    tag: filters.Tags = None,
    run: Annotated[
        str | None,
        typer.Option("--run", metavar="RUN", help="A run to score again: a name, id or latest."),
    ] = None,
    only_errors: Annotated[
        bool, typer.Option("--only-errors", help="With --run, redo only the checks that errored.")
    ] = False,
    cluster: Address = None,
    name: Name = None,
    judge: Judges = None,
    max_cost: MaxCost = None,
    dry_run: DryRun = False,
    gate: Gated = False,
    rule: Rules = None,
    baseline: Baseline = None,
) -> None:
    """Score an answers file, traces, or a stored run again, as a new run. No agent is called."""
    from whichlayer_app._cli.progress import RunProgress
    from whichlayer_app._reports import estimate_lines, render_text
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._cases import read_answers
    from whichlayer_evaluators._evaluation import (
        estimate_again,
        estimate_answers,
        estimate_errors,
        estimate_traces,
        score_again,
        score_answers,
        score_errors,
        score_traces,
        with_judges,
    )
    from whichlayer_evaluators._runs import Run, find_run
    from whichlayer_evaluators._settings import load_settings

    if sum(given is not None for given in (answers, traces, run)) != 1:
        raise InputError(
            "give either --answers FILE, --traces FILE or --run RUN, to say what to score."
        )
    if (since or until or tag) and traces != STORE:
        raise InputError("--since, --until and --tag pick stored traces. Give --traces store.")
    if only_errors and (run is None or cases is not None):
        raise InputError("--only-errors goes with --run RUN, and uses that run's own cases.")
    if cluster is not None and (answers is not None or only_errors):
        raise InputError("--cluster goes with --traces or --run, and not with --only-errors.")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    settings = with_judges(load_settings(), judge or None, max_cost)
    with (
        reserved_output() as results,
        open_store() as store,
        open_cluster(None if dry_run else cluster, store, settings) as workers,
    ):
        scoring: Callable[..., Run]
        if answers is not None:
            file = read_answers(answers, golden_set(cases, settings))
            warn(file.warnings)
            estimating = partial(estimate_answers, file, settings)
            scoring = partial(score_answers, file, settings, store, source=answers)
        elif traces is not None:
            if (golden := golden_set(cases, settings)) is None:
                raise InputError("no golden set to match the traces to. Give --cases FILE.")
            given = chosen_traces(store, traces, since, until, tag), golden, settings, store
            stored = traces == STORE
            estimating = partial(estimate_traces, *given, source=traces, leave_out_runs=stored)
            scoring = partial(score_traces, *given, source=traces, leave_out_runs=stored)
        elif run is not None and only_errors:
            old = find_run(store, run)
            estimating = partial(estimate_errors, old, settings)
            scoring = partial(score_errors, old, settings)
        elif run is not None:
            old = find_run(store, run)
            golden = None if cases is None else golden_set(cases, settings)
            if old._details.settings.judges and not settings.judges:
                warn([f"'{old.name}' had a judge, and none is set now. Give --judge MODEL."])
            estimating = partial(estimate_again, old, golden, settings)
            scoring = partial(score_again, old, golden, settings)
        if workers is not None:
            scoring = partial(scoring, cluster=workers)
        gating = None
        if gate or rule or baseline:
            known = file.golden if answers is not None else None if only_errors else golden
            labelled = known.cases if known else None
            gating = Gating.prepare(settings, store, rule, baseline, labelled, name=name)
        if dry_run:
            print(*estimate_lines(estimating()), sep="\n", file=results)
            if gating:
                gating.dry_run()
            return
        with RunProgress() as progress:
            start = on_start(gating, progress.start)
            made = scoring(name=name, on_start=start, on_trial=progress.advance)
        show(render_text(made), results)
        if gating:
            gating.finish(made, results)
