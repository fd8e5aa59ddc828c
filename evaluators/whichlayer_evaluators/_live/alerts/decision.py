"""Whether an alert begins or ends. Pure, so that it can be simulated."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from whichlayer_evaluators._live.alerts.rules import Alert
from whichlayer_evaluators._statistics import Interval, around

LOOKS_A_WINDOW = 60
TAIL = 0.0005
"""The chance of a false alarm in one look, shared by all the rules.

A sliding window is looked at again and again, which makes a window's chance up to some twelve
times this. The aim is under 1%.
"""

AlertStatus = Literal["ok", "firing", "waiting"]


@dataclass(frozen=True, slots=True)
class Measure:
    """One metric over one window."""

    mean: float
    variance: float
    traces: int
    conversations: int
    size: float
    """How many independent traces would say as much."""

    def interval(self, tail: float = 0.025) -> Interval:
        return around(self.mean, self.variance, self.size, (0, 1), (0, 1), tail)


@dataclass(frozen=True, slots=True)
class Episode:
    """An alert's firing, as it is remembered from one look to the next. Empty while it is quiet."""

    fired_ns: int | None = None
    clears_at: float | None = None
    """The bound that a firing alert must meet again."""
    well_ns: int | None = None
    """Since when it has met that at every look."""


def measure(values: Iterable[tuple[Hashable, float]]) -> Measure | None:
    """Of each trace's conversation and value. One user who asks ten times is not ten users."""
    groups: defaultdict[Hashable, list[float]] = defaultdict(list)
    for conversation, value in values:
        groups[conversation].append(value)
    return (
        from_sums(*map(math.fsum, zip(*map(sums, groups.values()), strict=True)))
        if groups
        else None
    )


def sums(values: Sequence[float]) -> tuple[float, ...]:
    """Of one conversation. Added up over a window, they are what `from_sums` takes."""
    count, total = len(values), sum(values)
    return 1, count, total, sum(v * v for v in values), count**2, count * total, total**2


def from_sums(*added: float) -> Measure:
    conversations, count, total, squares, counts_squared, products, totals_squared = added
    mean = total / count
    apart = max(squares - total * mean, 0)
    together = totals_squared - 2 * mean * products + mean**2 * counts_squared
    # Where no value differs, nothing shows how alike a conversation's traces are.
    size = count * apart / max(apart, together) if apart > 1e-12 * count else conversations
    return Measure(mean, apart / count, round(count), round(conversations), size)


def enough(alert: Alert, found: Measure | None) -> bool:
    return found is not None and found.conversations >= alert.min_conversations


def decide(
    alert: Alert,
    standing: Episode,
    current: Measure | None,
    previous: Measure | None,
    now_ns: int,
    tests: int,
) -> Episode:
    """It begins when chance cannot explain the breach, and ends after half a window without one.

    Between the two lies a band in which nothing changes, so it does not flap.
    """
    if current is None or not enough(alert, current):
        return replace(standing, well_ns=None)
    if standing.clears_at is None:
        bound = _breached(alert, current, previous, TAIL / tests)
        return standing if bound is None else Episode(now_ns, bound)
    if not replace(alert.rule, bound=standing.clears_at).holds(current.mean):
        return replace(standing, well_ns=None)
    since = now_ns if standing.well_ns is None else standing.well_ns
    return Episode() if now_ns - since >= alert.window_ns / 2 else replace(standing, well_ns=since)


def _breached(
    alert: Alert, current: Measure, previous: Measure | None, tail: float
) -> float | None:
    """If the rule is broken beyond doubt, the bound at which the alert will be over."""
    rule = alert.rule
    if not alert.relative:
        if rule.holds(current.mean):
            return None
        now = current.interval(tail)
        return None if rule.holds(min(max(rule.bound, now.low), now.high)) else rule.bound
    if previous is None or not enough(alert, previous):
        return None
    change = current.mean - previous.mean
    if rule.holds(change):
        return None
    now, before, usual = current.interval(tail), previous.interval(tail), previous.interval()
    # Newcombe's limit for a difference. The bound is then fixed, or the break would soon be the
    # previous window and end its own alert. It allows for that window having been a lucky one.
    if rule.sign == "<=":
        least = change - math.hypot(now.mean - now.low, before.high - before.mean)
        return None if rule.holds(least) else usual.high + rule.bound
    most = change + math.hypot(now.high - now.mean, before.mean - before.low)
    return None if rule.holds(most) else usual.low + rule.bound
