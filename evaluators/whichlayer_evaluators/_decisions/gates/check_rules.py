"""Rules on a check's mean score, or on its share of failures."""

from collections.abc import Sequence

from whichlayer_evaluators._decisions.gates.blame import layer_to_fix
from whichlayer_evaluators._decisions.gates.coverage import too_unscored
from whichlayer_evaluators._decisions.gates.groups import Group, apply_to_each
from whichlayer_evaluators._decisions.gates.records import Finding, State
from whichlayer_evaluators._decisions.gates.soundness import too_many_errors
from whichlayer_evaluators._model import Bucket, Rule, Status, counted, figure
from whichlayer_evaluators._model.metrics import Metric, mean_of
from whichlayer_evaluators._runs.scorecards import TrialScores
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._settings import GateSettings


def apply_to_check(
    rule: Rule, check: str, scores: Scores, trials: Sequence[TrialScores], settings: GateSettings
) -> Finding:
    metric = scores.metrics[rule.metric]
    values = _values(metric, trials)
    # The allowance is for the whole run, so it is not cut to the rule's scenario.
    if errors := too_many_errors(scores.card, [check], settings):
        why = f"{len(values):,} of {len(trials):,} scored: {errors}"
        return Finding(rule.text, State.CANNOT_TELL, why)
    if not values:
        return Finding(rule.text, State.CANNOT_TELL, _why_unscored(check, trials))
    most = settings.max_unscored
    if rule.each:
        found = apply_to_each(
            rule,
            scores,
            trials,
            lambda own: _check_in_group(rule, check, _values(metric, own), own, most),
        )
        if found.state is State.PASSED and (doubt := too_unscored(check, trials, most)):
            return Finding(rule.text, State.CANNOT_TELL, doubt)
        return found
    mean = mean_of(values)
    detail = f"it is {figure(rule, mean)} over {counted(len(values), 'trial')}"
    if left_out := len(trials) - len(values):
        detail += f", with {left_out:,} left out"
    if not rule.holds(mean):
        return Finding(rule.text, State.FAILED, detail, layer_to_fix(rule, scores, trials))
    if doubt := _doubt_of_pass(rule, check, values, trials, most):
        return Finding(rule.text, State.CANNOT_TELL, doubt)
    return Finding(rule.text, State.PASSED, detail)


def _check_in_group(
    rule: Rule,
    check: str,
    values: Sequence[float],
    own: Sequence[TrialScores],
    most_unscored: float,
) -> Group | None:
    lost = sum(_is_lost(check, trial) for trial in own)
    if not values:
        unscored = rule.each == "scenario" and too_unscored(check, own, most_unscored)
        return Group(None) if lost or unscored else None
    if rule.each == "case":
        # A case has few trials, so its lost ones must not be able to change the verdict.
        met = rule.holds_between(*(mean_of([*values, *[fill] * lost]) for fill in (0, 1)))
    elif (met := rule.test(values)) and _doubt_of_pass(rule, check, values, own, most_unscored):
        met = None
    return Group(met, figure(rule, mean_of(values)), not all(map(rule.holds, values)))


def _doubt_of_pass(
    rule: Rule,
    check: str,
    values: Sequence[float],
    trials: Sequence[TrialScores],
    most_unscored: float,
) -> str | None:
    """Why a mean that meets the rule may do so only for the trials that it leaves out."""
    crashes = sum(_crashed_before(check, trial) for trial in trials)
    if all(rule.test([*values, *[fill] * crashes]) for fill in (0, 1)):
        return too_unscored(check, trials, most_unscored)
    return f"it holds only without the {counted(crashes, 'trial')} that crashed"


def _values(metric: Metric, trials: Sequence[TrialScores]) -> list[float]:
    return [each.value for each in map(metric.of, trials) if each and each.value is not None]


def _is_lost(check: str, trial: TrialScores) -> bool:
    """Whether the trial should have had a score, and has none."""
    errored = check in trial.checks and trial.checks[check].status is Status.ERROR
    return errored or _crashed_before(check, trial)


def _crashed_before(check: str, trial: TrialScores) -> bool:
    """Whether a crash, and not a missing label, left the check with nothing to score."""
    result = trial.checks.get(check)
    skipped = result is not None and result.status is Status.SKIP and not result.needs
    return skipped and trial.bucket is Bucket.CRASHED


def _why_unscored(check: str, trials: Sequence[TrialScores]) -> str:
    results = [trial.checks[check] for trial in trials if check in trial.checks]
    if any(result.status is Status.ERROR for result in results):
        return f"0 of {len(trials):,} scored: {check} errored wherever it applied"
    needs = next((result.needs for result in results if result.needs), None)
    return f"{check} was skipped in every trial" + (f". Turn it on with {needs}" if needs else "")
