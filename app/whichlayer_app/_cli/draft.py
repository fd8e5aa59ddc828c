"""`whichlayer cases draft`."""

from pathlib import Path
from typing import Annotated

import typer

from whichlayer_app._cli.streams import tell


def draft(
    file: Annotated[str, typer.Argument(help="Questions with long answers: a file or a URL.")],
    output: Annotated[Path, typer.Option(metavar="FILE", help="A new file, for the drafted copy.")],
    judge: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Default: the first in the settings.")
    ] = None,
    column: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="COLUMN", help="The answers. Default: expected_answer, else answer."
        ),
    ] = None,
    max_cost: Annotated[
        float | None, typer.Option(metavar="DOLLARS", help="The most to spend on the judge.")
    ] = None,
) -> None:
    """Have a judge draft required facts and marking criteria from long answers.

    Only empty cells are filled, and each drafted case gets reviewed=no. Exits with 2 if the judge
    failed on any row; the others are written all the same.
    """
    from whichlayer_app._reports import harmless, money
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._curation.drafting import draft_cases
    from whichlayer_evaluators._evaluation import with_judges
    from whichlayer_evaluators._model import counted
    from whichlayer_evaluators._scoring.judges.client import open_judges
    from whichlayer_evaluators._settings import load_settings

    settings = load_settings()
    if judge is None and not settings.judges:
        raise InputError("drafting takes a judge. Give --judge MODEL, or set one in the settings.")
    settings = with_judges(settings, settings.judges[0].label if judge is None else judge, max_cost)
    (drafter,) = open_judges(settings)
    done = draft_cases(
        file, output, drafter, column=column, concurrency=settings.judging.concurrency
    )
    for warning in done.warnings:
        tell(f"warning: {warning}")
    lines = [f"Wrote {counted(done.rows, 'row')} to {output}, {done.drafted:,} of them drafted."]
    lines += (f"  {count:,} unchanged: {why}" for why, count in done.left.items())
    if done.failed:
        lines.append(f"  {done.failed:,} failed: to try those again, draft from {output}")
    for used in done.usage:
        cost = "cost unknown" if used.cost is None else money(used.cost)
        lines.append(f"{used.judge}: {counted(used.calls, 'call')}, {used.cached:,} cached, {cost}")
    if done.drafted:
        lines.append("A model wrote the drafts. Read each, and then set its reviewed to yes.")
    typer.echo(harmless("\n".join(lines)))
    if done.failed:
        raise typer.Exit(2)
