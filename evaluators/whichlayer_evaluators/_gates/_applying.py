"""Holding a run to one rule."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from whichlayer_evaluators._gates._names import FAILED, RATES
from whichlayer_evaluators._gates._records import Finding, State, blamed_layer
from whichlayer_evaluators._gates._rules import UNBOUNDED, Rule, exceeds, mean_of
from whichlayer_evaluators._gates._soundness import too_many_errors, too_ungraded
from whichlayer_evaluators._outcome import Bucket
from whichlayer_evaluators._result import Status
from whichlayer_evaluators._runs import Scores, TrialScores
from whichlayer_evaluators._settings import GateSettings
from whichlayer_evaluators._wording import counted, listed, shortened

_Trials = Sequence[TrialScores]


def case_state(passed: Sequence[bool | None], share: float) -> State:
    """Whether this share of a case's trials passed. None is an ungraded trial."""
    if passed and not exceeds(share, passed.count(True) / len(passed)):
        return State.PASSED if True in passed else State.CANNOT_TELL
    if passed and exceeds(share, 1 - passed.count(False) / len(passed)):
        return State.FAILED
    return State.CANNOT_TELL


def apply_rule(rule: Rule, scores: Scores, settings: GateSettings) -> Finding:
    trials = [
        trial
        for trial in scores.trials
        if rule.scenario in (None, trial.scenario) and rule.case in (None, trial.case)
    ]
    values = _values(rule, scores, trials)
    if check := _check_of(rule, scores):
        # The allowance is for the whole run, so it is not cut to the rule's scenario.
        if doubt := too_many_errors(scores.trials, [check], settings):
            doubt = f"{len(values):,} of {len(trials):,} scored: {doubt}"
    elif rule.metric == "ungraded":
        doubt = None
    else:
        doubt = too_ungraded(scores.trials, settings) or too_ungraded(trials, settings)
    if doubt or not _measured(rule, scores, trials):
        return Finding(rule.text, State.CANNOT_TELL, doubt or _why_unmeasured(check, trials))
    if rule.each:
        return _of_each(rule, scores, trials, settings)
    mean = mean_of(values)
    detail = f"{_figure(rule, mean)} over {counted(len(values), 'trial')}"
    if left_out := len(trials) - len(values):
        detail += f", with {left_out:,} left out"
    if rule.holds(mean):
        if why := _doubt_of_pass(rule, check, values, trials, settings):
            return Finding(rule.text, State.CANNOT_TELL, why)
        return Finding(rule.text, State.PASSED, f"it is {detail}")
    return Finding(rule.text, State.FAILED, f"it is {detail}", _layer(rule, scores, trials))


def _of_each(rule: Rule, scores: Scores, trials: _Trials, settings: GateSettings) -> Finding:
    groups: defaultdict[str, list[TrialScores]] = defaultdict(list)
    for trial in trials:
        groups[trial.case if rule.each == "case" else trial.scenario or "(none)"].append(trial)
    if rule.each == "scenario" and not scores.scenarios:
        return Finding(rule.text, State.CANNOT_TELL, "no case has a scenario")
    check, noun = _check_of(rule, scores), str(rule.each)
    failed: dict[str, list[float]] = {}
    unsettled, flaky, met = [], [], 0
    for name, own in groups.items():
        values = _values(rule, scores, own)
        lost = sum(_is_lost(rule, check, trial) for trial in own)
        if not values and not lost:
            continue
        # A case has few trials, so its lost ones must not be able to change the verdict.
        bounded = rule.each == "case" and (check or rule.metric in RATES)
        fills = [[0.0] * lost, [1.0] * lost] if bounded else [[]]
        verdicts = {rule.test([*values, *fill]) for fill in fills}
        too_few = not values or lost == len(own) or len(own) < rule.trials
        if too_few or len(verdicts) > 1:
            unsettled.append(name)
        elif verdicts == {False}:
            failed[name] = values
        elif rule.each == "scenario" and _doubt_of_pass(rule, check, values, own, settings):
            unsettled.append(name)
        else:
            met += 1
            if rule.each == "case" and not all(map(rule.holds, values)):
                flaky.append(name)
    total = counted(met + len(failed) + len(unsettled), noun)
    finding = Finding(rule.text, State.PASSED, f"met in {total}", flaky=tuple(flaky))
    if failed:
        named = ", ".join(
            f"'{shortened(name, 60)}' ({_tally(rule, failed[name])})" for name in list(failed)[:3]
        )
        others = f" and {len(failed) - 3:,} more" if len(failed) > 3 else ""
        detail = f"missed in {len(failed):,} of {total}: {named}{others}"
        layer = _layer(rule, scores, [trial for name in failed for trial in groups[name]])
        return replace(
            finding, state=State.FAILED, detail=detail, layer=layer, failed=tuple(failed)
        )
    if unsettled:
        detail = f"too few scored trials in {len(unsettled):,} of {total}: {listed(unsettled)}"
        if any(len(groups[name]) < rule.trials for name in unsettled):
            detail += f". Run with --trials {rule.trials}"
        return replace(finding, state=State.CANNOT_TELL, detail=detail)
    return finding


def _doubt_of_pass(
    rule: Rule, check: str | None, values: Sequence[float], trials: _Trials, settings: GateSettings
) -> str | None:
    """Why a mean that meets the rule may do so only for the trials that it leaves out."""
    if check is None:
        return None if rule.metric == "ungraded" else too_ungraded(trials, settings)
    crashes = sum(_crashed_before(check, trial) for trial in trials)
    if all(rule.test([*values, *[fill] * crashes]) for fill in (0, 1)):
        return None
    return f"it holds only without the {counted(crashes, 'trial')} that crashed"


def _check_of(rule: Rule, scores: Scores) -> str | None:
    names = rule.metric, rule.metric.removeprefix(FAILED)
    return next((name for name in names if name in scores.layers), None)


def _values(rule: Rule, scores: Scores, trials: _Trials) -> list[float]:
    if (check := _check_of(rule, scores)) and check != rule.metric:
        results = (trial.checks[check] for trial in trials if check in trial.checks)
        return [float(each.status is Status.FAIL) for each in results if each.score is not None]
    by_case = replace(scores, trials=tuple(trials)).values(rule.metric)
    return [value for values in by_case.values() for value in values]


def _is_lost(rule: Rule, check: str | None, trial: TrialScores) -> bool:
    """Whether the trial should have had a value, and has none."""
    if check:
        errored = check in trial.checks and trial.checks[check].status is Status.ERROR
        return errored or _crashed_before(check, trial)
    applies = {"factuality": trial.should_escalate is False, "uncertainty": trial.should_escalate}
    wanted = rule.metric != "ungraded" and bool(applies.get(rule.metric, True))
    return wanted and trial.passed is None


def _crashed_before(check: str, trial: TrialScores) -> bool:
    """Whether a crash, and not a missing label, left the check with nothing to score."""
    result = trial.checks.get(check)
    skipped = result is not None and result.status is Status.SKIP and not result.needs
    return skipped and trial.bucket is Bucket.CRASHED


def _measured(rule: Rule, scores: Scores, trials: _Trials) -> bool:
    """A bucket or cause has a value in any trial, but 0% of what could not happen says nothing."""
    if not _values(rule, scores, trials):
        return False
    if _check_of(rule, scores) or rule.metric == "ungraded":
        return True
    return any(trial.passed is not None for trial in trials)


def _why_unmeasured(check: str | None, trials: _Trials) -> str:
    if check is None:
        return f"0 of {len(trials):,} scored: no graded trial counts toward it"
    results = [trial.checks[check] for trial in trials if check in trial.checks]
    if any(result.status is Status.ERROR for result in results):
        return f"0 of {len(trials):,} scored: {check} errored wherever it applied"
    needs = next((result.needs for result in results if result.needs), None)
    return f"{check} was skipped in every trial" + (f". Turn it on with {needs}" if needs else "")


def _layer(rule: Rule, scores: Scores, trials: _Trials) -> str | None:
    if rule.metric.startswith("cause."):
        return rule.metric.removeprefix("cause.")
    if check := _check_of(rule, scores):
        failed = (t for t in trials if check in t.checks and t.checks[check].status is Status.FAIL)
        return blamed_layer(scores.layers[check], _commonest_cause(failed))
    inside = [trial for trial in trials if trial.bucket == rule.metric]
    if inside and "<" in rule.sign:
        return _commonest_cause(inside)
    if rule.metric in ("factuality", "uncertainty"):
        trials = [t for t in trials if t.should_escalate is (rule.metric == "uncertainty")]
    if rule.metric in ("pass_rate", "factuality", "uncertainty"):
        trials = [trial for trial in trials if trial.passed is False]
    return _commonest_cause(trials)


def _commonest_cause(trials: Iterable[TrialScores]) -> str | None:
    causes = Counter(str(trial.cause) for trial in trials if trial.cause)
    return max(causes, key=causes.__getitem__, default=None)


def _tally(rule: Rule, values: Sequence[float]) -> str:
    if rule.metric in RATES:
        return f"{values.count(1):,} of {len(values):,}"
    return _figure(rule, mean_of(values))


def _figure(rule: Rule, value: float) -> str:
    """With enough digits to show which side of the bound it is on."""
    scale, unit = (100, "%") if "%" in rule.text and rule.metric != UNBOUNDED else (1, "")
    for digits in range(1 if unit else 2, 14):
        text = f"{value * scale:.{digits}f}"
        if rule.holds(float(text) / scale) == rule.holds(value):
            break
    return text + unit
