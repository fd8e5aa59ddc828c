"""`whichlayer cases check`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from whichlayer_evaluators._curation.audit import Audit

_SHOWN_OF_A_KIND = 10

cases_app = typer.Typer(
    name="cases", help="Work on a golden set.", no_args_is_help=True, rich_markup_mode=None
)


@cases_app.command()
def check(
    file: Annotated[
        str | None,
        typer.Argument(help="The golden set: a file or a URL. Default: `cases` in the settings."),
    ] = None,
    corpus: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH",
            help="The documents: a file with id and text, or a folder. May be repeated. "
            "Default: `corpus` in the settings.",
        ),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="List every finding, not ten of each kind.")
    ] = False,
) -> None:
    """Find the faults of a golden set.

    Exits with 0 if it is sound or has only warnings, 1 if cases are wrong, and 2 if it cannot
    be read.
    """
    from whichlayer_app._reports import harmless
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._cases import read_cases, read_corpus
    from whichlayer_evaluators._curation.audit import Severity, audit_cases
    from whichlayer_evaluators._settings import load_settings

    settings = load_settings()
    source = settings.golden_source if file is None else file
    if source is None:
        raise InputError("Name the golden set, as in: whichlayer cases check golden.csv")
    golden = read_cases(source, repeated_ids=True)
    paths = corpus or ([str(settings.root / settings.corpus)] if settings.corpus else [])
    documents = [document for path in paths for document in read_corpus(path)] if paths else None
    audit = audit_cases(golden, documents, id_key=settings.id_key, hints=settings.hints)
    typer.echo(harmless("\n".join(_lines(audit, None if everything else _SHOWN_OF_A_KIND))))
    if audit.count(Severity.ERROR):
        raise typer.Exit(1)


def _lines(audit: "Audit", most: int | None) -> Iterator[str]:
    from whichlayer_evaluators._curation.audit import Severity
    from whichlayer_evaluators._model import counted, shortened

    against = "" if audit.documents is None else f", {counted(audit.documents, 'document')}"
    yield counted(audit.cases, "case") + against
    for label, count in (
        ("with a right answer", audit.with_answer),
        ("with needed evidence", audit.with_evidence),
        ("unanswerable", audit.unanswerable),
        ("needing two sources", audit.two_sources),
        *([("unreviewed", audit.unreviewed)] if audit.unreviewed else []),
    ):
        yield f"  {label:<21}{count:>7,}  {count / audit.cases:>4.0%}"

    for findings in audit.by_kind():
        yield ""
        for finding in findings[:most]:
            case = "" if finding.case_id is None else f"case {shortened(finding.case_id)}: "
            yield f"{finding.severity}: {case}{finding.message}"
        if most and len(findings) > most:
            yield f"  and {len(findings) - most:,} more, which --all lists."
        if findings[0].remedy:
            yield f"  {findings[0].remedy}"

    yield ""
    totals = (counted(audit.count(severity), severity) for severity in Severity)
    yield ", ".join(totals) + "." if audit.findings else "Nothing wrong was found."
    if audit.documents is None:
        yield "To check ids and facts against your documents too, add --corpus PATH."
