"""What the commands that make a run share: options, and the golden set that they name."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from whichlayer_app._cli.streams import tell

if TYPE_CHECKING:
    from whichlayer_evaluators._cases import GoldenSet
    from whichlayer_evaluators._settings import Settings

Name = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="A name for the run, such as nightly.")
]
Judges = Annotated[
    list[str] | None,
    typer.Option("--judge", metavar="MODEL", help="An LLM judge. Repeat it for a panel."),
]
MaxCost = Annotated[
    float | None, typer.Option(metavar="DOLLARS", help="The most to spend on judges.")
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Estimate the calls and their cost, and make none.")
]


def golden_set(given: str | None, settings: "Settings") -> "GoldenSet | None":
    from whichlayer_evaluators._cases import read_cases
    from whichlayer_evaluators._settings import golden_of

    golden = golden_of(settings) if given is None else read_cases(given)
    if golden is not None:
        warn(golden.warnings)
    return golden


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        tell(f"warning: {warning}")
