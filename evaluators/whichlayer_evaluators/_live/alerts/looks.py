"""One look at the store: where each alert now stands, in figures and in words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from whichlayer_collector._store import Store
from whichlayer_evaluators._live.alerts.decision import Episode, Measure, decide, enough, measure
from whichlayer_evaluators._live.alerts.records import SampleTrace, length_of, time_of
from whichlayer_evaluators._live.alerts.rules import Alert
from whichlayer_evaluators._live.alerts.window import Window
from whichlayer_evaluators._model import Layer, counted

Subject = tuple[Alert, str | None]
"""An alert, and the topic that it is tested on."""

UNSORTED = "no named topic"
"""Where `in every scenario` tests the rest, so that a new kind of question cannot escape it."""
_TRACES_A_CONVERSATION = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Look:
    standing: Episode
    enough: bool
    summary: str
    value: float | None = None
    previous: float | None = None
    traces: int = 0
    layer: str | None = None
    samples: tuple[SampleTrace, ...] = ()


def look_at_rules(
    store: Store,
    subjects: Sequence[Subject],
    standings: Sequence[Episode],
    checks: Mapping[str, Layer],
    end_ns: int,
    tests: int,
) -> Iterator[Look]:
    """The subjects share a length of window, and one reading of it."""
    length = subjects[0][0].window_ns

    def read(until_ns: int) -> list[Window]:
        windows = [Window(a.rule.metric, _high_is_bad(a), checks) for a, _ in subjects]
        by_topic: dict[str | None, list[Window]] = {None: []}
        for (_, topic), window in zip(subjects, windows, strict=True):
            by_topic.setdefault(topic, []).append(window)
        for score in store.live.between(until_ns - length, until_ns):
            for window in *by_topic[None], *by_topic.get(score.topic or UNSORTED, ()):
                window.add(score)
        return windows

    windows = read(end_ns)
    earlier = read(end_ns - length) if any(alert.relative for alert, _ in subjects) else None
    for index, ((alert, _), before) in enumerate(zip(subjects, standings, strict=True)):
        # A trace that could not be measured neither begins an alert nor helps to end one.
        window, quiet = windows[index], before.fired_ns is None
        current = measure(window.at_best() if quiet else window.values)
        previous = measure(earlier[index].values) if earlier and alert.relative else None
        after = decide(alert, before, current, previous, end_ns, tests)
        look = _described(alert, after, current, previous)
        if window.unknown:
            unknown = f" {counted(len(window.unknown), 'trace')} could not be measured."
            look = replace(look, summary=look.summary + unknown)
        if quiet and after.fired_ns is not None:
            earlier = earlier or read(end_ns - length)
            layers, samples = window.blame(earlier[index])
            summary = look.summary + _where_to_look(layers)
            look = replace(look, layer=next(iter(layers), None), samples=samples, summary=summary)
        yield look


def _where_to_look(blamed: Sequence[str]) -> str:
    layers = [layer for layer in blamed if layer != "unknown"]
    if len(layers) > 1:
        return f" The layers to look at are {', '.join(layers[:-1])} and {layers[-1]}."
    return f" The layer to look at is {layers[0]}." if layers else ""


def _high_is_bad(alert: Alert) -> bool:
    return "<" in alert.rule.sign or (alert.rule.sign == "=" and alert.rule.bound < 1)


def _described(
    alert: Alert, standing: Episode, current: Measure | None, previous: Measure | None
) -> Look:
    length, least = length_of(alert.window_ns), alert.min_conversations
    if current is None or not enough(alert, current):
        seen = counted(current.conversations if current else 0, "conversation")
        summary = f"Too little data: {seen} measured in the last {length}, and it takes {least}."
        return Look(standing=standing, enough=False, summary=summary)
    summary = (
        f"{alert.rule.metric} is {current.mean:.1%} over {counted(current.traces, 'trace')}"
        f" in the last {length}"
    )
    comparable = enough(alert, previous)
    if previous and comparable:
        summary += f", against {previous.mean:.1%} in the {length} before"
    elif alert.relative:
        summary += f", with too little data in the {length} before"
    elif standing.fired_ns is None and not alert.rule.holds(current.mean):
        summary += ", which is past the bound, but may be chance"
    return Look(
        standing=standing,
        enough=comparable or not alert.relative,
        summary=summary + ".",
        value=current.mean,
        previous=previous.mean if previous and comparable else None,
        traces=current.traces,
    )


def look_at_traffic(
    store: Store, alert: Alert, standing: Episode, now_ns: int, settle_ns: int
) -> Look:
    """Traffic has stopped when a silence lasts a window, and as long a time before it was busy.

    So thin traffic is given longer, and a monitor that was down when it stopped still tells.
    """

    def busy(since_ns: int, until_ns: int) -> bool:
        most = _TRACES_A_CONVERSATION * alert.min_conversations
        found = store.live.newest(most, since_ns, until_ns)
        conversations = {each.conversation or each.trace_id for each in found}
        return len(found) == most or len(conversations) >= alert.min_conversations

    # A silence is not known to have gone on while newer traces wait to be scored.
    end_ns = now_ns - settle_ns
    count = store.live.count(end_ns - alert.window_ns, now_ns)
    if count:
        if standing.fired_ns is not None and busy(standing.fired_ns - alert.window_ns, now_ns):
            standing = Episode()
        summary = f"{counted(count, 'trace')} in the last {length_of(alert.window_ns)}."
        return Look(standing=standing, enough=True, summary=summary, value=count, traces=count)
    if not (newest := store.live.newest(1, None, end_ns)):
        return Look(standing=standing, enough=False, summary="No live trace is stored.", value=0)
    last = newest[0].start_ns
    stopped = busy(last - (end_ns - last), last + 1) and not store.backlog.any_claimed(end_ns)
    if stopped and standing.fired_ns is None:
        standing = Episode(end_ns)
    opening = "Too little traffic to tell" if standing.fired_ns is None else "Traffic has stopped"
    summary = f"{opening}: no trace since {time_of(last):%Y-%m-%d %H:%M} UTC."
    return Look(standing=standing, enough=False, summary=summary, value=0)
