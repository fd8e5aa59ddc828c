"""The command `run`."""

from typing import Annotated

import typer

from whichlayer_app._cli.confirming import Confirm, Corpus, confirmed
from whichlayer_app._cli.gate import Baseline, Gated, Gating, Rules, on_start
from whichlayer_app._cli.run_options import DryRun, Judges, MaxCost, Name, golden_set, warn
from whichlayer_app._cli.several import run_several
from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import reserved_output, show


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
        float | None, typer.Option(metavar="SECONDS", help="The time limit of one trial.")
    ] = None,
    allow_writes: Annotated[
        bool, typer.Option("--allow-writes", help="Let tools that are declared to write run.")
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
            "--resume", help="Finish the run named in place of TARGET, or the last unfinished one."
        ),
    ] = False,
) -> None:
    """Run an agent on a golden set, and say which layer to fix first."""
    from whichlayer._guard import guard
    from whichlayer._runtime import replay_until_exit
    from whichlayer_app._cli.progress import RunProgress
    from whichlayer_app._cli.values import read_values
    from whichlayer_app._reports import estimate_lines, render_text
    from whichlayer_app._targets import agent_of, find_target
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._evaluation import (
        estimate_run,
        in_scenarios,
        overridden,
        run_agent,
        with_corpus,
        with_judges,
    )
    from whichlayer_evaluators._settings import load_settings

    target, more = (targets[0], targets[1:]) if targets else (None, [])
    if strict and replay is None:
        raise InputError("--strict forbids live calls in a replay. Give --replay RUN too.")
    if replay is not None and allow_writes:
        warn(["a replay runs no tool that writes, so --allow-writes does nothing"])
    if resume and more:
        raise InputError("--resume finishes one run at a time. Name one.")
    if resume:
        others = cases, name, trials, scenario or None, concurrency, timeout, corpus
        if allow_writes or replay or judge or dry_run or any(other is not None for other in others):
            raise InputError(
                "--resume uses the target, cases and settings that the run recorded."
                " Leave out the other options, apart from --confirm, --max-cost, the gate's"
                " and --set for a masked value."
            )
        _resume(target, values or [], max_cost, confirm, gate, rule, baseline)
        return
    settings = overridden(load_settings(), trials=trials, concurrency=concurrency, timeout=timeout)
    settings = with_corpus(with_judges(settings, judge or None, max_cost), corpus, confirm)
    target, folder = find_target(target, settings)
    golden = golden_set(cases, settings)
    if golden is None:
        raise InputError("no golden set. Give --cases FILE, or `whichlayer init` to start one.")
    if targets and more:
        for each in more:
            find_target(each, settings)
        run_several(context, targets, golden, settings)
    # The store comes first, since loading the agent may change the working folder.
    with reserved_output() as results, open_store() as store, guard.ready(ends_process=True):
        gating = None
        if gate or rule or baseline:
            chosen = in_scenarios(golden.cases, scenario or ())
            gating = Gating.prepare(
                settings, store, rule, baseline, chosen, settings.trials, name=name
            )
        if dry_run:
            expected = estimate_run(golden, settings, store, target, scenario or ())
            print(*estimate_lines(expected), sep="\n", file=results)
            if gating:
                gating.dry_run()
            return
        if replay is not None:
            replay_until_exit()
        agent = agent_of(target, folder, settings)
        with RunProgress() as progress:
            made = run_agent(
                agent,
                golden,
                settings,
                store,
                name=name,
                target=target,
                target_folder=folder,
                values=read_values(values or (), agent),
                scenarios=scenario or (),
                allow_writes=allow_writes,
                replay=replay,
                strict=strict,
                on_start=on_start(gating, progress.start),
                on_trial=progress.advance,
            )
        if confirm:
            made = confirmed(made, agent)
        show(render_text(made), results)
        if gating:
            gating.finish(made, results)


def _resume(
    reference: str | None,
    values: list[str],
    max_cost: float | None,
    confirm: bool,
    gate: bool,
    rule: list[str] | None,
    baseline: list[str] | None,
) -> None:
    from whichlayer._guard import guard
    from whichlayer._runtime import replay_until_exit
    from whichlayer_app._cli.progress import RunProgress
    from whichlayer_app._cli.values import give_values_again
    from whichlayer_app._reports import render_text
    from whichlayer_app._targets import agent_of
    from whichlayer_evaluators._evaluation import resume, unfinished_run
    from whichlayer_evaluators._runs import current_commit
    from whichlayer_evaluators._settings import load_settings

    with reserved_output() as results, open_store() as store, guard.ready(ends_process=True):
        stopped = unfinished_run(store, reference)
        gating = None
        if gate or rule or baseline:
            then = {"root": stopped._details.settings_folder, "gate": load_settings().gate}
            settings = stopped._details.settings.model_copy(update=then)
            gating = Gating.prepare(
                settings, store, rule, baseline, trials=settings.trials, name=stopped.name
            )
        if stopped._details.replay_of is not None:
            replay_until_exit()
        if current_commit(stopped._details.target_folder) != stopped._details.commit:
            warn([f"the code has changed since '{stopped.name}' began, so it will mix versions"])
        give_values_again(stopped, values)
        with RunProgress() as progress:
            made = resume(
                stopped,
                max_cost=max_cost,
                on_start=on_start(gating, progress.start),
                on_trial=progress.advance,
            )
        if confirm:
            target, folder = made._details.target, made._details.target_folder
            made = confirmed(made, agent_of(target, folder, made._details.settings))
        show(render_text(made), results)
        if gating:
            gating.finish(made, results)
