"""The rates of live traffic over time. The database does the counting."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from whichlayer_collector._store import LiveCount, LiveScore, Store, ThumbCount
from whichlayer_evaluators._live.rated import RatedScore, with_scores
from whichlayer_evaluators._live.readings import count_of
from whichlayer_evaluators._live.topics import Share
from whichlayer_evaluators._model.metrics import Metric, live_metrics

_EXAMPLES = 3
_TURNS_BACK = 20
_COMPLAINTS = 4
_PATTERNS = 5
_FAILURES_FOR_PATTERNS = 500


@dataclass(frozen=True, slots=True)
class Period:
    start_ns: int
    end_ns: int
    traces: int
    failed: Share
    escalated: Share
    crashed: Share
    thumbs_down: Share
    """Of the thumbs that were given in the period, whenever their traces began."""


class LivePatterns(NamedTuple):
    commonest: list[tuple[str, int]]
    among: int
    """The layer's newest failures, of which these were counted."""
    since_ns: int
    """When the oldest of those began."""


@dataclass(frozen=True, slots=True)
class Blamed:
    layer: str
    total: Share
    periods: list[Share]
    examples: list[LiveScore]
    patterns: LivePatterns


@dataclass(frozen=True, slots=True)
class History:
    total: Period
    periods: list[Period]
    step_ns: int
    layers: list[Blamed]
    """The most blamed first."""
    complaints: list[RatedScore]
    """The latest thumbs down, each with the question that opened its conversation."""

    @property
    def highest_layer_share(self) -> float:
        return max((rate.share or 0 for each in self.layers for rate in each.periods), default=0)


class Recent(NamedTuple):
    history: History
    until_ns: int
    newest: LiveScore | None
    is_quiet: bool
    """No trace or thumb is that recent, so the history ends with the last one that came."""


def recent_history(store: Store, now_ns: int, step_ns: int, steps: int) -> Recent:
    newest = next(iter(store.live.newest(1, None, now_ns)), None)
    recent = history(store, now_ns, step_ns, steps)
    if newest is None or recent.total.traces or recent.total.thumbs_down.of:
        return Recent(recent, now_ns, newest, False)
    return Recent(history(store, newest.start_ns, step_ns, steps), newest.start_ns, newest, True)


def history(store: Store, until_ns: int, step_ns: int, steps: int) -> History:
    """The last period is the one that holds `until_ns`."""
    first = until_ns // step_ns + 1 - steps
    since_ns, counts = first * step_ns, store.live.counts(first, steps, step_ns)
    end_ns, thumbs = since_ns + steps * step_ns, store.feedback.counts(first, steps, step_ns)
    grouped: list[list[LiveCount]] = [[] for _ in range(steps)]
    blamed: Counter[str] = Counter()
    metrics = live_metrics()
    for count in counts:
        grouped[count.period].append(count)
        if count.layer:
            blamed[count.layer] += count.traces

    def rate(layer: str, group: Sequence[LiveCount]) -> Share:
        return _rate(metrics[f"cause.{layer}"], group)

    def period(at: int, length: int, group: Sequence[LiveCount]) -> Period:
        shares = {name: _rate(metrics[name], group) for name in ("failed", "escalated", "crashed")}
        down = _rate(metrics["thumbs_down"], [t for t in thumbs if at <= t.period < at + length])
        start_ns, traces = since_ns + at * step_ns, sum(each.traces for each in group)
        return Period(start_ns, start_ns + length * step_ns, traces, **shares, thumbs_down=down)

    def of_layer(layer: str) -> Blamed:
        return Blamed(
            layer,
            rate(layer, counts),
            [rate(layer, group) for group in grouped],
            store.live.newest(_EXAMPLES, since_ns, end_ns, layer=layer),
            _patterns(store, layer, since_ns, end_ns),
        )

    complaints = store.feedback.newest("down", _COMPLAINTS, since_ns, end_ns) if thumbs else ()
    return History(
        period(0, steps, counts),
        [period(at, 1, group) for at, group in enumerate(grouped)],
        step_ns,
        [of_layer(layer) for layer, _ in blamed.most_common()],
        [_with_opening(store, each) for each in with_scores(store, complaints)],
    )


def _with_opening(store: Store, score: RatedScore) -> RatedScore:
    """A late turn, such as "Yes please", does not say what its conversation is about."""
    if score.conversation is None:
        return score
    turns = store.live.turns_before(score.conversation, score.start_ns, _TURNS_BACK)
    return replace(score, question=turns[0].question or score.question) if turns else score


def _patterns(store: Store, layer: str, since_ns: int, until_ns: int) -> LivePatterns:
    """A trace that has two patterns counts in both."""
    found = store.live.patterns(layer, _FAILURES_FOR_PATTERNS, since_ns, until_ns)
    counts: Counter[str] = Counter()
    for each in found:
        counts.update(dict.fromkeys(each.patterns, each.traces))
    commonest = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:_PATTERNS]
    among = sum(each.traces for each in found)
    oldest_ns = (
        min(each.oldest_ns for each in found) if among == _FAILURES_FOR_PATTERNS else since_ns
    )
    return LivePatterns(commonest, among, oldest_ns)


def _rate(metric: Metric, counts: Sequence[LiveCount | ThumbCount]) -> Share:
    return Share(*count_of(metric, ((each, each.traces) for each in counts)))
