"""The command `score`."""

from typing import Annotated

import typer

from whichlayer_app._cli import filters
from whichlayer_app._cli.cluster import Address, open_cluster
from whichlayer_app._cli.gate import Baseline, Gated, Rules
from whichlayer_app._cli.run_options import DryRun, Judges, MaxCost, Name, golden_set, warn
from whichlayer_app._cli.stopping import OrderlyStop
from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import reserved_output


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
    processes: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="How many processes score. By default, as many as gain."
        ),
    ] = None,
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
    from whichlayer_app._cli.making import GateFlags, make_and_report
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._cases import read_answers
    from whichlayer_evaluators._evaluation import RunOptions, sources, with_judges
    from whichlayer_evaluators._runs import find_run
    from whichlayer_evaluators._settings import load_settings

    if sum(given is not None for given in (answers, traces, run)) != 1:
        raise InputError(
            "give either --answers FILE, --traces FILE or --run RUN, to say what to score."
        )
    if (since or until or tag) and traces != sources.STORE:
        raise InputError("--since, --until and --tag pick stored traces. Give --traces store.")
    if only_errors and (run is None or cases is not None):
        raise InputError("--only-errors goes with --run RUN, and uses that run's own cases.")
    if cluster is not None and processes is not None:
        raise InputError("--processes is for this machine, and --cluster for others. Give one.")
    settings = with_judges(load_settings(), judge or None, max_cost)
    with (
        OrderlyStop() as stop,
        reserved_output() as results,
        open_store() as store,
        open_cluster(None if dry_run else cluster, store, settings) as workers,
    ):
        source: sources.Source
        if answers is not None:
            file = read_answers(answers, golden_set(cases, settings))
            warn(file.warnings)
            source = sources.AnswersSource(file, answers)
        elif traces is not None:
            if (golden := golden_set(cases, settings)) is None:
                raise InputError("no golden set to match the traces to. Give --cases FILE.")
            search = None
            if since or until or tag:
                search = filters.read_search(since, until, None, tag, None, None, None)
            source = sources.TracesSource(traces, golden, search)
        elif run is not None and only_errors:
            source = sources.StoredErrorsSource(find_run(store, run))
        elif run is not None:
            old = find_run(store, run)
            golden = None if cases is None else golden_set(cases, settings)
            if old._details.settings.judges and not settings.judges:
                warn([f"'{old.name}' had a judge, and none is set now. Give --judge MODEL."])
            source = sources.StoredRunSource(old, golden)
        options = RunOptions(
            settings=settings,
            store=store,
            name=name,
            processes=processes,
            cluster=workers,
            interrupt=stop.interrupt,
        )
        make_and_report(source, options, GateFlags(gate, rule, baseline), results, dry_run=dry_run)
