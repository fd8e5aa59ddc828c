"""Adding trials up into a summary, in one pass."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any

from whichlayer_evaluators._model import (
    CAUSES,
    DEFAULT_COSTS,
    RATES,
    Bucket,
    Case,
    Cause,
    JudgeUsage,
    Layer,
    Result,
    Status,
    Trial,
    by_judge,
)
from whichlayer_evaluators._runs.totals.numbers import CaseNumbers, Numbers
from whichlayer_evaluators._runs.totals.patterns import Patterns
from whichlayer_evaluators._runs.totals.proofs import Proofs
from whichlayer_evaluators._runs.totals.reliability import Passes
from whichlayer_evaluators._runs.totals.summary import (
    BucketTotal,
    CauseTotal,
    CheckTotal,
    Example,
    OutcomeCost,
    Rate,
    ScenarioTotal,
    Summary,
    Ungraded,
)

# A reason may quote its trial, so there can be as many reasons as trials.
_MOST_REASONS_COUNTED = 1000
_MOST_REASONS_KEPT = 5
# Fields that a trial and a summary name alike.
_AMOUNTS = ("seconds", "input_tokens", "output_tokens", "cost")
_COUNTS = ("missing", "lookups", "strays", "served", "live", "graded_by_people")


def summarize(
    trials: Iterable[Trial], layers: Mapping[str, Layer], costs: Mapping[Bucket, float]
) -> Summary:
    """Total the trials. `layers` names the checks in report order, and `costs` is the setting."""
    totals = Totals(layers, costs)
    for trial in trials:
        totals.add(trial)
    return totals.summary()


class Totals:
    def __init__(self, layers: Mapping[str, Layer], costs: Mapping[Bucket, float]) -> None:
        worst = max({**DEFAULT_COSTS, **costs}.values())
        self._whole, self._passes, self._proofs = _Outcomes(worst), Passes(), Proofs()
        self._scenarios = defaultdict[str | None, _Outcomes](lambda: _Outcomes(worst))
        self._checks = {name: _Check(layer) for name, layer in layers.items()}
        self._amounts = {name: Numbers() for name in _AMOUNTS}
        self._counts = dict.fromkeys(_COUNTS, 0)
        self._reasons: Counter[str] = Counter()
        self._examples: dict[str, Example] = {}
        self._undeclared_tools: set[str] = set()
        self._judges: tuple[JudgeUsage, ...] = ()

    def add(self, trial: Trial) -> None:
        for part in self._whole, self._passes, self._proofs, self._scenarios[trial.scenario]:
            part.add(trial)
        for name, result in trial.checks.items():
            self._checks[name].add(trial, result)
        for name, numbers in self._amounts.items():
            numbers.add(getattr(trial, name))
        for name in _COUNTS:
            self._counts[name] += getattr(trial, name)
        self._judges = by_judge([*self._judges, *trial.judges])
        self._undeclared_tools.update(trial.undeclared_tools)
        why, reasons = trial.why_ungraded, self._reasons
        if why is not None and (why in reasons or len(reasons) < _MOST_REASONS_COUNTED):
            reasons[why] += 1
            self._examples.setdefault(why, _example(trial, why))

    def summary(self) -> Summary:
        whole, count = self._whole, self._whole.buckets.total()
        rates = {name: whole.rate(name) for name in RATES}
        sums: dict[str, Any] = {name: numbers.amount() for name, numbers in self._amounts.items()}
        sums |= self._counts
        return Summary(
            **sums,
            trials=count,
            rates=rates,
            outcome_cost=whole.outcome_cost(),
            reliability=self._passes.reliability(),
            checks={name: check.total() for name, check in self._checks.items()},
            buckets={
                bucket: BucketTotal(trials=trials, share=trials / count)
                for bucket in Bucket
                if (trials := whole.buckets[bucket])
            },
            causes=tuple(
                replace(total, worth=self._proofs.worth(total.cause, rates["pass_rate"]))
                for total in whole.causes()
            ),
            confirmation=self._proofs.total(),
            scenarios=_ranked(self._scenarios),
            ungraded=tuple(
                Ungraded(trials=times, example=self._examples[reason])
                for reason, times in self._reasons.most_common(_MOST_REASONS_KEPT)
            ),
            judges=self._judges,
            undeclared_tools=tuple(sorted(self._undeclared_tools)),
        )


def _example(trial: Trial, reason: str) -> Example:
    return Example(trial.case, trial.trial, trial.question, reason)


class _Check:
    def __init__(self, layer: Layer) -> None:
        self._layer = layer
        self._scores = CaseNumbers()
        self._statuses: Counter[Status] = Counter()
        self._needs: Counter[str] = Counter()
        self._deciders: set[str] = set()
        self._first_error: Example | None = None
        self._versions: set[str | None] = set()
        self._warnings: set[str | None] = set()
        self._disagreements = 0
        self._first_disagreement: Example | None = None

    def add(self, trial: Trial, result: Result) -> None:
        self._statuses[result.status] += 1
        self._scores.add(trial.case, result.score)
        if result.needs:
            self._needs[result.needs] += 1
        if result.decided_by:
            self._deciders.add(result.decided_by)
        self._versions.add(result.prompt_version)
        self._warnings.add(result.warning)
        if result.disagreement:
            self._disagreements += 1
            self._first_disagreement = self._first_disagreement or _example(trial, result.reason)
        if result.status is Status.ERROR and not trial.missing and self._first_error is None:
            self._first_error = _example(trial, result.reason)

    def total(self) -> CheckTotal:
        low, high = self._scores.limits()
        return CheckTotal(
            low=low,
            high=high,
            layer=self._layer,
            mean=self._scores.amount().mean,
            passed=self._statuses[Status.PASS],
            failed=self._statuses[Status.FAIL],
            skipped=self._statuses[Status.SKIP],
            errors=self._statuses[Status.ERROR],
            needs=max(self._needs, key=lambda n: (not _is_label(n), self._needs[n]), default=None),
            first_error=self._first_error,
            decided_by=tuple(sorted(self._deciders)),
            prompt_versions=tuple(sorted(filter(None, self._versions))),
            disagreements=self._disagreements,
            first_disagreement=self._first_disagreement,
            warnings=tuple(sorted(filter(None, self._warnings))),
        )


class _Outcomes:
    """The buckets and causes of a run, or of one scenario."""

    def __init__(self, worst_cost: float) -> None:
        self.buckets: Counter[Bucket] = Counter()
        self._costs = CaseNumbers()
        self._worst_cost = worst_cost
        self._heaviest = 0.0
        self._passes: defaultdict[str, CaseNumbers] = defaultdict(CaseNumbers)
        self._rates: Counter[tuple[str, bool | None]] = Counter()
        self._caused: defaultdict[Cause, list[float]] = defaultdict(list)
        self._patterns: defaultdict[Cause, Patterns] = defaultdict(Patterns)
        self._costliest: dict[Cause, tuple[float, Example]] = {}

    def add(self, trial: Trial) -> None:
        self.buckets[trial.bucket] += 1
        self._costs.add(trial.case, trial.outcome_cost)
        self._heaviest = max(self._heaviest, trial.weight)
        for name, passed in trial.rates().items():
            self._rates[name, passed] += 1
            self._passes[name].add(trial.case, passed)
        if trial.cause is not None:
            cost = trial.outcome_cost or 0
            self._caused[trial.cause].append(cost)
            self._patterns[trial.cause].add(trial)
            if trial.cause not in self._costliest or cost > self._costliest[trial.cause][0]:
                self._costliest[trial.cause] = cost, _example(trial, trial.reason)

    def rate(self, name: str) -> Rate:
        passed = self._rates[name, True]
        graded = passed + self._rates[name, False]
        low, high = self._passes[name].limits()
        return Rate(
            mean=passed / graded if graded else None,
            low=low,
            high=high,
            passed=passed,
            graded=graded,
            ungraded=self._rates[name, None],
        )

    def outcome_cost(self) -> OutcomeCost:
        low, high = self._costs.limits(self._worst_cost * self._heaviest)
        return OutcomeCost(**asdict(self._costs.amount()), low=low, high=high)

    def causes(self) -> tuple[CauseTotal, ...]:
        whole = self._costs.amount().total
        totals = (
            CauseTotal(
                cause=cause,
                trials=len(self._caused[cause]),
                outcome_cost=(cost := math.fsum(self._caused[cause])),
                share_of_cost=cost / whole if whole else None,
                example=self._costliest[cause][1],
                patterns=self._patterns[cause].commonest(),
            )
            for cause in CAUSES
            if cause in self._caused
        )
        # Between causes that cost the same, the one further upstream stays first.
        return tuple(sorted(totals, key=lambda total: (-total.outcome_cost, -total.trials)))


def _ranked(scenarios: Mapping[str | None, _Outcomes]) -> tuple[ScenarioTotal, ...]:
    if set(scenarios) <= {None}:
        return ()
    totals = (
        ScenarioTotal(
            name=name,
            trials=outcomes.buckets.total(),
            pass_rate=outcomes.rate("pass_rate"),
            outcome_cost=(cost := outcomes.outcome_cost()).mean,
            outcome_cost_low=cost.low,
            outcome_cost_high=cost.high,
            cause=next((total.cause for total in outcomes.causes()), None),
        )
        for name, outcomes in scenarios.items()
    )
    return tuple(sorted(totals, key=lambda total: (-(total.outcome_cost or 0), total.name or "")))


def _is_label(need: str) -> bool:
    """A check asks for its label first, so any other need shows that some cases have the label."""
    return not Case.model_fields.keys().isdisjoint(need.split())
