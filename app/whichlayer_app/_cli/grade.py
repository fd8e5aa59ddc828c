"""`whichlayer grade`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import tell

if TYPE_CHECKING:
    from whichlayer_evaluators import Run
    from whichlayer_evaluators._curation.labelling import Written


def grade(
    run: Annotated[
        str, typer.Argument(metavar="RUN", help="A run's name or id, or latest.")
    ] = "latest",
    case: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="This case's answers, to overrule a verdict. May be repeated."
        ),
    ] = None,
) -> None:
    """Write a run's ungraded answers to a file, for people to grade."""
    from whichlayer_evaluators._curation.labelling import write_grades
    from whichlayer_evaluators._runs import find_run
    from whichlayer_evaluators._settings import load_settings

    settings = load_settings()
    with open_store() as store:
        found = find_run(store, run)
        tell("\n".join(_lines(found, write_grades(found, settings, case or ()))))


def _lines(run: "Run", written: "Written") -> Iterator[str]:
    from whichlayer_evaluators._cases.tables import as_typed
    from whichlayer_evaluators._model import counted, listed
    from whichlayer_evaluators._runs import reference_of, score_again_command

    path = as_typed(written.path)
    if written.earlier:
        yield f"{path} is written anew. It is kept as it was in {as_typed(written.earlier)}."
    if written.copied:
        yield f"Copied the store's grades of {counted(written.copied, 'answer')} to {path}."
    if written.outranked:
        yield f"The store has other grades for {listed(written.outranked)}. Those in {path} count."
    if written.waiting:
        answers = counted(written.waiting, "answer")
        new = "" if written.added == written.waiting else f" ({written.added:,} new)"
        yield f"{path} has {answers} of '{run.name}' to grade{new}."
        yield "Under 'grade', write correct, partial or wrong, and commit the file."
    else:
        yield f"No answer of '{run.name}' waits for a grade."
    if run.finished and (written.waiting or written.unapplied):
        judges = (judge.label for judge in run._details.settings.judges)
        yield "Later runs use the grades. To use them on this one:"
        yield f"  {score_again_command(reference_of(run), judges)}"
    elif not written.waiting and run.summary.ungraded:
        example = run.summary.ungraded[0].example
        yield f"No grade would settle case '{example.case}': {example.reason}"
