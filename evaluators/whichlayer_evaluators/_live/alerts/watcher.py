"""What the monitor calls after each round."""

import logging
import time
from collections.abc import Collection, Mapping
from typing import Literal

from whichlayer_collector._store import Store
from whichlayer_evaluators._live.alerts.decision import LOOKS_A_WINDOW, Episode
from whichlayer_evaluators._live.alerts.looks import (
    UNSORTED,
    Look,
    Subject,
    look_at_rules,
    look_at_traffic,
)
from whichlayer_evaluators._live.alerts.records import AlertState, Notice, time_of
from whichlayer_evaluators._live.alerts.rules import TRAFFIC, read_alerts
from whichlayer_evaluators._live.alerts.webhooks import deliver, read_webhooks
from whichlayer_evaluators._model import InputError, Layer
from whichlayer_evaluators._settings import Settings

_MINUTE_NS = 60 * 10**9
_REST_PER_WORK = 10
ABANDONED_NS = 15 * _MINUTE_NS
"""No monitor tests an alert that was last looked at this long ago."""

_log = logging.getLogger("whichlayer.alerts")

_Known = Mapping[str, tuple[int, AlertState]]


class Watcher:
    def __init__(
        self, store: Store, settings: Settings, checks: Mapping[str, Layer], topics: Collection[str]
    ) -> None:
        """Refuses bad rules and addresses. `checks` are those that live traces get."""
        self._store, self._checks = store, checks
        self._settle_ns = int(settings.monitor.settle * 1e9)
        alerts = read_alerts(settings.alerts, checks, topics)
        self._webhooks = read_webhooks(settings.webhooks)
        if not topics and (apart := [each for each in alerts if each.rule.each]):
            raise InputError(
                f"the alert '{apart[0].name}' has no scenarios to test. Add [topics] to the"
                " settings, or a golden set with scenarios."
            )
        self._subjects: list[Subject] = [
            (alert, topic)
            for alert in alerts
            for topic in ([*topics, UNSORTED] if alert.rule.each else [alert.rule.scenario])
        ]
        self._next_ns: dict[int, int] = {}

    def __call__(self, now_ns: int) -> None:
        known = {
            each.id: (each.version, AlertState.model_validate(each.data))
            for each in self._store.alerts.all()
        }
        for length in sorted({alert.window_ns for alert, _ in self._subjects}):
            if now_ns >= self._next_ns.get(length, now_ns):
                began = time.thread_time_ns()
                self._look(length, known, now_ns)
                # A large window is read less often, so that it leaves time for scoring.
                rest = _REST_PER_WORK * (time.thread_time_ns() - began)
                pause = min(length // LOOKS_A_WINDOW, 5 * _MINUTE_NS)
                self._next_ns[length] = now_ns + min(max(pause, rest), ABANDONED_NS // 2)
        self._retire(known, now_ns)
        deliver(self._store, self._webhooks, now_ns)

    def _look(self, length: int, known: _Known, now_ns: int) -> None:
        def state(subject: Subject) -> AlertState | None:
            return known.get(subject[0].id(subject[1]), (0, None))[1]

        def standing(subject: Subject) -> Episode:
            return found.standing if (found := state(subject)) else Episode()

        due = [each for each in self._subjects if each[0].window_ns == length]
        looks = {
            each: look_at_traffic(self._store, each[0], standing(each), now_ns, self._settle_ns)
            for each in due
            if each[0].rule.metric == TRAFFIC
        }
        if rules := [each for each in due if each not in looks]:
            tests = sum(alert.rule.metric != TRAFFIC for alert, _ in self._subjects)
            states = [state(each) for each in rules]
            found = look_at_rules(self._store, rules, states, self._checks, now_ns, tests)
            looks.update(zip(rules, found, strict=True))
        for subject, look in looks.items():
            self._keep(subject, look, known, now_ns)

    def _keep(self, subject: Subject, look: Look, known: _Known, now_ns: int) -> None:
        alert, topic = subject
        id = alert.id(topic)
        version, before = known.get(id, (0, None))
        # Another monitor, whose round began later, has seen more.
        if before and now_ns < before.checked_ns < now_ns + ABANDONED_NS:
            return
        opened, firing = before.notice if before else None, look.standing.fired_ns is not None
        notice = None
        has_moved = firing and opened is not None and look.layer != opened.layer
        if has_moved or firing != (opened is not None):
            status: Literal["firing", "resolved"] = "firing" if firing else "resolved"
            notice = Notice(
                id=opened.id if opened else f"{id[:12]}-{now_ns // 10**6}",
                status=status,
                name=alert.name,
                rule=alert.rule.text,
                topic=topic,
                window_seconds=alert.window_ns / 1e9,
                started_at=opened.started_at if opened else time_of(now_ns),
                at=time_of(now_ns),
                summary=look.summary,
                value=look.value,
                previous=look.previous,
                traces=look.traces,
                layer=opened.layer if opened and not firing else look.layer,
                samples=look.samples,
                moves=opened.moves + has_moved if opened else 0,
                previous_layer=opened and (opened.layer if has_moved else opened.previous_layer),
            )
        state = AlertState(
            id=id,
            name=alert.name,
            rule=alert.rule.text,
            topic=topic,
            window_ns=alert.window_ns,
            checked_ns=now_ns,
            status="firing" if firing else "ok" if look.enough else "waiting",
            summary=look.summary,
            value=look.value,
            standing=look.standing,
            notice=(notice or opened) if firing else None,
            metric=alert.rule.metric,
            usual=look.usual,
        )
        self._put(id, version, state, notice)

    def _retire(self, known: _Known, now_ns: int) -> None:
        """Not at once: during a deploy, another monitor may still have the rule."""
        ours = {alert.id(topic) for alert, topic in self._subjects}
        for id, (version, state) in known.items():
            if id not in ours and now_ns - state.checked_ns > ABANDONED_NS:
                summary = "Its rule is no longer in the settings, so it is not known to be over."
                change = {"status": "removed", "at": time_of(now_ns), "summary": summary}
                notice = state.notice and state.notice.model_copy(update={**change, "samples": ()})
                self._put(id, version, None, notice)

    def _put(self, id: str, version: int, state: AlertState | None, notice: Notice | None) -> None:
        data, told = (each.model_dump(mode="json") if each else None for each in (state, notice))
        webhooks = [each.id for each in self._webhooks]
        if self._store.alerts.put(id, version, data, told, webhooks) and notice:
            name = notice.name + (f" ({notice.topic})" if notice.topic else "")
            traces = "".join(f"\n  trace {each.trace_id}" for each in notice.samples)
            _log.warning("alert %s: %s. %s%s", notice.event, name, notice.summary, traces)
