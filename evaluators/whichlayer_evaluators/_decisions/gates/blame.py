"""The layer to look at when a rule is missed."""

from collections.abc import Iterable, Sequence
from math import fsum

from whichlayer_evaluators._decisions.gates.records import blamed_layer
from whichlayer_evaluators._model import CAUSES, Rule, Status
from whichlayer_evaluators._runs.scorecards import TrialScores
from whichlayer_evaluators._runs.scores import Scores


def layer_to_fix(rule: Rule, scores: Scores, trials: Sequence[TrialScores]) -> str | None:
    if rule.metric.startswith("cause."):
        return rule.metric.removeprefix("cause.")
    metric = scores.metrics[rule.metric]
    if check := metric.check:
        failed = (t for t in trials if check in t.checks and t.checks[check].status is Status.FAIL)
        return blamed_layer(check, scores.layers[check], commonest_cause(failed))
    if metric.kind == "amount":
        return None
    inside = [trial for trial in trials if trial.bucket == rule.metric]
    if inside and "<" in rule.sign:
        return commonest_cause(inside)
    if metric.kind == "rate":
        bad = float(metric.less_is_better)
        trials = [trial for trial in trials if (own := metric.of(trial)) and own.value == bad]
    return commonest_cause(trials)


def commonest_cause(trials: Iterable[TrialScores]) -> str | None:
    """A tie goes as in "Fix first": to the costlier, and then to the one further upstream."""
    costs: dict[str, list[float]] = {cause: [] for cause in CAUSES}
    for trial in trials:
        if trial.cause:
            costs[trial.cause].append(trial.outcome_cost or 0)
    found = (str(cause) for cause in CAUSES if costs[cause])
    return max(found, key=lambda cause: (len(costs[cause]), fsum(costs[cause])), default=None)
