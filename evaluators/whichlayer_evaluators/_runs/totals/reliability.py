"""How far a run's passes can be relied on to repeat."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass

from whichlayer_evaluators._model import Trial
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


class Passes:
    """Gathers trials for their `Reliability`."""

    def __init__(self) -> None:
        self._by_case: defaultdict[str, list[bool]] = defaultdict(list)
        self._graded: Counter[int] = Counter()
        self._passed: Counter[int] = Counter()

    def add(self, trial: Trial) -> None:
        if (passed := trial.passed) is not None:
            self._by_case[trial.case].append(passed)
            self._graded[trial.trial] += 1
            self._passed[trial.trial] += passed

    def reliability(self) -> Reliability:
        cases = self._by_case
        flaky = (
            FlakyCase(case, sum(passes), len(passes))
            for case, passes in cases.items()
            if any(passes) and not all(passes)
        )
        return Reliability(
            cases=len(cases),
            repeated_cases=sum(len(passes) > 1 for passes in cases.values()),
            pass_k=pass_k(cases),
            flaky=tuple(sorted(flaky, key=lambda each: abs(each.passed / each.graded - 0.5))),
            icc=icc(cases),
            over_trials=self._over_trials(),
            detectable=detectable(cases),
        )

    def _over_trials(self) -> OverTrials | None:
        # A round that few cases reached would show which cases those were, and not the noise.
        rates = tuple(
            self._passed[number] / graded
            for number, graded in sorted(self._graded.items())
            if 2 * graded >= len(self._by_case)
        )
        if len(rates) < 2:
            return None
        median = statistics.median(rates)
        return OverTrials(rates=rates, median=median, least=min(rates), most=max(rates))
