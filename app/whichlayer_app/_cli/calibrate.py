"""`whichlayer calibrate`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import emit, show, tell

if TYPE_CHECKING:
    from whichlayer_evaluators import Run
    from whichlayer_evaluators._curation.calibration import PersonsLabel

_SHOWN = 10


def calibrate(
    run: Annotated[
        str | None,
        typer.Argument(
            metavar="RUN",
            help="A run's name or id, or latest. With --labels and no RUN, only the people are "
            "compared.",
        ),
    ] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help="People's labels; may be repeated. Default: those in the store."
        ),
    ] = None,
    check: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="correctness, faithfulness, relevance, a rubric or another check."
        ),
    ] = None,
    sample: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Draw N items to label, into --output.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed draws another sample.")] = 0,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The sample's file, such as labels.xlsx.")
    ] = None,
    format: Annotated[str, typer.Option(metavar="text|json", help="Of the figures.")] = "text",
    everything: Annotated[
        bool, typer.Option("--all", help="List every disagreement, not ten for each check.")
    ] = False,
) -> None:
    """Measure judges and the offline verifier against people's labels."""
    from whichlayer_app._reports import calibration_json, render_calibration
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._curation import calibration
    from whichlayer_evaluators._runs import find_run

    if format not in ("text", "json"):
        raise InputError(f"there is no format '{format}'. Give --format text|json.")
    if sample is not None:
        if labels or output is None:
            raise InputError("--sample takes --output FILE, and no --labels.")
        _draw(run or "latest", sample, check, seed, output)
        return
    if output is not None:
        raise InputError("--output is for --sample N. To keep the figures, redirect them with >.")
    if labels and run is None:
        result = calibration.compare_people(labels, check)
    else:
        with open_store() as store:
            found = find_run(store, run or "latest")
            if labels:
                given = calibration.labels_in_files(found, labels, check)
            elif not (given := calibration.labels_in_store(found, check)).marks:
                raise InputError(
                    f"the store has no labels of run '{found.name}'. Give --labels FILE, or draw "
                    f"a file to fill in with --sample 50 --output labels.xlsx. "
                    f"{' '.join(given.warnings)}".rstrip()
                )
            result = calibration.calibrate(found, given)
            calibration.keep(store, result)
            if labels:
                _keep_grades(found, labels, given.marks)
    if format == "json":
        emit([calibration_json(result)])
    else:
        show(render_calibration(result, None if everything else _SHOWN))


def _keep_grades(run: "Run", sheets: list[str], marks: "Sequence[PersonsLabel]") -> None:
    from whichlayer_evaluators._curation.labelling import keep_sheet_grades
    from whichlayer_evaluators._model import counted

    kept, left_out = keep_sheet_grades(run, sheets, marks)
    if kept:
        tell(f"Kept {counted(kept, 'grade')}, to settle the same answers in later runs.")
    if left_out:
        tell(
            f"{counted(left_out, 'grade')} will settle no later run: the sheet does not show the"
            " answer and its case exactly as this run has them."
        )


def _draw(run: str, size: int, check: str | None, seed: int, output: Path) -> None:
    from whichlayer_evaluators._cases.tables import require_new_sheet, write_sheet
    from whichlayer_evaluators._curation.calibration import draw_sample
    from whichlayer_evaluators._model import counted
    from whichlayer_evaluators._runs import find_run, reference_of

    require_new_sheet(output)
    with open_store() as store:
        found = find_run(store, run)
        drawn = draw_sample(found, size, check=check, seed=seed)
        then = shlex.join(["whichlayer", "calibrate", reference_of(found), "--labels", str(output)])
    write_sheet(drawn.rows, output)
    items = counted(drawn.population, "search result" if drawn.check == "relevance" else "answer")
    tell(
        f"Wrote {len(drawn.rows):,} of {items} to {output}, to be labelled for {drawn.check}.\n"
        f"In the column 'label', write {drawn.hint}. Then:\n  {then}"
    )
