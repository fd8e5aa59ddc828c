"""Holding a run to one rule."""

from collections.abc import Sequence

from whichlayer_evaluators._decisions.gates.check_rules import apply_to_check
from whichlayer_evaluators._decisions.gates.coverage import limits_unseen
from whichlayer_evaluators._decisions.gates.outcome_rules import apply_to_outcome
from whichlayer_evaluators._decisions.gates.records import Finding, State
from whichlayer_evaluators._decisions.gates.usage import apply_to_usage
from whichlayer_evaluators._model import Bucket, Rule, exceeds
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
