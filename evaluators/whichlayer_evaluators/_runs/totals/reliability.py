"""How far a run's passes can be relied on to repeat."""

import statistics
from dataclasses import dataclass

from whichlayer_evaluators._model.metrics import PASS_RATE
from whichlayer_evaluators._runs.scorecards import Scorecard
from whichlayer_evaluators._statistics import Detectable, Icc, PassK, detectable, icc, pass_k


@dataclass(frozen=True, slots=True)
class FlakyCase:
    """A case that both passed and failed."""

    case: str
    passed: int
    graded: int


@dataclass(frozen=True, slots=True, kw_only=True)
class OverTrials:
    """The pass rate of every case's first trial, of every case's second, and so on."""

    rates: tuple[float, ...]
    median: float
    least: float
    most: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Reliability:
    """Of graded trials only."""

    cases: int = 0
    repeated_cases: int = 0
    pass_k: tuple[PassK, ...] = ()
    flaky: tuple[FlakyCase, ...] = ()
    """The most evenly split first."""
    icc: Icc | None = None
    over_trials: OverTrials | None = None
    detectable: Detectable | None = None


def reliability_of(card: Scorecard) -> Reliability:
    cases = card.values(PASS_RATE)
    flaky = (
        FlakyCase(case, int(sum(passes)), len(passes))
        for case, passes in cases.items()
        if any(passes) and not all(passes)
    )
    return Reliability(
        cases=len(cases),
        repeated_cases=int((cases.counts > 1).sum()),
        pass_k=pass_k(cases),
        flaky=tuple(sorted(flaky, key=lambda each: abs(each.passed / each.graded - 0.5))),
        icc=icc(cases),
        over_trials=_over_trials(card, len(cases)),
        detectable=detectable(cases),
    )


def _over_trials(card: Scorecard, cases: int) -> OverTrials | None:
    passed, graded = (card.trial.only(rows).counts() for rows in (card.passed, card.graded))
    # A round that few cases reached would show which cases those were, and not the noise.
    rates = tuple(passed[n] / count for n, count in sorted(graded.items()) if 2 * count >= cases)
    if len(rates) < 2:
        return None
    median = statistics.median(rates)
    return OverTrials(rates=rates, median=median, least=min(rates), most=max(rates))
