"""The topics of live traffic."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from whichlayer_app._reports.formats.terminal import Page, command, plain, table
from whichlayer_app._reports.wording.numbers import NONE, percent
from whichlayer_evaluators._live.topics import Share, TopicReport, TopicRow
from whichlayer_evaluators._model import counted, shortened

_NEW_SHOWN = 20


def render_topics(report: TopicReport) -> Page:
    notes = []
    if report.without_question:
        notes.append(f"Left out: {counted(report.without_question, 'trace')} with no question.")
    if not report.questions:
        return Page(plain(" ".join(["No scored live trace in this time has a question.", *notes])))
    made = table("Topic", ">Questions", ">Share", ">Failed", ">Escalated", ">Golden cases")
    unshown = [row for row in report.rows if row.new][_NEW_SHOWN:]
    for row in report.rows:
        if row not in unshown:
            made.add_row(
                plain(_name(row), "yellow" if row.uncovered else ""),
                f"{row.traffic.count:,}",
                percent(row.traffic.share),
                _with_counts(row.failed),
                _with_counts(row.escalated),
                NONE if row.cases is None else f"{row.cases:,}",
            )
    if unshown:
        held = counted(sum(row.traffic.count for row in unshown), "question")
        notes.append(f"Not shown: {counted(len(unshown), 'smaller new topic')}, with {held}.")
    newest = "the newest " if report.cut else ""
    return Page(
        plain(f"Topics of {newest}{counted(report.questions, 'live question')}", "bold"),
        made,
        plain(" ".join(notes)) if notes else None,
        Group(*_coverage(report)),
    )


def _name(row: TopicRow) -> str:
    if row.name is None:
        return "(no topic)"
    name = shortened(row.name)
    return f"{name} (new)" if row.new and not name.endswith(" (new)") else name


def _with_counts(rate: Share) -> str:
    return f"{percent(rate.share)} ({rate.count:,}/{rate.of:,})" if rate.of else NONE


def _coverage(report: TopicReport) -> Iterator[RenderableType]:
    if report.rows[0].cases is None:
        yield plain("To see what your golden set does not cover, name it as cases in the settings.")
    elif not report.uncovered:
        yield plain("No frequent topic lacks a golden case.")
    else:
        yield plain("Frequent topics that the golden set does not cover", "bold")
        for row in report.uncovered:
            yield plain(f"  {_name(row)}: {percent(row.traffic.share)} of questions, such as")
            yield from (plain(f"    {shortened(each, 90)}", "dim") for each in row.examples)
        yield plain("To draw cases from live traffic:")
        yield command("  whichlayer cases sample --output sample.csv")
