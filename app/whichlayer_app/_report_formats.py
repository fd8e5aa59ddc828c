"""Every format of report. To add one, write its function in `_reports/formats` and a line here.

Functions are named and not imported, so that `--help` can list the formats without loading them.
"""

from typing import Literal, NamedTuple

Subject = Literal["run", "gate", "comparison"]


class Format(NamedTuple):
    label: str
    ending: str
    media_type: str
    outline: str | None = None
    """A function from an outline to text, as `module:name` under `_reports`, for any subject."""
    run: str | None = None
    """This and the next two are functions from their subject to pieces of text."""
    gate: str | None = None
    comparison: str | None = None


REPORT_FORMATS = {
    "text": Format("Plain text", "txt", "text/plain", outline="formats.text:plain_text"),
    "md": Format("Markdown", "md", "text/markdown", outline="formats.markdown:markdown"),
    "html": Format("Web page, to share", "html", "text/html", run="formats.html_file:html_report"),
    "csv": Format("CSV, for a spreadsheet", "csv", "text/csv", run="formats.csv_file:csv_report"),
    "json": Format(
        "JSON",
        "json",
        "application/json",
        run="formats.json_file:json_report",
        comparison="formats.json_file:comparison_json",
    ),
    "junit": Format(
        "JUnit XML",
        "xml",
        "application/xml",
        run="formats.junit:junit_report",
        gate="formats.junit:gate_junit",
    ),
}


def formats_for(subject: Subject) -> dict[str, Format]:
    return {name: f for name, f in REPORT_FORMATS.items() if f.outline or getattr(f, subject)}
