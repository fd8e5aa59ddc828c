"""The rates of live traffic over time. The database does the counting."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from whichlayer_collector._store import LiveCount, LiveScore, Store
from whichlayer_evaluators._live.readings import count_of
from whichlayer_evaluators._live.topics import Rate
from whichlayer_evaluators._model.metrics import Metric, live_metrics

_EXAMPLES = 3


@dataclass(frozen=True, slots=True)
class Period:
    start_ns: int
    traces: int
    failed: Rate
    escalated: Rate
    crashed: Rate


@dataclass(frozen=True, slots=True)
class Blamed:
    layer: str
    total: Rate
    periods: list[Rate]
    examples: list[LiveScore]


@dataclass(frozen=True, slots=True)
class History:
    total: Period
    periods: list[Period]
    step_ns: int
    layers: list[Blamed]
    """The most blamed first."""

    @property
    def highest_layer_share(self) -> float:
        return max((rate.share or 0 for each in self.layers for rate in each.periods), default=0)


class Recent(NamedTuple):
    history: History
    until_ns: int
    newest: LiveScore | None
    is_quiet: bool
    """No trace is that recent, so the history ends with the last one that came."""


def recent_history(store: Store, now_ns: int, step_ns: int, steps: int) -> Recent:
    newest = next(iter(store.live.newest(1, None, now_ns)), None)
    if newest is not None and newest.start_ns < now_ns - step_ns * (steps - 1):
        return Recent(
            history(store, newest.start_ns, step_ns, steps), newest.start_ns, newest, True
        )
    return Recent(history(store, now_ns, step_ns, steps), now_ns, newest, False)


def history(store: Store, until_ns: int, step_ns: int, steps: int) -> History:
    """The last period is the one that holds `until_ns`."""
    first = until_ns // step_ns + 1 - steps
    since_ns, counts = first * step_ns, store.live.counts(first, steps, step_ns)
    grouped: list[list[LiveCount]] = [[] for _ in range(steps)]
    blamed: Counter[str] = Counter()
    metrics = live_metrics()
    for count in counts:
        grouped[count.period].append(count)
        if count.layer:
            blamed[count.layer] += count.traces

    def rate(layer: str, group: Sequence[LiveCount]) -> Rate:
        return _rate(metrics[f"cause.{layer}"], group)

    def period(start_ns: int, group: Sequence[LiveCount]) -> Period:
        shares = (_rate(metrics[name], group) for name in ("failed", "escalated", "crashed"))
        return Period(start_ns, sum(each.traces for each in group), *shares)

    def examples(layer: str) -> list[LiveScore]:
        return store.live.newest(_EXAMPLES, since_ns, since_ns + steps * step_ns, layer=layer)

    return History(
        period(since_ns, counts),
        [period(since_ns + index * step_ns, group) for index, group in enumerate(grouped)],
        step_ns,
        [
            Blamed(layer, rate(layer, counts), [rate(layer, g) for g in grouped], examples(layer))
            for layer, _ in blamed.most_common()
        ],
    )


def _rate(metric: Metric, counts: Sequence[LiveCount]) -> Rate:
    return Rate(*count_of(metric, ((each, each.traces) for each in counts)))
