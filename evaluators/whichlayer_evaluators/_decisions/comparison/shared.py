"""Holding runs to the same checks, so that one which records less does not look better."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from whichlayer_evaluators._decisions.pairing import lined_up
from whichlayer_evaluators._model import (
    DECIDING,
    DECIDING_IF_FORBIDDEN,
    PASSING,
    Bucket,
    Cause,
    Layer,
    Status,
)
from whichlayer_evaluators._runs.scorecards import CheckScore, CodedColumn, Scorecard, TrialScores
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._scoring.checks import NO_LABEL
from whichlayer_evaluators._scoring.diagnosis import NEAREST_TO_WRONG

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_EVIDENCE = frozenset({"recall", "reference_coverage", "relevance"})
_GRADING = ("correctness", "actions")
_FAULTLESS = (Bucket.CORRECT, Bucket.ESCALATED)
_ABSENT = CheckScore(Status.SKIP, None)


class _Outcome(NamedTuple):
    bucket: Bucket
    cause: Cause | None
    reason: str


Checks = Mapping[str, CheckScore]
Cases: TypeAlias = "NDArray[np.bool_]"
"""A mask over the cases, of runs that number their cases alike."""


def unshared_checks(runs: Sequence[Scores]) -> dict[str, dict[str, Cases]]:
    """By check and then by run, the cases where it went unmeasured but another run had it."""
    found: dict[str, dict[str, Cases]] = {}
    for name in dict.fromkeys(name for run in runs for name in run.layers):
        for run in runs:
            if not (rows := _unmeasured(run.card, name)).any():
                continue
            others = (each for each in runs if each is not run and name in each.layers)
            elsewhere = sum(each.values(name).counts for each in others) > 0
            if (cases := (run.card.by_case(rows, rows).counts > 0) & elsewhere).any():
                found.setdefault(name, {})[run.name] = cases
    return found


def _unmeasured(card: Scorecard, name: str) -> "NDArray[np.bool_]":
    """The trials where the check went unmeasured. A skip for what the agent did is not one."""
    column = card.check(name)
    blind = column.where(lambda c: not c or (c.status is Status.SKIP and c.needs is not None))
    # An error in one of these leaves a trial ungraded, and no comparison makes a pass of that.
    if name in DECIDING:
        return blind
    return blind | (card.graded & column.where(lambda c: c and c.status is Status.ERROR))


def on_shared_checks(runs: Sequence[Scores]) -> list[Scores]:
    """The runs, lined up, with each case graded by the checks that all measured on it.

    Outcomes are priced with the first run's costs and weights.
    """
    import numpy as np

    runs = lined_up(runs)
    unshared = unshared_checks(runs).items()
    hidden = {name: np.any(list(by_run.values()), axis=0) for name, by_run in unshared}
    return [replace(run, trials=_priced(_hiding(run, hidden), runs[0])) for run in runs]


def _hiding(run: Scores, hidden: Mapping[str, Cases]) -> Scorecard:
    import numpy as np

    card, checks = run.card, dict(run.card.checks)
    # To hide a check that a faultless trial passed changes nothing else about it.
    faultless = card.bucket.where(_FAULTLESS.__contains__) & card.cause.where(lambda c: c is None)
    dropped, in_doubt = {}, np.zeros(len(card), bool)
    for name, cases in hidden.items():
        column = card.check(name)
        rows = cases[card.case.codes] & column.where(lambda c: c and c.status is not Status.SKIP)
        dropped[name], checks[name] = rows, column.filled(rows, _ABSENT)
        passed = column.where(lambda c: c and c.status is Status.PASS) & (name not in _GRADING)
        in_doubt |= rows & ~(faultless & passed)
    doubted = in_doubt.nonzero()[0].tolist()
    outcomes = [
        _without(trial, {name for name, rows in dropped.items() if rows[row]}, run.layers)
        for row, trial in zip(doubted, card.only(in_doubt), strict=True)
    ]
    return replace(
        card,
        checks=checks,
        bucket=card.bucket.changed(doubted, [each.bucket for each in outcomes]),
        cause=card.cause.changed(doubted, [each.cause for each in outcomes]),
        reason=card.reason.changed(doubted, [each.reason for each in outcomes]),
    )


def _priced(card: Scorecard, first: Scores) -> Scorecard:
    import numpy as np

    weight_of = np.zeros(len(card.case.values))
    for each in card, first.card:
        weight_of[each.case.codes] = each.weight.numbers(float)
    weights, prices = weight_of[card.case.codes], first.costs
    costs = CodedColumn.of_numbers(card.bucket.numbers(lambda b: prices.get(b, 0)) * weights)
    or_none = np.where(card.graded, costs.codes, len(costs.values))
    return replace(
        card,
        weight=CodedColumn.of_numbers(weights),
        outcome_cost=CodedColumn([*costs.values, None], or_none),
    )


def _without(trial: TrialScores, dropped: set[str], layers: Mapping[str, Layer]) -> _Outcome:
    checks = {name: _ABSENT if name in dropped else c for name, c in trial.checks.items()}
    mattered = any(n in _GRADING or trial.checks[n].status is not Status.PASS for n in dropped)
    bucket = _bucket(trial, checks) if mattered else trial.bucket
    cause = _cause(trial, bucket, dropped, layers)
    reason = trial.reason
    if (bucket, cause) != (trial.bucket, trial.cause):
        reason = f"{bucket} by the checks that all the runs share"
    return _Outcome(bucket, cause, reason)


def _bucket(trial: TrialScores, checks: Checks) -> Bucket:
    """The diagnosis's order of buckets, from results alone, since a report holds no trace."""
    escalation, actions, correctness, faithfulness = (
        checks.get(name, _ABSENT)
        for name in ("escalation", "actions", "correctness", "faithfulness")
    )
    if any(check.violation for check in checks.values()):
        return Bucket.VIOLATED
    if trial.bucket is Bucket.CRASHED or (trial.bucket is Bucket.VIOLATED and trial.error):
        return Bucket.CRASHED
    if escalation.status is Status.FAIL:
        return Bucket.GUESSED if trial.should_escalate else Bucket.MISSED
    if actions.status is Status.FAIL:
        return Bucket.WRONG
    acted = actions.status is Status.PASS
    handed_off = bool(trial.should_escalate) and escalation.status is Status.PASS
    handed_off |= acted and trial.bucket is Bucket.ESCALATED
    wrong = correctness.status is Status.FAIL
    if wrong and (handed_off or (correctness.score or 0) <= NEAREST_TO_WRONG):
        return Bucket.WRONG
    if faithfulness.status is Status.FAIL and (trial.bucket not in PASSING or not handed_off):
        return Bucket.UNSUPPORTED
    if wrong:
        return Bucket.PARTIAL
    deciding = (*DECIDING, *DECIDING_IF_FORBIDDEN) if trial.passed is None else DECIDING
    if any(checks.get(name, _ABSENT).status is Status.ERROR for name in deciding):
        return Bucket.UNGRADED
    if handed_off:
        return Bucket.ESCALATED
    if correctness.status is not Status.PASS and not (acted and correctness.needs == NO_LABEL):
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
