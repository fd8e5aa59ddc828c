"""The formats of a run's report."""

from collections.abc import Callable, Iterator

from whichlayer_app._reports.csv_file import csv_report
from whichlayer_app._reports.json_file import json_report
from whichlayer_app._reports.junit import junit_report
from whichlayer_app._reports.markdown import markdown_report
from whichlayer_app._reports.text import render_text
from whichlayer_evaluators._runs import Run


def html_report(run: Run) -> Iterator[str]:
    # No other format needs Jinja.
    from whichlayer_app._reports.html import report_file

    yield report_file(run)


FORMATS: dict[str, Callable[[Run], Iterator[str]]] = {
    "text": lambda run: iter([str(render_text(run))]),
    "json": json_report,
    "csv": csv_report,
    "md": markdown_report,
    "html": html_report,
    "junit": junit_report,
}
