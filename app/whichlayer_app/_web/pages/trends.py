"""Where each run stands in the charts of pass rate and outcome cost."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from whichlayer_app._reports import percent, points, rate_figure, span
from whichlayer_app._web.pages.axis import height, rounded_up, ticks
from whichlayer_evaluators._model import shortened
from whichlayer_evaluators._runs import Run, cases_asked
from whichlayer_evaluators._runs.totals import OutcomeCost, Rate

_LEFT, _RIGHT = 12, 96
_MOST_LABELLED = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class Point:
    run: Run
    x: float
    y: float | None
    """None for a rate that is known only as a range."""
    low: float
    high: float
    figure: str
    caption: str
    label: str | None
    only: str | None
    """For a run of some scenarios, which."""


@dataclass(frozen=True, slots=True)
class TrendChart:
    title: str
    meaning: str
    ticks: list[tuple[float, str]]
    points: list[Point]

    @property
    def joins(self) -> list[tuple[Point, Point]]:
        """Each point with the next that asked the same cases: any other line would mislead."""
        by_set: dict[Hashable, list[Point]] = {}
        for point in self.points:
            if point.y is not None:
                by_set.setdefault(cases_asked(point.run), []).append(point)
        return [pair for series in by_set.values() for pair in pairwise(series)]


def charts(newest_first: Sequence[Run]) -> list[TrendChart]:
    runs = [run for run in reversed(newest_first) if run.finished]
    rates = [(run, rate) for run in runs if (rate := run.summary.rates["pass_rate"]).graded]
    costs = [(run, run.summary.outcome_cost) for run, _ in rates]
    if not rates:
        return []
    top = rounded_up(max(cost.high or cost.mean or 0 for _, cost in costs))
    return [
        TrendChart("Pass rate", "Higher is better", ticks(1, percent), _points(rates, 1, percent)),
        TrendChart(
            "Outcome cost",
            "Harm per trial; lower is better",
            ticks(top, "{:g}".format),
            _points(costs, top, points),
        ),
    ]


def _points(
    figures: Sequence[tuple[Run, Rate | OutcomeCost]], top: float, written: Callable[[float], str]
) -> list[Point]:
    count, every = len(figures), math.ceil(len(figures) / _MOST_LABELLED)
    placed = []
    for at, (run, figure) in enumerate(figures):
        mean = figure.mean or 0
        ranged = isinstance(figure, Rate) and figure.is_wide
        if isinstance(figure, Rate) and ranged:
            low, high, text = figure.at_least, figure.at_most, rate_figure(figure)
            basis = f"{figure.ungraded:,} ungraded"
        else:
            low, high, text = figure.low, figure.high, written(mean)
            basis = span(low, high, written)
        room = 20 if count < 3 else 11
        label, scenarios = _cut(run.name, room), ", ".join(run._details.scenarios)
        placed.append(
            Point(
                run=run,
                x=round(_LEFT + (_RIGHT - _LEFT) * (at + 0.5) / count, 2),
                y=None if ranged else height(mean / top),
                low=height((mean if low is None else low) / top),
                high=height((mean if high is None else high) / top),
                figure=text,
                caption=f"{run.name}{scenarios and ', only '}{scenarios}: {text} ({basis})",
                label=None if (count - 1 - at) % every else label,
                only=f"only {shortened(scenarios, 12)}" if scenarios else None,
            )
        )
    return placed


def _cut(name: str, most: int) -> str:
    """Runs' names mostly differ at their end, in a date or a number."""
    return name if len(name) <= most else f"…{name[1 - most :]}"
