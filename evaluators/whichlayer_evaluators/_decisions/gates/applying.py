"""Holding a run to one rule."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from whichlayer_evaluators._decisions.gates.check_rules import apply_to_check
from whichlayer_evaluators._decisions.gates.coverage import limits_unseen
from whichlayer_evaluators._decisions.gates.groups import group_of
from whichlayer_evaluators._decisions.gates.outcome_rules import apply_to_outcome
from whichlayer_evaluators._decisions.gates.records import Finding, State
from whichlayer_evaluators._decisions.gates.usage import apply_to_usage
from whichlayer_evaluators._model import Bucket, Rule, exceeds
from whichlayer_evaluators._runs import trial_set
from whichlayer_evaluators._runs.scorecards import TrialScores
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._settings import GateSettings


def case_state(passed: Sequence[bool | None], share: float) -> State:
    """Whether this share of a case's trials passed. None is an ungraded trial."""
    if passed and not exceeds(share, passed.count(True) / len(passed)):
        return State.PASSED if True in passed else State.CANNOT_TELL
    if passed and exceeds(share, 1 - passed.count(False) / len(passed)):
        return State.FAILED
    return State.CANNOT_TELL


def apply_rule(rule: Rule, scores: Scores, settings: GateSettings) -> Finding:
    trials = [trial for trial in scores.trials if rule.covers(trial.scenario, trial.case)]
    found = _finding(rule, scores, trials, settings)
    if found.state is State.PASSED:
        return found
    behind = list(_trials_behind(found, rule, scores, trials))
    return replace(found, behind=trial_set(scores.card, behind, scores.metrics[rule.metric].check))


def _trials_behind(
    found: Finding, rule: Rule, scores: Scores, trials: Sequence[TrialScores]
) -> Iterator[TrialScores]:
    """Of a miss, those that would miss the rule alone. Of a doubt, those with no known value."""
    metric, groups = scores.metrics[rule.metric], set(found.failed)
    for trial in trials:
        if (own := metric.of(trial)) is None or (groups and group_of(rule, trial) not in groups):
            continue
        if found.state is State.FAILED:
            if not own.is_open and not rule.holds(own.low):
                yield trial
        elif own.is_open:
            yield trial


def _finding(
    rule: Rule, scores: Scores, trials: Sequence[TrialScores], settings: GateSettings
) -> Finding:
    metric = scores.metrics[rule.metric]
    if check := metric.check:
        return apply_to_check(rule, check, scores, trials, settings)
    if metric.kind == "amount":
        return apply_to_usage(rule, scores, trials, settings)
    found = apply_to_outcome(rule, scores, trials, settings)
    is_met = rule.metric == Bucket.VIOLATED and found.state is State.PASSED
    if is_met and (doubt := limits_unseen(scores, trials, settings.max_unscored)):
        return Finding(rule.text, State.CANNOT_TELL, doubt)
    return found
