"""Rules on a rate, the outcome cost, a bucket or a cause. Its range decides."""

from collections.abc import Sequence

from whichlayer_evaluators._decisions.gates.blame import layer_to_fix
from whichlayer_evaluators._decisions.gates.groups import Group, apply_to_each
from whichlayer_evaluators._decisions.gates.records import Finding, State
from whichlayer_evaluators._decisions.gates.soundness import too_ungraded, ungraded_example
from whichlayer_evaluators._model import Rule, counted, figure
from whichlayer_evaluators._model.metrics import Metric, mean_of
from whichlayer_evaluators._runs.scorecards import TrialScores
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._settings import GateSettings


class _Range:
    """A metric over some trials, from the least to the most that it could be."""

    def __init__(self, metric: Metric, trials: Sequence[TrialScores]) -> None:
        read = [(trial, reading) for trial in trials if (reading := metric.of(trial))]
        self.trials = [trial for trial, _ in read]
        self.readings = [reading for _, reading in read]
        self.in_doubt = [t for t, r in read if r.is_open or (metric.needs_grades and not t.graded)]
        # A bucket has a value in any trial, but 0% of what could not happen says nothing.
        self.is_measured = any(t.graded or not metric.needs_grades for t in self.trials)

    @property
    def ends(self) -> tuple[float, float]:
        return mean_of([r.low for r in self.readings]), mean_of([r.high for r in self.readings])


def apply_to_outcome(
    rule: Rule, scores: Scores, trials: Sequence[TrialScores], settings: GateSettings
) -> Finding:
    metric = scores.metrics[rule.metric]
    most = settings.max_ungraded if metric.needs_grades else None
    over_limit = too_ungraded(scores.trials, most) or too_ungraded(trials, most)
    whole = _Range(metric, trials)
    if not whole.is_measured:
        why = f"0 of {len(trials):,} scored: no graded trial counts toward it"
        return Finding(rule.text, State.CANNOT_TELL, why)
    if rule.each:
        finding = apply_to_each(
            rule, scores, trials, lambda own: _in_group(rule, metric, own, most)
        )
    else:
        finding = _by_range(rule, scores, whole, len(trials) - len(whole.trials))
    if over_limit and finding.state is not State.FAILED:
        return Finding(rule.text, State.CANNOT_TELL, over_limit)
    return finding


def _by_range(rule: Rule, scores: Scores, found: _Range, left_out: int) -> Finding:
    (low, high), trials, ungraded = found.ends, found.trials, len(found.in_doubt)
    met = rule.holds_between(low, high)
    figures = f"it is {_figures(rule, low, high)}"
    if met is None:
        scored = f"{len(trials) - ungraded:,} of {len(trials):,} scored"
        example = ungraded_example(found.in_doubt)
        why = f"{figures}, with {scored}, so the ungraded decide it ({example})"
        return Finding(rule.text, State.CANNOT_TELL, why)
    detail = f"{figures} over {counted(len(trials), 'trial')}"
    if low != high:
        detail += f", {ungraded:,} of them ungraded"
    if left_out:
        detail += f", with {left_out:,} left out"
    if met:
        return Finding(rule.text, State.PASSED, detail)
    return Finding(rule.text, State.FAILED, detail, layer_to_fix(rule, scores, trials))


def _in_group(
    rule: Rule, metric: Metric, own: Sequence[TrialScores], most_ungraded: float | None
) -> Group | None:
    found = _Range(metric, own)
    if not (readings := found.readings):
        return None
    met = rule.holds_between(*found.ends)
    over_limit = rule.each == "scenario" and too_ungraded(own, most_ungraded)
    if not found.is_measured or (met and over_limit):
        return Group(None)
    tally = _figures(rule, *found.ends)
    if metric.kind == "rate":
        tally = f"{sum(each.low == 1 for each in readings):,} of {len(readings):,}"
        if found.in_doubt:
            tally += f", {len(found.in_doubt):,} ungraded"
    return Group(met, tally, any(rule.holds_between(r.low, r.high) is False for r in readings))


def _figures(rule: Rule, low: float, high: float) -> str:
    return " to ".join(dict.fromkeys(figure(rule, end) for end in (low, high)))
