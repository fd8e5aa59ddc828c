"""Laying a change at the door of causes and cases."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import fmean

from whichlayer_evaluators._comparison._records import CaseChange, CausePart
from whichlayer_evaluators._outcome import Cause
from whichlayer_evaluators._runs import CAUSES, Scores, TrialScores

Graded = Mapping[str, Sequence[TrialScores]]
_ROUNDING = 1e-12


def graded_by_case(run: Scores) -> Graded:
    found: dict[str, list[TrialScores]] = {}
    for trial in run.trials:
        if trial.passed is not None:
            found.setdefault(trial.case, []).append(trial)
    return found


def split_by_cause(base: Graded, new: Graded, cases: Collection[str]) -> tuple[CausePart, ...]:
    """Each failure and each cost has one cause, so the parts sum to the whole change."""
    passes: defaultdict[Cause | None, list[float]] = defaultdict(list)
    costs: defaultdict[Cause | None, list[float]] = defaultdict(list)
    for sign, run in (-1, base), (1, new):
        for case in cases:
            share = sign / (len(run[case]) * len(cases))
            for trial in run[case]:
                cause = trial.cause if trial.passed else trial.cause or "unknown"
                passes[cause].append(0 if trial.passed else -share)
                costs[cause].append(share * (trial.outcome_cost or 0))
    parts = (
        CausePart(cause=cause, pass_rate=_sum(passes[cause]), outcome_cost=_sum(costs[cause]))
        for cause in (*CAUSES, None)
    )
    moved = (part for part in parts if part.pass_rate or part.outcome_cost)
    return tuple(sorted(moved, key=lambda part: (-abs(part.pass_rate), -abs(part.outcome_cost))))


def _sum(values: Sequence[float]) -> float:
    total = math.fsum(values)
    return total if abs(total) > _ROUNDING else 0.0


def moved_cases(base: Graded, new: Graded, *, rising: bool) -> tuple[CaseChange, ...]:
    """Those whose share of passes rose, or else fell. The furthest first, then the costliest."""
    sign = -1 if rising else 1

    def order(case: CaseChange) -> tuple[float, float]:
        change = case.new_passed / case.new_graded - case.base_passed / case.base_graded
        return sign * change, -sign * case.outcome_cost

    return tuple(sorted((c for c in _changed(base, new) if order(c)[0] < 0), key=order))


def _changed(base: Graded, new: Graded) -> Iterator[CaseChange]:
    for case, before in base.items():
        after = new.get(case, ())
        was, now = (sum(bool(trial.passed) for trial in side) for side in (before, after))
        if not (rise := now * len(before) - was * len(after)):
            continue
        failing = (trial for trial in (before if rise > 0 else after) if not trial.passed)
        worst = max(failing, key=lambda trial: trial.outcome_cost or 0)
        old_cost, cost = (fmean(t.outcome_cost or 0 for t in side) for side in (before, after))
        yield CaseChange(
            case=case,
            question=worst.question,
            base_passed=was,
            base_graded=len(before),
            new_passed=now,
            new_graded=len(after),
            outcome_cost=cost - old_cost,
            trial=worst.trial,
            bucket=worst.bucket,
            cause=worst.cause or "unknown",
            reason=worst.reason,
        )
