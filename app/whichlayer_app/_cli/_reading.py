"""The commands that read runs: runs, report and explain."""

from pathlib import Path
from typing import Annotated

import typer

from whichlayer_app._cli._files import format_of, write_file
from whichlayer_app._cli._store import open_store
from whichlayer_app._cli._streams import emit, show, tell

_RUN = typer.Argument(metavar="RUN", help="A run's name or id, or latest.")


def runs() -> None:
    """List the runs, newest first."""
    from whichlayer_app._reports import render_runs
    from whichlayer_evaluators._runs import all_runs

    with open_store() as store:
        if found := all_runs(store):
            show(render_runs(found))
        else:
            tell("No runs yet. Make one with `whichlayer run` or `whichlayer demo`.")


def report(
    run: Annotated[str, _RUN] = "latest",
    format: Annotated[
        str | None,
        typer.Option(
            metavar="text|json|csv|md|junit", help="By default, that of the output file, or text."
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the report to this file.")
    ] = None,
) -> None:
    """Show a run's report."""
    from whichlayer_app._reports import FORMATS, render_text, unfinished
    from whichlayer_evaluators._runs import find_run

    format = format_of(format, output, FORMATS)
    with open_store() as store:
        found = find_run(store, run)
        if (output or format != "text") and (warning := unfinished(found)):
            tell(warning)
        if output is not None:
            write_file(output, FORMATS[format](found))
        elif format == "text":
            show(render_text(found))
        else:
            emit(FORMATS[format](found))


def explain(
    run: Annotated[str, _RUN],
    case: Annotated[str, typer.Argument(metavar="CASE", help="A case's id, or its question.")],
    trial: Annotated[
        int | None,
        typer.Option(metavar="N", help="Which trial, from 0. By default, the first that failed."),
    ] = None,
) -> None:
    """Tell one trial's story, from the question to the cause."""
    from whichlayer_app._reports import render_explanation
    from whichlayer_evaluators._runs import find_run

    with open_store() as store:
        show(render_explanation(find_run(store, run), case, trial))
