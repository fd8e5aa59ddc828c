"""Rules on what rests on grades: a rate, the cost, a bucket or a cause. Its range decides."""

from collections.abc import Sequence

from whichlayer_evaluators._decisions.gates.blame import layer_to_fix
from whichlayer_evaluators._decisions.gates.groups import Group, apply_to_each
from whichlayer_evaluators._decisions.gates.ranges import Ends, counts_toward, ends_of
from whichlayer_evaluators._decisions.gates.records import Finding, State
from whichlayer_evaluators._decisions.gates.soundness import too_ungraded, ungraded_example
from whichlayer_evaluators._model import RATES, Bucket, Rule, counted, figure, mean_of
from whichlayer_evaluators._runs.scores import Scores, TrialScores
from whichlayer_evaluators._settings import GateSettings


def apply_to_outcome(
    rule: Rule, scores: Scores, trials: Sequence[TrialScores], settings: GateSettings
) -> Finding:
    most = None if rule.metric == Bucket.UNGRADED else settings.max_ungraded
    over_limit = too_ungraded(scores.trials, most) or too_ungraded(trials, most)
    relevant = [trial for trial in trials if counts_toward(rule.metric, trial)]
    if not _is_graded(rule, relevant):
        why = f"0 of {len(trials):,} scored: no graded trial counts toward it"
        return Finding(rule.text, State.CANNOT_TELL, why)
    if rule.each:
        finding = apply_to_each(
            rule, scores, trials, lambda own: _outcome_in_group(rule, scores, own, most)
        )
    else:
        finding = _by_range(rule, scores, relevant, len(trials) - len(relevant))
    if over_limit and finding.state is not State.FAILED:
        return Finding(rule.text, State.CANNOT_TELL, over_limit)
    return finding


def _by_range(rule: Rule, scores: Scores, trials: Sequence[TrialScores], left_out: int) -> Finding:
    low, high = _means(ends_of(rule.metric, trials, scores.costs))
    met = rule.holds_between(low, high)
    figures = f"it is {_figures(rule, low, high)}"
    ungraded = sum(trial.passed is None for trial in trials)
    if met is None:
        scored = f"{len(trials) - ungraded:,} of {len(trials):,} scored"
        why = f"{figures}, with {scored}, so the ungraded decide it ({ungraded_example(trials)})"
        return Finding(rule.text, State.CANNOT_TELL, why)
    detail = f"{figures} over {counted(len(trials), 'trial')}"
    if low != high:
        detail += f", {ungraded:,} of them ungraded"
    if left_out:
        detail += f", with {left_out:,} left out"
    if met:
        return Finding(rule.text, State.PASSED, detail)
    return Finding(rule.text, State.FAILED, detail, layer_to_fix(rule, scores, trials))


def _outcome_in_group(
    rule: Rule, scores: Scores, own: Sequence[TrialScores], most_ungraded: float | None
) -> Group | None:
    if not (relevant := [trial for trial in own if counts_toward(rule.metric, trial)]):
        return None
    ends = ends_of(rule.metric, relevant, scores.costs)
    low, high = _means(ends)
    met = rule.holds_between(low, high)
    over_limit = rule.each == "scenario" and too_ungraded(own, most_ungraded)
    if not _is_graded(rule, relevant) or (met and over_limit):
        return Group(None)
    tally = _figures(rule, low, high)
    if rule.metric in RATES:
        tally = f"{sum(each.low == 1 for each in ends):,} of {len(ends):,}"
        if ungraded := sum(trial.passed is None for trial in relevant):
            tally += f", {ungraded:,} ungraded"
    return Group(met, tally, any(rule.holds_between(*each) is False for each in ends))


def _means(ends: Sequence[Ends]) -> tuple[float, float]:
    return mean_of([each.low for each in ends]), mean_of([each.high for each in ends])


def _is_graded(rule: Rule, trials: Sequence[TrialScores]) -> bool:
    """A bucket or cause has a value in any trial, but 0% of what could not happen says nothing."""
    return any(trial.passed is not None or rule.metric == Bucket.UNGRADED for trial in trials)


def _figures(rule: Rule, low: float, high: float) -> str:
    return " to ".join(dict.fromkeys(figure(rule, end) for end in (low, high)))
