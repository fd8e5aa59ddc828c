"""A run as one HTML file."""

from collections.abc import Iterator

from whichlayer_app._reports.html import report_file
from whichlayer_evaluators._runs import Run


def html_report(run: Run) -> Iterator[str]:
    yield report_file(run)
