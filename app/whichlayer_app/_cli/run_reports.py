"""The commands that read runs: runs, report and explain."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from whichlayer_app._cli.confirming import Confirm, Corpus
from whichlayer_app._cli.files import format_of, no_stale_pass, write_file
from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import emit, reserved_output, show, tell
from whichlayer_app._report_formats import formats_for

_RUN = typer.Argument(metavar="RUN", help="A run's name or id, latest, or baseline.")


def runs(
    set_baseline: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="Mark this run as the baseline, which gates then use."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Mark it though it has not passed its gate.")
    ] = False,
    clear_baseline: Annotated[
        bool, typer.Option("--clear-baseline", help="Leave no run marked as the baseline.")
    ] = False,
    stop: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="Stop this run, wherever it runs. Its trials are kept."),
    ] = None,
) -> None:
    """List the runs, newest first. Or mark one as the baseline, or stop one."""
    from whichlayer_app._reports import render_runs
    from whichlayer_evaluators import InputError, list_runs

    if (set_baseline is not None) + clear_baseline + (stop is not None) > 1:
        raise InputError("give only one of --set-baseline, --clear-baseline and --stop.")
    if force and set_baseline is None:
        raise InputError("--force marks a run that has not passed. Give --set-baseline RUN too.")
    if stop is not None:
        _stop(stop)
    elif set_baseline is not None or clear_baseline:
        _mark(set_baseline, force)
    elif found := list_runs():
        show(render_runs(found))
    else:
        tell("No runs yet. Make one with `whichlayer run` or `whichlayer demo`.")


def _stop(reference: str) -> None:
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._runs import ask_to_stop, find_run

    with open_store() as store:
        if (run := find_run(store, reference)).state != "running":
            raise InputError(f"run '{run.name}' is {run.state}, so there is nothing to stop.")
        ask_to_stop(run)
    tell(f"'{run.name}' is asked to stop. The trials that have ended stay saved.")


def _mark(reference: str | None, force: bool) -> None:
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._runs import clear_baseline, find_run, mark_baseline, why_outdated
    from whichlayer_evaluators._settings import load_settings

    with open_store() as store:
        if reference is None:
            clear_baseline(store)
            tell("No run is marked as the baseline.")
            return
        if outdated := why_outdated(run := find_run(store, reference), reference):
            raise InputError(outdated)
        named = load_settings().gate.baseline
        mark_baseline(run, force=force)
    tell(f"'{run.name}' ({run.id}) is marked as the baseline.")
    if named not in (None, "baseline"):
        tell(f"warning: the gate still uses '{named}', which the settings name under [gate]")


def report(
    run: Annotated[str, _RUN] = "latest",
    format: Annotated[
        str | None,
        typer.Option(
            metavar="|".join(formats_for("run")),
            help="By default, that of the output file, or text.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the report to this file.")
    ] = None,
) -> None:
    """Show a run's report."""
    from whichlayer_app._reports import FORMATS, render_text, unfinished
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._runs import find_run, why_outdated

    format = format_of(format, output, FORMATS)
    # Other formats are not read as a verdict, and the file may be a baseline that must be kept.
    verdicts = [output] if output and format == "junit" else []
    with no_stale_pass(verdicts, format, run, "the report is written"), open_store() as store:
        found = find_run(store, run)
        if outdated := why_outdated(found, run):
            if format == "junit":
                raise InputError(outdated)
            tell(f"warning: {outdated}")
        if (output or format != "text") and (warning := unfinished(found)):
            tell(warning)
        if output is not None:
            write_file(output, FORMATS[format](found))
        elif format == "text":
            show(render_text(found, pending=True))
        else:
            emit(FORMATS[format](found))


def explain(
    run: Annotated[str, _RUN],
    case: Annotated[str, typer.Argument(metavar="CASE", help="A case's id, or its question.")],
    trial: Annotated[
        int | None,
        typer.Option(metavar="N", help="Which trial, from 0. By default, the first that failed."),
    ] = None,
    confirm: Confirm = False,
    corpus: Corpus = None,
    values: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="With --confirm, a value that was masked."),
    ] = None,
) -> None:
    """Tell one trial's story, from the question to the cause."""
    from whichlayer_app._reports import render_explanation
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._runs import current_commit, find_run, story_of

    if corpus is not None and not confirm:
        raise InputError("--corpus supplies the documents that --confirm adds. Give both.")
    if values and not confirm:
        raise InputError("--set gives a masked value to the replays of --confirm. Give both.")
    # Only a replay runs the agent, whose printing must stay off the story.
    with reserved_output() if confirm else nullcontext() as results, open_store() as store:
        found = find_run(store, run)
        if confirm:
            from whichlayer._runtime import replay_until_exit
            from whichlayer_app._cli.values import give_values_again
            from whichlayer_evaluators._evaluation.confirming import confirm_trial

            story = story_of(found, case, trial)
            replay_until_exit()
            give_values_again(found, values or [])
            found = confirm_trial(found, story.case, story.trial, corpus)
            if current_commit(found._details.target_folder) != found._details.commit:
                tell(f"warning: the code has changed since '{found.name}', and was replayed as is")
        show(render_explanation(found, case, trial), results)
