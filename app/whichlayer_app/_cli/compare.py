"""The compare command."""

from typing import Annotated

import typer

from whichlayer_app._cli.streams import emit, show
from whichlayer_app._report_formats import formats_for

_FORMATS = "|".join(formats_for("comparison"))


def compare(
    base: Annotated[
        str,
        typer.Argument(
            metavar="BASE", help="A run's name or id, latest, baseline, or a JSON report."
        ),
    ],
    new: Annotated[
        list[str],
        typer.Argument(metavar="NEW [MORE]...", help="The same. Three or more runs are ranked."),
    ],
    format: Annotated[str, typer.Option(metavar=_FORMATS, help="By default, text.")] = "text",
    full: Annotated[
        bool, typer.Option("--full", help="Show every metric, scenario and case.")
    ] = False,
    rank_by: Annotated[
        str | None, typer.Option(metavar="METRIC", help="Rank by this, and not the pass rate.")
    ] = None,
    point_worth: Annotated[
        float | None,
        typer.Option(metavar="MONEY", help="What a point of pass rate is worth in, say, a month."),
    ] = None,
    switch_cost: Annotated[
        float | None,
        typer.Option(metavar="MONEY", help="What leaving BASE costs, once. For the break-even."),
    ] = None,
) -> None:
    """Compare runs case by case, and split the change by cause."""
    from whichlayer_app._reports import render_comparison, write_comparison
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators import compare as compare_runs

    if format not in formats_for("comparison"):
        raise InputError(f"there is no comparison format '{format}'. Give --format {_FORMATS}.")
    found = compare_runs(
        base, *new, rank_by=rank_by, point_worth=point_worth, switch_cost=switch_cost
    )
    if format == "text":
        show(render_comparison(found, full=full))
    else:
        emit(write_comparison(found, format, full=full))
