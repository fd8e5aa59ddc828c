"""The report for a browser."""

from collections.abc import Iterator

from whichlayer_evaluators._runs import Run


def html_report(run: Run) -> Iterator[str]:
    # The pages import the reports, and no other format needs their libraries.
    from whichlayer_app._web import report_file

    yield report_file(run)
