"""Holding runs to the same checks, so that one which records less does not look better."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import cast

from whichlayer_evaluators._diagnosis import NEAREST_TO_WRONG
from whichlayer_evaluators._outcome import DEFAULT_COSTS, PASSING, Bucket, Cause
from whichlayer_evaluators._result import Layer, Status
from whichlayer_evaluators._runs import CheckScore, Scores, TrialScores

_DECIDING = frozenset({"escalation", "correctness", "faithfulness", "constraints"})
"""An error in one of these leaves a trial ungraded, and no comparison makes a pass of that."""
_EVIDENCE = frozenset({"recall", "reference_coverage", "relevance"})
_ABSENT = CheckScore(Status.SKIP, None)

Checks = Mapping[str, CheckScore]


def unshared_checks(runs: Sequence[Scores]) -> dict[str, dict[str, set[str]]]:
    """By check and then by run, the cases where it went unmeasured but another run had it."""
    names = dict.fromkeys(name for run in runs for name in run.layers)
    found: dict[str, dict[str, set[str]]] = {}
    for name in names:
        scored = [run.values(name).keys() if name in run.layers else set() for run in runs]
        for run, own in zip(runs, scored, strict=True):
            elsewhere = set().union(*(cases for cases in scored if cases is not own))
            if blind := {t.case for t in run.trials if t.case in elsewhere and _blind(t, name)}:
                found.setdefault(name, {})[run.name] = blind
    return found


def _blind(trial: TrialScores, name: str) -> bool:
    """A skip for what the agent did, such as making no claim, is a measurement all the same."""
    if (check := trial.checks.get(name)) is None:
        return True
    if check.status is Status.ERROR:
        return name not in _DECIDING and trial.passed is not None
    return check.status is Status.SKIP and check.needs is not None


def on_shared_checks(runs: Sequence[Scores]) -> list[Scores]:
    """The runs with each case graded by the checks that all measured on it.

    Outcomes are priced with the first run's costs and weights.
    """
    hidden: defaultdict[str, set[str]] = defaultdict(set)
    for name, by_run in unshared_checks(runs).items():
        for case in set().union(*by_run.values()):
            hidden[case].add(name)
    costs = costs_of(runs[0])
    weights = {trial.case: trial.weight for trial in runs[0].trials}

    def levelled(trial: TrialScores, layers: Mapping[str, Layer]) -> TrialScores:
        trial = _without(trial, hidden[trial.case], layers)
        weight = weights.get(trial.case, trial.weight)
        cost = None if trial.passed is None else costs[trial.bucket] * weight
        return replace(trial, weight=weight, outcome_cost=cost)

    return [replace(run, trials=tuple(levelled(t, run.layers) for t in run.trials)) for run in runs]


def costs_of(run: Scores) -> dict[Bucket, float]:
    return DEFAULT_COSTS | cast(dict[Bucket, float], run.settings.get("costs", {}))


def _without(
    trial: TrialScores, hidden: Collection[str], layers: Mapping[str, Layer]
) -> TrialScores:
    dropped = {n for n, c in trial.checks.items() if n in hidden and c.status is not Status.SKIP}
    if not dropped:
        return trial
    checks = {name: _ABSENT if name in dropped else c for name, c in trial.checks.items()}
    mattered = any(n == "correctness" or trial.checks[n].status is not Status.PASS for n in dropped)
    bucket = _bucket(trial, checks) if mattered else trial.bucket
    cause = _cause(trial, bucket, dropped, layers)
    reason = trial.reason
    if (bucket, cause) != (trial.bucket, trial.cause):
        reason = f"{bucket} by the checks that all the runs share"
    return replace(trial, checks=checks, bucket=bucket, cause=cause, reason=reason)


def _bucket(trial: TrialScores, checks: Checks) -> Bucket:
    """The diagnosis's order of buckets, from results alone, since a report holds no trace."""
    escalation, correctness, faithfulness = (
        checks.get(name, _ABSENT) for name in ("escalation", "correctness", "faithfulness")
    )
    if any(check.violation for check in checks.values()):
        return Bucket.VIOLATED
    if trial.bucket is Bucket.CRASHED or (trial.bucket is Bucket.VIOLATED and trial.error):
        return Bucket.CRASHED
    if escalation.status is Status.FAIL:
        return Bucket.GUESSED if trial.should_escalate else Bucket.MISSED
    handed_off = bool(trial.should_escalate) and escalation.status is Status.PASS
    wrong = correctness.status is Status.FAIL
    if wrong and (handed_off or (correctness.score or 0) <= NEAREST_TO_WRONG):
        return Bucket.WRONG
    if faithfulness.status is Status.FAIL and (trial.bucket not in PASSING or not handed_off):
        return Bucket.UNSUPPORTED
    if wrong:
        return Bucket.PARTIAL
    deciding = _DECIDING | ({"routing", "tools"} if trial.passed is None else set())
    if any(checks.get(name, _ABSENT).status is Status.ERROR for name in deciding):
        return Bucket.UNGRADED
    if handed_off:
        return Bucket.ESCALATED
    if correctness.status is not Status.PASS:
        return Bucket.UNGRADED
    slipped = any(check.status is Status.FAIL for check in checks.values())
    return Bucket.LUCKY if slipped else Bucket.CORRECT


def _cause(
    trial: TrialScores, bucket: Bucket, dropped: set[str], layers: Mapping[str, Layer]
) -> Cause | None:
    """A cause stands only where the shared checks could have shown it."""
    failed = [name for name, check in trial.checks.items() if check.status is Status.FAIL]
    still = [layers[name] for name in failed if name not in dropped]
    if bucket in PASSING:
        slip = still[0] if still and bucket is Bucket.LUCKY else None
        return trial.cause if trial.cause in still else slip
    if bucket is Bucket.GUESSED:
        return Layer.ESCALATION
    traced_back = bucket in (Bucket.WRONG, Bucket.PARTIAL, Bucket.MISSED)
    if traced_back and not trial.should_escalate and dropped & _EVIDENCE:
        by_route = trial.cause in still and trial.cause not in (Layer.GENERATION, Layer.ESCALATION)
        return trial.cause if by_route else "unknown"
    if trial.cause not in still and any(layers[name] == trial.cause for name in failed):
        return "unknown"
    return trial.cause
