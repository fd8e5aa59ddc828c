"""Rules on the money, tokens and time that the agent spends, and their rise from a baseline."""

import math
from collections.abc import Iterator, Sequence

from whichlayer_evaluators._decisions.gates.groups import Group, apply_to_each
from whichlayer_evaluators._decisions.gates.records import Finding, State
from whichlayer_evaluators._decisions.pairing import only_cases, shared_cases
from whichlayer_evaluators._model import Rule, counted, exceeds, shortened
from whichlayer_evaluators._model.metrics import P95, Metric, mean_of, run_metrics
from whichlayer_evaluators._runs.scorecards import Scorecard, TrialScores
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._settings import GateSettings

_STEEP = 1.5
"""A mean of this many times the baseline's is named in the verdict."""
_LEAST_RISE = {"cost": 0, "tokens": 0, "seconds": 0.5}
"""A quick agent's time may double with the machine's load."""


def apply_to_usage(
    rule: Rule, scores: Scores, trials: Sequence[TrialScores], settings: GateSettings
) -> Finding:
    metric, amount = scores.metrics[rule.metric], rule.metric.removeprefix(P95)

    def in_group(own: Sequence[TrialScores]) -> Group:
        if not (values := _values(metric, Scorecard.of(own))):
            return Group(None)
        found = metric.statistic(values)
        in_doubt = rule.holds(found) and _doubt(amount, own, len(values), settings)
        return Group(None if in_doubt else rule.holds(found), _figure(rule, found))

    if not (values := _values(metric, Scorecard.of(trials))):
        why = _unpriced(amount, trials) or f"no trial recorded its {amount}"
        return Finding(rule.text, State.CANNOT_TELL, why)
    if rule.each:
        return apply_to_each(rule, scores, trials, in_group)
    found = metric.statistic(values)
    detail = f"it is {_figure(rule, found)} over {counted(len(values), 'trial')}"
    if left_out := len(trials) - len(values):
        detail += f", with {left_out:,} left out"
    if not rule.holds(found):
        return Finding(rule.text, State.FAILED, detail)
    if doubt := _doubt(amount, trials, len(values), settings):
        return Finding(rule.text, State.CANNOT_TELL, doubt)
    return Finding(rule.text, State.PASSED, detail)


def steep_rises(base: Scores, new: Scores) -> Iterator[str]:
    """Over the cases that both runs asked."""
    shared = shared_cases([base, new])
    cards = [only_cases(run, shared).card for run in (base, new)]
    for amount, least in _LEAST_RISE.items():
        before, now = (_values(run_metrics()[amount], card) for card in cards)
        if before and not now and amount == "cost":
            yield "the baseline's cost is known, and this run's is not"
        if not before or not now:
            continue
        was, it_is = mean_of(before), mean_of(now)
        if it_is >= was * _STEEP and it_is - was > least:
            totals = " to ".join(_written(amount, math.fsum(each)) for each in (before, now))
            means = f"{_written(amount, was)} to {_written(amount, it_is)}"
            yield f"{amount} rose from {means} a trial ({totals} in all)"


def _values(metric: Metric, card: Scorecard) -> list[float]:
    values: list[float] = card.values(metric).numbers.tolist()
    return values


def _doubt(
    amount: str, trials: Sequence[TrialScores], recorded: int, settings: GateSettings
) -> str | None:
    if unpriced := _unpriced(amount, trials):
        return unpriced
    if exceeds(1 - recorded / len(trials), settings.max_unscored):
        return (
            f"{recorded:,} of {counted(len(trials), 'trial')} recorded their {amount}, and"
            f" max_unscored lets {settings.max_unscored * 100:g}% go without"
        )
    return None


def _unpriced(amount: str, trials: Sequence[TrialScores]) -> str | None:
    """A trial that used tokens at no known price may have cost anything."""
    found = [t for t in trials if t.cost is None and (t.input_tokens or t.output_tokens)]
    if amount != "cost" or not found:
        return None
    return (
        f"{counted(len(found), 'trial')} used a model with no known price, first in case"
        f" {shortened(found[0].case, 60)}. Give it one under [prices]"
    )


def _figure(rule: Rule, value: float) -> str:
    """In full, where rounding would put it on the other side of the bound."""
    text = _written(rule.metric.removeprefix(P95), value)
    is_fair = rule.holds(float(text.lstrip("$").replace(",", ""))) == rule.holds(value)
    return text if is_fair else f"{value:.13g}"


def _written(amount: str, value: float) -> str:
    if amount.endswith("tokens"):
        return f"{value:,.0f}"
    text = f"{value:,.2f}"
    if 0 < value < 0.1:
        text = f"{value:.{1 - math.floor(math.log10(value))}f}".rstrip("0").ljust(4, "0")
    return f"${text}" if amount == "cost" else text
