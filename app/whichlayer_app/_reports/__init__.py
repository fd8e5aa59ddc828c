"""Runs and trials, as text for people and as files for programs."""

from whichlayer_app._reports.calibration import calibration_json, render_calibration
from whichlayer_app._reports.case_tests import CaseResult, case_results, held_to
from whichlayer_app._reports.comparison import (
    comparison_json,
    comparison_markdown,
    render_change,
    render_comparison,
    render_metrics,
)
from whichlayer_app._reports.comparison_words import details, figures, headline
from whichlayer_app._reports.explanation import render_explanation
from whichlayer_app._reports.formats import FORMATS
from whichlayer_app._reports.gate import GATE_FORMATS, render_gate
from whichlayer_app._reports.judging import estimate_lines
from whichlayer_app._reports.listing import render_runs
from whichlayer_app._reports.monitoring import render_tally
from whichlayer_app._reports.number_formats import money, percent, points, span
from whichlayer_app._reports.sentences import command_line, rate_figure, resume_command, unfinished
from whichlayer_app._reports.terminal import WIDEST, Page, command, harmless, labelled, plain
from whichlayer_app._reports.text import render_text
from whichlayer_app._reports.topics import render_topics
from whichlayer_app._reports.traces import render_traces, traces_json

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
    "comparison_json",
    "comparison_markdown",
    "details",
    "estimate_lines",
    "figures",
    "harmless",
    "headline",
    "held_to",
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
]
