"""How far ungraded trials could move the rates that are compared."""

from dataclasses import replace
from typing import NamedTuple

from whichlayer_evaluators._decisions.comparison.records import MetricChange, RateRange
from whichlayer_evaluators._decisions.comparison.shared import Cases
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._statistics import Grouped, paired

ALPHA = 0.05


class _Gradings(NamedTuple):
    """A rate's values with every ungraded trial failed, and with every one passed."""

    worst: Grouped
    best: Grouped

    def range(self) -> RateRange | None:
        if not self.worst:
            return None
        return RateRange(
            at_least=self.worst.mean_of_cases,
            at_most=self.best.mean_of_cases,
            trials=len(self.worst.numbers),
            ungraded=int((self.best.numbers - self.worst.numbers).sum()),
        )


def range_of(run: Scores, metric: str) -> RateRange | None:
    """None unless the metric is a rate that some trial counts toward."""
    return _gradings(run, metric, None).range() if run.metric(metric).kind == "rate" else None


def with_ranges(
    change: MetricChange, base: Scores, new: Scores, cases: "Cases | None" = None
) -> MetricChange:
    """With many ungraded, a verdict stands only if no grading of them could overturn it."""
    metric = base.metric(change.metric)
    if metric.kind != "rate":
        return change
    was, now = (_gradings(run, change.metric, cases) for run in (base, new))
    change = replace(change, base_range=was.range(), new_range=now.range())
    if not change.is_wide:
        return change
    lower, higher = (
        (was, now) if (change.verdict == "better") != metric.less_is_better else (now, was)
    )
    gap = None if change.verdict == "noise" else paired(lower.best, higher.worst)
    return change if gap and 2 * gap.p_higher <= ALPHA else replace(change, verdict="cannot tell")


def _gradings(run: Scores, rate: str, cases: "Cases | None") -> _Gradings:
    ends = run.card.ends(run.metric(rate))
    return _Gradings(*(ends if cases is None else (each.among(cases) for each in ends)))
