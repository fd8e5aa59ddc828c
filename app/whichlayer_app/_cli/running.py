"""The command `run`."""

from functools import partial
from typing import Annotated

import typer

from whichlayer_app._cli.confirming import Confirm, Corpus, confirmed
from whichlayer_app._cli.gate import Baseline, Gated, Rules
from whichlayer_app._cli.run_options import DryRun, Judges, MaxCost, Name, golden_set, warn
from whichlayer_app._cli.several import run_several
from whichlayer_app._cli.stopping import OrderlyStop
from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import reserved_output


def run(
    context: typer.Context,
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TARGET...",
            help="file.py:function, package.module:function, or a target named in the settings."
            " Several run in parallel.",
        ),
    ] = None,
    cases: Annotated[
        str | None, typer.Option(metavar="FILE", help="The golden set: a file or a URL.")
    ] = None,
    name: Name = None,
    trials: Annotated[
        int | None, typer.Option(metavar="K", help="How many times to ask each case.")
    ] = None,
    scenario: Annotated[
        list[str] | None, typer.Option(metavar="S", help="Only this scenario. May be repeated.")
    ] = None,
    values: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="An argument for the agent. May be repeated."
        ),
    ] = None,
    concurrency: Annotated[
        int | None, typer.Option(metavar="N", help="How many trials run at once.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The time limit of one turn.")
    ] = None,
    allow_writes: Annotated[
        bool,
        typer.Option(
            "--allow-writes",
            help="Let every tool run, for a sandbox: undeclared ones and those that write.",
        ),
    ] = False,
    replay: Annotated[
        str | None, typer.Option(metavar="RUN", help="Serve searches and tools from this run.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="With --replay, let no search or tool run live.")
    ] = False,
    confirm: Confirm = False,
    corpus: Corpus = None,
    judge: Judges = None,
    max_cost: MaxCost = None,
    dry_run: DryRun = False,
    gate: Gated = False,
    rule: Rules = None,
    baseline: Baseline = None,
    resume: Annotated[
        bool,
        typer.Option(
            "--resume", help="Finish the run named in place of TARGET, or the last stopped one."
        ),
    ] = False,
    allow_changes: Annotated[
        bool,
        typer.Option("--allow-changes", help="With --resume, go on though the agent has changed."),
    ] = False,
) -> None:
    """Run an agent on a golden set, and say which layer to fix first."""
    from whichlayer._guard import guard
    from whichlayer._runtime import replay_until_exit
    from whichlayer_app._cli.making import GateFlags, make_and_report
    from whichlayer_app._cli.values import read_values
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._evaluation import (
        RunOptions,
        Target,
        overridden,
        with_corpus,
        with_judges,
    )
    from whichlayer_evaluators._evaluation.sources import (
        Source,
        TargetSource,
        UnfinishedRunSource,
        find_unfinished,
    )
    from whichlayer_evaluators._settings import load_settings

    first, more = (targets[0], targets[1:]) if targets else (None, [])
    if strict and replay is None:
        raise InputError("--strict forbids live calls in a replay. Give --replay RUN too.")
    if allow_changes and not resume:
        raise InputError("--allow-changes is for finishing a stopped run. Give --resume too.")
    if replay is not None and allow_writes:
        warn(["a replay runs no tool that writes, so --allow-writes does nothing"])
    if resume and more:
        raise InputError("--resume finishes one run at a time. Name one.")
    others = cases, name, trials, scenario or None, concurrency, timeout, corpus
    has_others = allow_writes or replay or judge or dry_run or any(o is not None for o in others)
    if resume and has_others:
        raise InputError(
            "--resume uses the target, cases and settings that the run recorded."
            " Leave out the other options, apart from --confirm, --max-cost, the gate's"
            " and --set for a masked value."
        )
    flags, typed = GateFlags(gate, rule, baseline), partial(read_values, values or ())
    source: Source
    if not resume:
        given = {"trials": trials, "concurrency": concurrency, "timeout": timeout}
        settings = with_judges(overridden(load_settings(), **given), judge or None, max_cost)
        settings = with_corpus(settings, corpus, confirm)
        target = Target.find(first, settings)
        if (golden := golden_set(cases, settings)) is None:
            raise InputError("no golden set. Give --cases FILE, or `whichlayer init` to start one.")
        if targets and more:
            run_several(context, targets, golden, settings)
        source = TargetSource(
            target,
            golden,
            values=typed,
            scenarios=scenario or (),
            allow_writes=allow_writes,
            replay=replay,
            strict=strict,
        )
    # The store comes first, since loading the agent may change the working folder.
    with (
        OrderlyStop() as stop,
        reserved_output() as results,
        open_store() as store,
        guard.ready(ends_process=True),
    ):
        if (stopped := find_unfinished(store, first) if resume else None) is not None:
            source = UnfinishedRunSource(stopped, values=typed, allow_changes=allow_changes)
            target, name, replay = source.target, stopped.name, stopped._details.replay_of
            settings = with_judges(source.settings, max_cost=max_cost)
            if any(flags):
                settings = settings.model_copy(update={"gate": load_settings().gate})
        if replay is not None and not dry_run:
            replay_until_exit()
        make_and_report(
            source,
            RunOptions(settings=settings, store=store, name=name, interrupt=stop.interrupt),
            flags,
            results,
            trials=settings.trials,
            dry_run=dry_run,
            resumed=stopped,
            then=(lambda made: confirmed(made, target.load())) if confirm else None,
        )
