"""The formats of reports. To add one, write a file here and a line in one of these tables."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import TypeVar

import orjson

from whichlayer_app._reports.formats.csv_file import csv_report
from whichlayer_app._reports.formats.junit import gate_junit, junit_report
from whichlayer_app._reports.formats.markdown import markdown
from whichlayer_app._reports.formats.terminal import Page
from whichlayer_app._reports.formats.text import text_page
from whichlayer_app._reports.outline.blocks import Outline
from whichlayer_app._reports.outline.comparison import (
    change_section,
    comparison_outline,
    metrics_table,
)
from whichlayer_app._reports.outline.gate import gate_outline
from whichlayer_app._reports.outline.run import run_outline
from whichlayer_evaluators._decisions.comparison import Comparison, Pair, leading_metrics
from whichlayer_evaluators._decisions.gates import Gate
from whichlayer_evaluators._runs import Run
from whichlayer_evaluators._runs.scores import json_report

_Subject = TypeVar("_Subject")
_Writers = dict[str, Callable[[_Subject], Iterator[str]]]

_COMPARISON_FORMAT = 1

_RENDERERS: dict[str, Callable[[Outline], str]] = {
    "text": lambda outline: str(text_page(outline)),
    "md": markdown,
}
"""Each of these serves for a run and for a gate."""


def _rendering(outline_of: Callable[[_Subject], Outline]) -> _Writers[_Subject]:
    def writer(render: Callable[[Outline], str]) -> Callable[[_Subject], Iterator[str]]:
        return lambda subject: iter([render(outline_of(subject))])

    return {name: writer(render) for name, render in _RENDERERS.items()}


def _html_report(run: Run) -> Iterator[str]:
    # No other format needs Jinja.
    from whichlayer_app._reports.html import report_file

    yield report_file(run)


FORMATS: _Writers[Run] = {
    **_rendering(run_outline),
    "html": _html_report,
    "json": json_report,
    "csv": csv_report,
    "junit": junit_report,
}
GATE_FORMATS: _Writers[Gate] = {**_rendering(gate_outline), "junit": gate_junit}


def render_text(run: Run, *, pending: bool = False) -> Page:
    """A command that makes a gated run prints this first, and then the gate's own verdict."""
    return text_page(run_outline(run, pending=pending))


def render_gate(gate: Gate) -> Page:
    return text_page(gate_outline(gate))


def render_comparison(comparison: Comparison, *, full: bool = False) -> Page:
    return text_page(comparison_outline(comparison, every_case=full), full=full)


def render_change(pair: Pair) -> Page:
    return text_page([change_section(pair)])


def render_metrics(pair: Pair, most: int) -> Page:
    return text_page([metrics_table("Metrics", leading_metrics(pair, most))])


def comparison_markdown(comparison: Comparison, *, full: bool = False) -> Iterator[str]:
    yield markdown(comparison_outline(comparison, every_case=full))


def comparison_json(comparison: Comparison) -> Iterator[str]:
    whole = {"format": _COMPARISON_FORMAT, **asdict(comparison)}
    yield orjson.dumps(whole, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode()
