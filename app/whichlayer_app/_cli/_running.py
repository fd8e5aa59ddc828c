"""The commands that make a run: run and score."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from whichlayer_app._cli import _filters as filters
from whichlayer_app._cli._scored_traces import STORE, chosen_traces
from whichlayer_app._cli._store import open_store
from whichlayer_app._cli._streams import reserved_output, show, tell

if TYPE_CHECKING:
    from whichlayer_evaluators._cases import GoldenSet
    from whichlayer_evaluators._settings import Settings

Name = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="A name for the run, such as nightly.")
]


def run(
    target: Annotated[
        str | None,
        typer.Argument(
            metavar="TARGET",
            help="file.py:function, package.module:function, or a target named in the settings.",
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
    resume: Annotated[
        bool,
        typer.Option(
            "--resume", help="Finish the run named in place of TARGET, or the last unfinished one."
        ),
    ] = False,
) -> None:
    """Run an agent on a golden set, and say which layer to fix first."""
    from whichlayer_app._cli._progress import RunProgress
    from whichlayer_app._cli._values import read_values
    from whichlayer_app._reports import render_text
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._runs import load_agent, overridden, run_agent
    from whichlayer_evaluators._settings import load_settings

    if resume:
        others = cases, name, trials, scenario or None, values or None, concurrency, timeout
        if allow_writes or any(other is not None for other in others):
            raise InputError(
                "--resume uses the target, cases and settings that the run recorded."
                " Leave out the other options."
            )
        _resume(target)
        return
    settings = overridden(load_settings(), trials=trials, concurrency=concurrency, timeout=timeout)
    target, folder = _target(target, settings)
    golden = _golden_set(cases, settings)
    if golden is None:
        raise InputError("no golden set. Give --cases FILE, or `whichlayer init` to start one.")
    # The store comes first, since loading the agent may change the working folder.
    with reserved_output() as results, open_store() as store:
        agent = load_agent(target, folder)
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
                on_start=progress.start,
                on_trial=progress.advance,
            )
        show(render_text(made), results)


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
    name: Name = None,
) -> None:
    """Score an answers file, traces, or a stored run again, as a new run. No agent is called."""
    from whichlayer_app._cli._progress import RunProgress
    from whichlayer_app._reports import render_text
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._cases import read_answers
    from whichlayer_evaluators._runs import find_run, score_again, score_answers, score_traces
    from whichlayer_evaluators._settings import load_settings

    if sum(given is not None for given in (answers, traces, run)) != 1:
        raise InputError(
            "give either --answers FILE, --traces FILE or --run RUN, to say what to score."
        )
    if (since or until or tag) and traces != STORE:
        raise InputError("--since, --until and --tag pick stored traces. Give --traces store.")
    settings = load_settings()
    with reserved_output() as results, open_store() as store:
        with RunProgress() as progress:
            start, advance = progress.start, progress.advance
            if answers is not None:
                file = read_answers(answers, _golden_set(cases, settings))
                _warn(file.warnings)
                made = score_answers(
                    file,
                    settings,
                    store,
                    name=name,
                    source=answers,
                    on_start=start,
                    on_trial=advance,
                )
            elif traces is not None:
                if (golden := _golden_set(cases, settings)) is None:
                    raise InputError("no golden set to match the traces to. Give --cases FILE.")
                made = score_traces(
                    chosen_traces(store, traces, since, until, tag),
                    golden,
                    settings,
                    store,
                    name=name,
                    source=traces,
                    leave_out_runs=traces == STORE,
                    on_start=start,
                    on_trial=advance,
                )
            elif run is not None:
                old = find_run(store, run)
                golden = None if cases is None else _golden_set(cases, settings)
                made = score_again(
                    old, golden, settings, name=name, on_start=start, on_trial=advance
                )
        show(render_text(made), results)


def _resume(reference: str | None) -> None:
    from whichlayer_app._cli._progress import RunProgress
    from whichlayer_app._reports import render_text
    from whichlayer_evaluators._runs import current_commit, resume, unfinished_run

    with reserved_output() as results, open_store() as store:
        stopped = unfinished_run(store, reference)
        if current_commit(stopped.details.target_folder) != stopped.details.commit:
            _warn([f"the code has changed since '{stopped.name}' began, so it will mix versions"])
        with RunProgress() as progress:
            made = resume(stopped, on_start=progress.start, on_trial=progress.advance)
        show(render_text(made), results)


def _target(given: str | None, settings: "Settings") -> tuple[str, Path]:
    """The reference to load, and the folder that it is relative to."""
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._wording import listed

    if given is None and len(settings.targets) == 1:
        (given,) = settings.targets
    if given in settings.targets:
        return settings.targets[given], settings.root.resolve()
    if given is None or (settings.targets and ":" not in given):
        problem = "no target" if given is None else f"the settings have no target '{given}'"
        named = f", or one of {listed(settings.targets)}" if settings.targets else ""
        raise InputError(f"{problem}. Name the agent as file.py:function{named}.")
    return given, Path.cwd()


def _golden_set(given: str | None, settings: "Settings") -> "GoldenSet | None":
    from whichlayer_evaluators._cases import read_cases

    source: str | Path | None = given
    if source is None and settings.cases is not None:
        source = settings.cases if "://" in settings.cases else settings.root / settings.cases
    if source is None:
        return None
    golden = read_cases(source)
    _warn(golden.warnings)
    return golden


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        tell(f"warning: {warning}")
