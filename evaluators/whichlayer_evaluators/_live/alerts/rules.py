"""The gate's rules, as they apply to live traffic."""

import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from whichlayer_evaluators._model import InputError, Rule, listed, parse_rule, shortened
from whichlayer_evaluators._model.metrics import live_metrics
from whichlayer_evaluators._settings import AlertSettings

TRAFFIC = "traces"
UNMEASURED = "unmeasured"

_UNLESS_WRITTEN = {TRAFFIC: f"{TRAFFIC} > 0", UNMEASURED: f"{UNMEASURED} <= 10%"}
_PREVIOUS = re.compile(r"(?<=[<>=≥≤])\s*previous(?:\s*(?P<sign>[-+−])|\b)", re.I)


@dataclass(frozen=True, slots=True, kw_only=True)
class Alert:
    name: str
    rule: Rule
    relative: bool
    """The rule's bound is a margin, which is added to the previous window's figure."""
    window_ns: int
    min_conversations: int

    def id(self, topic: str | None = None) -> str:
        """Of what is tested, so that a new name or other spacing does not fire it again."""
        rule = self.rule
        what = rule.metric, rule.sign, rule.bound, rule.scenario, self.relative, self.window_ns
        return hashlib.sha256(ascii((*what, rule.each, topic)).encode()).hexdigest()[:32]


def read_alerts(
    written: Sequence[AlertSettings], checks: Collection[str], topics: Collection[str]
) -> list[Alert]:
    """Adds alerts on stopped traffic and unmeasured traces. Refuses a rule that cannot work."""
    alerts = [_read(each, checks, topics) for each in written]
    for metric, rule in _UNLESS_WRITTEN.items():
        if alerts and not any(each.rule.metric == metric for each in alerts):
            longest = max(each.window for each in written)
            alerts.append(_read(AlertSettings(rule=rule, window=longest), checks, topics))
    if len({each.id() for each in alerts}) < len(alerts):
        raise InputError("two [[alerts]] have the same rule and window. Keep one.")
    return alerts


def _read(written: AlertSettings, checks: Collection[str], topics: Collection[str]) -> Alert:
    text = written.rule.strip()
    previous = _PREVIOUS.search(text)
    plain = _PREVIOUS.sub(" " if previous["sign"] else " 0", text, 1) if previous else text
    try:
        rule = replace(parse_rule(plain), text=text)
    except InputError as error:
        if text.startswith(TRAFFIC):
            raise _refusal(text, f"the one rule on traffic is '{TRAFFIC} > 0'") from None
        raise InputError(
            f"[[alerts]]: {error}".replace(shortened(plain), shortened(text))
        ) from None
    if rule.each == "case":
        raise _refusal(text, "live traces have no cases. Write it as in 'failed <= 5%'")
    if rule.metric == TRAFFIC:
        if previous or rule.each or rule.scenario or rule.holds(0) or rule.sign[0] != ">":
            raise _refusal(text, f"the one rule on traffic is '{TRAFFIC} > 0'")
    else:
        _require(text, "is not measured on live traces", rule.metric, live_metrics(checks))
    if rule.scenario is not None:
        _require(text, "is no topic or scenario", rule.scenario, topics)
    if previous:
        falls = previous["sign"] in ("-", "−")
        if rule.sign not in ("<=", ">=") or (rule.bound and falls != (rule.sign == ">=")):
            raise _refusal(
                text, "write it as in 'failed <= previous + 2%' or 'citations >= previous - 2%'"
            )
        rule = replace(rule, bound=-rule.bound if falls and rule.bound else rule.bound)
    elif len(results := {rule.holds(value) for value in (0, rule.bound, 1)}) == 1:
        raise _refusal(text, f"it {'always' if True in results else 'never'} holds")
    return Alert(
        name=written.name or text,
        rule=rule,
        relative=previous is not None,
        window_ns=round(written.window.total_seconds() * 1e9),
        min_conversations=written.min_conversations,
    )


def _require(text: str, fault: str, name: str, known: Collection[str]) -> None:
    if name in known:
        return
    if near := get_close_matches(name.lower(), known, 1, 0.75):
        remedy = f"Did you mean '{near[0]}'?"
    else:
        remedy = f"There are {listed(known, most=40)}." if known else "There are none."
    raise InputError(f"the alert '{shortened(text)}': '{shortened(name)}' {fault}. {remedy}")


def _refusal(text: str, why: str) -> InputError:
    return InputError(f"cannot use the alert '{shortened(text)}': {why}.")
