"""The layer to look at when a rule is missed."""

from collections.abc import Iterable, Sequence
from math import fsum

from whichlayer_evaluators._decisions.gates.names import check_of
from whichlayer_evaluators._decisions.gates.ranges import counts_toward
from whichlayer_evaluators._decisions.gates.records import blamed_layer
from whichlayer_evaluators._model import CAUSES, USAGE, Rule, Status
from whichlayer_evaluators._runs.scores import Scores, TrialScores


def layer_to_fix(rule: Rule, scores: Scores, trials: Sequence[TrialScores]) -> str | None:
    if rule.metric.startswith("cause."):
        return rule.metric.removeprefix("cause.")
    if check := check_of(rule, scores):
        failed = (t for t in trials if check in t.checks and t.checks[check].status is Status.FAIL)
        return blamed_layer(scores.layers[check], commonest_cause(failed))
    if rule.metric in USAGE:
        return None
    inside = [trial for trial in trials if trial.bucket == rule.metric]
    if inside and "<" in rule.sign:
        return commonest_cause(inside)
    trials = [trial for trial in trials if counts_toward(rule.metric, trial)]
    if rule.metric in ("pass_rate", "factuality", "uncertainty"):
        trials = [trial for trial in trials if trial.passed is False]
    return commonest_cause(trials)


def commonest_cause(trials: Iterable[TrialScores]) -> str | None:
    """A tie goes as in "Fix first": to the costlier, and then to the one further upstream."""
    costs: dict[str, list[float]] = {cause: [] for cause in CAUSES}
    for trial in trials:
        if trial.cause:
            costs[trial.cause].append(trial.outcome_cost or 0)
    found = (str(cause) for cause in CAUSES if costs[cause])
    return max(found, key=lambda cause: (len(costs[cause]), fsum(costs[cause])), default=None)
