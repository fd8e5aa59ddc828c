"""Writing reports, in the formats that `whichlayer_app/_report_formats.py` lists."""

from collections.abc import Callable, Iterator
from functools import partial
from pkgutil import resolve_name
from typing import TypeVar

from whichlayer_app._report_formats import Format, Subject, formats_for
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

_Subject = TypeVar("_Subject")
_Writers = dict[str, Callable[[_Subject], Iterator[str]]]


def _writers(subject: Subject, outline_of: Callable[[_Subject], Outline]) -> _Writers[_Subject]:
    def write(format: Format, given: _Subject) -> Iterator[str]:
        own = getattr(format, subject)
        function = resolve_name(f"whichlayer_app._reports.{own or format.outline}")
        return iter(function(given) if own else [function(outline_of(given))])

    return {name: partial(write, format) for name, format in formats_for(subject).items()}


FORMATS: _Writers[Run] = _writers("run", run_outline)
GATE_FORMATS: _Writers[Gate] = _writers("gate", gate_outline)


def write_comparison(comparison: Comparison, format: str, *, full: bool = False) -> Iterator[str]:
    return _writers("comparison", partial(comparison_outline, every_case=full))[format](comparison)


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
