"""Reports of runs, comparisons and gates.

`outline` builds each report once, as blocks, from the sentences in `wording`. `formats` renders an
outline as text or Markdown and writes the files for programs, and `html` renders it as a page.
`screens` holds what only the terminal shows.
"""

from whichlayer_app._reports.formats import (
    FORMATS,
    GATE_FORMATS,
    render_change,
    render_comparison,
    render_gate,
    render_metrics,
    render_text,
    write_comparison,
)
from whichlayer_app._reports.formats.case_tests import CaseResult, case_results, with_findings
from whichlayer_app._reports.formats.terminal import (
    WIDEST,
    Page,
    command,
    harmless,
    labelled,
    plain,
)
from whichlayer_app._reports.screens.calibration import calibration_json, render_calibration
from whichlayer_app._reports.screens.explanation import render_explanation
from whichlayer_app._reports.screens.listing import render_runs
from whichlayer_app._reports.screens.monitoring import render_tally
from whichlayer_app._reports.screens.topics import render_topics
from whichlayer_app._reports.screens.traces import render_traces, traces_json
from whichlayer_app._reports.wording.commands import command_line, resume_command
from whichlayer_app._reports.wording.judges import estimate_lines
from whichlayer_app._reports.wording.numbers import money, percent, points, span
from whichlayer_app._reports.wording.run import rate_figure, unfinished

__all__ = [
    "FORMATS",
    "GATE_FORMATS",
    "WIDEST",
    "CaseResult",
    "Page",
    "calibration_json",
    "case_results",
    "command",
    "command_line",
    "estimate_lines",
    "harmless",
    "labelled",
    "money",
    "percent",
    "plain",
    "points",
    "rate_figure",
    "render_calibration",
    "render_change",
    "render_comparison",
    "render_explanation",
    "render_gate",
    "render_metrics",
    "render_runs",
    "render_tally",
    "render_text",
    "render_topics",
    "render_traces",
    "resume_command",
    "span",
    "traces_json",
    "unfinished",
    "with_findings",
    "write_comparison",
]
