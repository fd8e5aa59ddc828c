"""One look at the store: where each alert now stands, in figures and in words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from whichlayer_collector._store import Store
from whichlayer_evaluators._live.alerts.decision import Episode, Measure, decide, enough, measure
from whichlayer_evaluators._live.alerts.moves import NO_LAYER, moved_to
from whichlayer_evaluators._live.alerts.records import AlertState, SampleTrace, length_of, time_of
from whichlayer_evaluators._live.alerts.rules import Alert
from whichlayer_evaluators._live.alerts.window import Window
from whichlayer_evaluators._live.rated import rated_between
from whichlayer_evaluators._model import Layer, counted

Subject = tuple[Alert, str | None]
"""An alert, and the topic that it is tested on."""

UNSORTED = "no named topic"
"""Where `in every scenario` tests the rest, so that a new kind of question cannot escape it."""
_TRACES_A_CONVERSATION = 10
_NO_LAYER_SHOWS = " The checks point to no layer, so read the traces."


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
    usual: dict[str, float] = field(default_factory=dict)


def look_at_rules(
    store: Store,
    subjects: Sequence[Subject],
    states: Sequence[AlertState | None],
    checks: Mapping[str, Layer],
    end_ns: int,
    tests: int,
) -> Iterator[Look]:
    """The subjects share a length of window, and one reading of it."""
    length = subjects[0][0].window_ns
    windows = _read(store, subjects, checks, end_ns)
    earlier = cache(partial(_read, store, subjects, checks, end_ns - length))
    for index, ((alert, _), state) in enumerate(zip(subjects, states, strict=True)):
        before = state.standing if state else Episode()
        # A trace that could not be measured neither begins an alert nor helps to end one.
        window, quiet = windows[index], before.fired_ns is None
        current = measure(window.at_best() if quiet else window.values)
        previous = measure(earlier()[index].values) if alert.relative else None
        after = decide(alert, before, current, previous, end_ns, tests)
        look = _described(alert, after, current, previous, window.is_of_thumbs)
        if window.unknown:
            unknown = f" {counted(len(window.unknown), 'trace')} could not be measured."
            look = replace(look, summary=look.summary + unknown)
        if after.clears_at is None:
            yield look
            continue
        allowed = max(after.clears_at if window.high_is_bad else 1 - after.clears_at, 0)
        if state and state.notice:
            look = replace(look, layer=state.notice.layer, usual=state.usual)
            yield _followed(look, window, allowed) if enough(alert, current) else look
        else:
            yield _begun(look, window, earlier()[index], allowed)


def _read(
    store: Store, subjects: Sequence[Subject], checks: Mapping[str, Layer], until_ns: int
) -> list[Window]:
    since_ns = until_ns - subjects[0][0].window_ns
    windows = [Window(alert.rule.metric, _high_is_bad(alert), checks) for alert, _ in subjects]
    for of_thumbs in {window.is_of_thumbs for window in windows}:
        by_topic: dict[str | None, list[Window]] = {None: []}
        for (_, topic), window in zip(subjects, windows, strict=True):
            if window.is_of_thumbs == of_thumbs:
                by_topic.setdefault(topic, []).append(window)
        read = partial(rated_between, store) if of_thumbs else store.live.between
        for score in read(since_ns, until_ns):
            for window in *by_topic[None], *by_topic.get(score.topic or UNSORTED, ()):
                window.add(score)
    return windows


def _begun(look: Look, window: Window, earlier: Window, allowed: float) -> Look:
    layers, samples = window.blame(earlier, allowed)
    look = replace(look, layer=next(iter(layers), None), usual=earlier.harm_by_layer(allowed))
    # A monitor that was down may first see a window in which the fault has moved already.
    if (layer := _layer_now(look, window, allowed)) is not None:
        layers, samples = (layer,) if layer else (), window.samples([layer])
    advice = _where_to_look(layers) or (_NO_LAYER_SHOWS if window.is_of_thumbs else "")
    return replace(
        look, layer=next(iter(layers), None), samples=samples, summary=look.summary + advice
    )


def _followed(look: Look, window: Window, allowed: float) -> Look:
    if (layer := _layer_now(look, window, allowed)) is None:
        return look
    left = f" It is no longer mainly {look.layer}." if look.layer not in (None, "unknown") else ""
    advice = _where_to_look([layer] if layer else []) or _NO_LAYER_SHOWS
    summary, samples = look.summary + left + advice, window.samples([layer])
    return replace(look, layer=layer or None, samples=samples, summary=summary)


def _layer_now(look: Look, window: Window, allowed: float) -> str | None:
    conversations = [conversation for conversation, _ in window.values]
    return moved_to(look.layer or NO_LAYER, conversations, window.harms, look.usual, allowed)


def _where_to_look(blamed: Sequence[str]) -> str:
    layers = [layer for layer in blamed if layer != "unknown"]
    if len(layers) > 1:
        return f" The layers to look at are {', '.join(layers[:-1])} and {layers[-1]}."
    return f" The layer to look at is {layers[0]}." if layers else ""


def _high_is_bad(alert: Alert) -> bool:
    return "<" in alert.rule.sign or (alert.rule.sign == "=" and alert.rule.bound < 1)


def _described(
    alert: Alert,
    standing: Episode,
    current: Measure | None,
    previous: Measure | None,
    of_thumbs: bool,
) -> Look:
    length, least = length_of(alert.window_ns), alert.min_conversations
    if current is None or not enough(alert, current):
        seen = counted(current.conversations if current else 0, "conversation")
        how = "rated" if of_thumbs else "measured"
        summary = f"Too little data: {seen} {how} in the last {length}, and it takes {least}."
        return Look(standing=standing, enough=False, summary=summary)
    over = counted(current.traces, "thumb" if of_thumbs else "trace")
    summary = f"{alert.rule.metric} is {current.mean:.1%} over {over} in the last {length}"
    comparable = enough(alert, previous)
    if previous and comparable:
        summary += f", against {previous.mean:.1%} in the {length} before"
    elif alert.relative:
        summary += f", with too little data in the {length} before"
    elif standing.fired_ns is None and not alert.rule.holds(current.mean):
        summary += ", which is past the bound, but may be chance"
    if standing.fired_ns is not None and not alert.relative and alert.rule.holds(current.mean):
        summary += ". The alert ends once that has held for half a window"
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
        return Look(
            standing=standing, enough=False, summary="No live trace has been scored yet.", value=0
        )
    last = newest[0].start_ns
    stopped = busy(last - (end_ns - last), last + 1) and not store.backlog.any_claimed(end_ns)
    if stopped and standing.fired_ns is None:
        standing = Episode(end_ns)
    opening = "Too little traffic to tell" if standing.fired_ns is None else "Traffic has stopped"
    summary = f"{opening}: no trace since {time_of(last):%Y-%m-%d %H:%M} UTC."
    return Look(standing=standing, enough=False, summary=summary, value=0)
