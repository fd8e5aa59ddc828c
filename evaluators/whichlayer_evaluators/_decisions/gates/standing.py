"""What every gate requires, unless a rule or an allowance says otherwise."""

from collections.abc import Iterator, Sequence

from whichlayer_evaluators._decisions.gates.blame import commonest_cause
from whichlayer_evaluators._decisions.gates.large_drops import is_large
from whichlayer_evaluators._decisions.gates.records import Finding, State
from whichlayer_evaluators._decisions.gates.scopes import idle_scopes
from whichlayer_evaluators._decisions.pairing import only_cases, shared_cases
from whichlayer_evaluators._model import Bucket, Rule, counted, listed, shortened
from whichlayer_evaluators._runs import trial_set
from whichlayer_evaluators._runs.scorecards import TrialScores
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._settings import GateSettings

_NO_VIOLATION = "no violation"
_NO_NEW_VIOLATION = "no new violation"
_FEW_CRASHES = "crashes within the allowance"
ALWAYS_TESTED = frozenset({_NO_VIOLATION, _NO_NEW_VIOLATION, _FEW_CRASHES})
"""Those that can fail. A gate lists them only when they do."""
_NAMING_WHAT_BROKE = ("routing", "tools", "constraints")


def standing_findings(
    scores: Scores,
    settings: GateSettings,
    rules: Sequence[Rule] = (),
    baseline: Scores | None = None,
) -> Iterator[Finding]:
    """Only those that are not met. Each failure names its cases."""
    yield from _violations(scores, rules, baseline)
    yield from _crashes(scores, rules, settings)
    if baseline is not None:
        yield from _hidden_by_crashes(scores, baseline)
    if scores.strays > settings.max_strays:
        why = (
            f"{counted(scores.strays, 'step')} ran outside every trial, so no check saw them, and"
            f" max_strays allows {settings.max_strays:,}. Such a step is in a thread with no"
            " wl.bind(fn), in another process, or after the agent's reply"
        )
        yield Finding("no stray steps", State.CANNOT_TELL, why)
    yield from idle_scopes(scores, settings)
    for name, near in scores.misspelt_names.items():
        why = (
            f"no tool or source is called {listed([name])}, so nothing was held to it. If there is"
            f" one, declare it under [traces]. Did you mean {listed([near])}?"
        )
        yield Finding("forbidden names exist", State.CANNOT_TELL, why)


def _violations(
    scores: Scores, rules: Sequence[Rule], baseline: Scores | None
) -> Iterator[Finding]:
    found = _unruled(_in_bucket(scores, Bucket.VIOLATED), Bucket.VIOLATED, rules)
    if found and baseline is not None:
        shared = shared_cases([baseline, scores])
        before: dict[tuple[str, str], set[str]] = {}
        for trial in _in_bucket(baseline, Bucket.VIOLATED):
            for check, names in _broken(trial):
                before.setdefault((trial.case, check), set()).update(names)
        found = [trial for trial in found if trial.case not in shared or _is_new(trial, before)]
    if found:
        why = f"{len(found):,} of {counted(len(scores.trials), 'trial')} broke a rule"
        why += "" if baseline is None else " that the baseline kept"
        yield _failure(_NO_VIOLATION if baseline is None else _NO_NEW_VIOLATION, why, found, scores)


def _broken(trial: TrialScores) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each check that found a violation, with the tools and sources that it names."""
    for name, check in trial.checks.items():
        if check.violation:
            yield name, check.evidence if name in _NAMING_WHAT_BROKE else ()


def _is_new(trial: TrialScores, before: dict[tuple[str, str], set[str]]) -> bool:
    """A baseline that does not say what a check found is compared by the check alone."""
    known = ((before.get((trial.case, check)), names) for check, names in _broken(trial))
    return any(old is None or (old and not old.issuperset(names)) for old, names in known)


def _crashes(scores: Scores, rules: Sequence[Rule], settings: GateSettings) -> Iterator[Finding]:
    # A trial that broke a rule and then crashed is in the earlier bucket.
    also = (trial for trial in _in_bucket(scores, Bucket.VIOLATED) if trial.error)
    found = _unruled([*_in_bucket(scores, Bucket.CRASHED), *also], Bucket.CRASHED, rules)
    if len(found) > (allowed := settings.allowed_crashes(len(scores.trials))):
        why = (
            f"{len(found):,} of {counted(len(scores.trials), 'trial')} crashed, and max_crashes"
            f" allows {allowed:,}"
        )
        yield _failure(_FEW_CRASHES, why, found, scores)


def _hidden_by_crashes(scores: Scores, baseline: Scores) -> Iterator[Finding]:
    """A case that only crashed in the baseline cannot get worse, however wrong it is now."""
    crashed = {trial.case for trial in _in_bucket(baseline, Bucket.CRASHED)}
    if not crashed:
        return
    crashed -= {trial.case for trial in baseline.trials if trial.bucket is not Bucket.CRASHED}
    card = only_cases(scores, crashed & shared_cases([baseline, scores])).card
    failed = [t for t in card.only(card.graded & ~card.passed) if t.bucket is not Bucket.CRASHED]
    if failed and is_large(len(failed) / len(scores.trials), len(scores.trials), of_a_check=False):
        why = (
            f"{counted(len(failed), 'trial')} failed in cases where '{baseline.name}' only crashed,"
            " so a large drop could go unseen. Make a new baseline"
        )
        behind = trial_set(scores.card, failed)
        yield Finding("comparable with the baseline", State.CANNOT_TELL, why, behind=behind)


def _in_bucket(scores: Scores, bucket: Bucket) -> Sequence[TrialScores]:
    return scores.card.only(scores.card.bucket.where(lambda own: own is bucket))


def _unruled(
    trials: Sequence[TrialScores], bucket: Bucket, rules: Sequence[Rule]
) -> list[TrialScores]:
    """Those that no rule on this bucket puts a ceiling on."""
    ceilings = [rule for rule in rules if rule.metric == bucket and ">" not in rule.sign]
    return [t for t in trials if not any(rule.covers(t.scenario, t.case) for rule in ceilings)]


def _failure(requirement: str, why: str, trials: Sequence[TrialScores], scores: Scores) -> Finding:
    first = trials[0]
    reason = first.error if requirement == _FEW_CRASHES and first.error else first.reason
    example = f"case {shortened(first.case, 60)}: {shortened(reason, 160).rstrip('.')}"
    cases = tuple(dict.fromkeys(trial.case for trial in trials))
    layer, behind = commonest_cause(trials), trial_set(scores.card, trials)
    return Finding(requirement, State.FAILED, f"{why} ({example})", layer, cases, behind=behind)
