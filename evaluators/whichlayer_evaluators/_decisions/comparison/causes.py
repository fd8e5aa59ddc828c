"""Splits a change in pass rate by cause and by case."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from whichlayer_evaluators._decisions.comparison.records import CaseChange, CausePart
from whichlayer_evaluators._model import CAUSES, Cause
from whichlayer_evaluators._model.metrics import PASS_RATE
from whichlayer_evaluators._runs.scorecards import Scorecard

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_ROUNDING = 1e-12


def graded_by_both(base: Scorecard, new: Scorecard) -> tuple[Scorecard, Scorecard]:
    """Of two cards that are lined up, the graded trials of the cases that have some in each.

    Their checks are left behind.
    """
    base, new = (replace(card, checks={}) for card in (base, new))
    before, after = (card.values(PASS_RATE).counts > 0 for card in (base, new))
    base, new = (card.only(card.graded & (before & after)[card.case.codes]) for card in (base, new))
    return base, new


def split_by_cause(base: Scorecard, new: Scorecard) -> tuple[CausePart, ...]:
    """Each failure and each cost has one cause, so the parts sum to the whole change."""
    passes: dict[Cause | None, list[float]] = {cause: [] for cause in (*CAUSES, None)}
    costs: dict[Cause | None, list[float]] = {cause: [] for cause in passes}
    for sign, card in (-1, base), (1, new):
        for cause, failures, cost in _by_cause(card):
            passes[cause].append(-sign * failures)
            costs[cause].append(sign * cost)
    parts = (
        CausePart(cause=cause, pass_rate=_sum(passes[cause]), outcome_cost=_sum(costs[cause]))
        for cause in passes
    )
    moved = (part for part in parts if part.pass_rate or part.outcome_cost)
    return tuple(sorted(moved, key=lambda part: (-abs(part.pass_rate), -abs(part.outcome_cost))))


def _by_cause(card: Scorecard) -> Iterator[tuple[Cause | None, float, float]]:
    """Parts of the share of failures and of the mean cost, with each case counted once."""
    import numpy as np

    _, case, sizes = np.unique(card.case.codes, return_inverse=True, return_counts=True)
    shares = 1 / (sizes[case] * len(sizes))
    costs = shares * card.costs
    for code, cause in enumerate(card.cause.values):
        passing, failing = (
            (card.cause.codes == code) & rows for rows in (card.passed, ~card.passed)
        )
        yield cause, 0, math.fsum(costs[passing].tolist())
        cost = math.fsum(costs[failing].tolist())
        yield cause or "unknown", math.fsum(shares[failing].tolist()), cost


def _sum(values: Sequence[float]) -> float:
    total = math.fsum(values)
    return round(total, 14) if abs(total) > _ROUNDING else 0.0


def moved_cases(base: Scorecard, new: Scorecard, *, rising: bool) -> tuple[CaseChange, ...]:
    """Those whose share of passes rose, or else fell. The furthest first, then the costliest."""
    import numpy as np

    was, now = (card.values(PASS_RATE) for card in (base, new))
    cases, sign = np.flatnonzero(was.counts), -1 if rising else 1
    change = sign * (now.means - was.means)
    old_cost, new_cost = (card.by_case(card.costs, card.graded).means for card in (base, new))
    order = np.lexsort((-sign * (new_cost - old_cost), change))[: (change < 0).sum()]
    cases, worse = cases[order], base if rising else new
    worst = worse.rows(_costliest_failures(worse)[cases])
    columns = zip(
        *(each.tolist() for each in (worst.case, worst.question, worst.trial, worst.bucket)),
        *(each.tolist() for each in (worst.cause, worst.reason, (new_cost - old_cost)[order])),
        *(
            each[cases].astype(int).tolist()
            for each in (was.sums, was.counts, now.sums, now.counts)
        ),
        strict=True,
    )
    return tuple(
        CaseChange(
            case=case,
            question=question,
            base_passed=counts[0],
            base_graded=counts[1],
            new_passed=counts[2],
            new_graded=counts[3],
            outcome_cost=cost,
            trial=trial,
            bucket=bucket,
            cause=cause or "unknown",
            reason=reason,
        )
        for case, question, trial, bucket, cause, reason, cost, *counts in columns
    )


def _costliest_failures(card: Scorecard) -> "NDArray[np.intp]":
    """For each case that has a failure, the row of the first of its costliest."""
    import numpy as np

    order = np.lexsort((-card.costs, card.passed))
    cases, firsts = np.unique(card.case.codes[order], return_index=True)
    rows = np.zeros(len(card.case.values), np.intp)
    rows[cases] = order[firsts]
    return rows
