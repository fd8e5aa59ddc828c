"""Where each period stands in the charts of live traffic."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from statistics import median

from whichlayer_app._reports import percent
from whichlayer_app._reports.html import moment
from whichlayer_app._web.pages.axis import height, rounded_up, ticks
from whichlayer_app._web.pages.monitor_links import traces_url
from whichlayer_evaluators._live.alerts import History
from whichlayer_evaluators._live.topics import Share
from whichlayer_evaluators._model import counted

_LEFT, _RIGHT = 13, 99
_HOUR_NS = 3600 * 10**9


@dataclass(frozen=True, slots=True)
class PeriodMark:
    period: int
    x: float
    y: float
    low: float
    high: float
    caption: str
    link: str | None
    """To its traces, if it has any."""


@dataclass(frozen=True, slots=True)
class TrafficChart:
    title: str
    meaning: str
    ticks: list[tuple[float, str]]
    times: list[tuple[float, str]]
    marks: list[PeriodMark]
    bar_width: float | None = None

    @property
    def joins(self) -> list[tuple[PeriodMark, PeriodMark]]:
        """No line crosses a period in which nothing was measured."""
        return [(a, b) for a, b in pairwise(self.marks) if b.period == a.period + 1]


def charts(history: History) -> list[TrafficChart]:
    periods, step = history.periods, history.step_ns
    width = (_RIGHT - _LEFT) / len(periods)
    places = [round(_LEFT + width * (at + 0.5), 2) for at in range(len(periods))]
    times = [
        (places[at], _time(periods[at].start_ns, step))
        for at in range(2, len(periods), len(periods) // 4 + 1)
    ]

    def link(metric: str, at: int, count: int) -> str | None:
        return traces_url(metric, periods[at].start_ns, periods[at].end_ns) if count else None

    def of_rates(metric: str, title: str, meaning: str) -> TrafficChart:
        rates: list[Share] = [getattr(each, metric) for each in periods]
        reaches = {at: found for at, rate in enumerate(rates) if (found := rate.interval)}
        # A typical interval must fit: a row of them cut off at the top would read as bars.
        typical = 2 * median([reach.high - reach.mean for reach in reaches.values()] or [0])
        top = min(rounded_up(max(0.02, typical, *(1.15 * r.mean for r in reaches.values()))), 1)
        marks = []
        for at, reach in reaches.items():
            y, low, high = (height(min(v / top, 1)) for v in (reach.mean, reach.low, reach.high))
            caption = f"{moment(periods[at].start_ns)}: {percent(reach.mean)} of {rates[at].of:,}"
            marks.append(
                PeriodMark(at, places[at], y, low, high, caption, link(metric, at, rates[at].count))
            )
        return TrafficChart(title, meaning, ticks(top, percent), times, marks)

    most = rounded_up(max(2, *(each.traces for each in periods)))
    volume = []
    for at, each in enumerate(periods):
        y = height(each.traces / most)
        caption = f"{moment(each.start_ns)}: {counted(each.traces, 'trace')}"
        volume.append(
            PeriodMark(at, places[at], y, height(0), y, caption, link("traces", at, each.traces))
        )
    made = [
        of_rates("failed", "Failed", "It crashed, or a check failed"),
        of_rates("escalated", "Escalated", "Handed to a person"),
        of_rates("crashed", "Crashed", "It raised or timed out"),
        TrafficChart(
            "Traffic", "Scored traces", ticks(most, _short), times, volume, round(0.7 * width, 2)
        ),
    ]
    if history.total.thumbs_down.of:
        made.append(of_rates("thumbs_down", "Thumbs down", "By when they were given"))
    return made


def bars(rates: Sequence[Share], highest: float) -> list[tuple[float, float]]:
    """The left edge and the height of each bar of a small chart, in percent."""
    return [
        (round(100 * at / len(rates), 2), round(max(100 * rate.share / highest, 5), 1))
        for at, rate in enumerate(rates)
        if rate.share
    ]


def _time(ns: int, step_ns: int) -> str:
    when = datetime.fromtimestamp(ns / 1e9, UTC).astimezone()
    return f"{when:%H:%M}" if step_ns <= _HOUR_NS else f"{when.day} {when:%b}"


def _short(count: float) -> str:
    return f"{count:g}" if count < 1000 else f"{count / 1000:g}k"
