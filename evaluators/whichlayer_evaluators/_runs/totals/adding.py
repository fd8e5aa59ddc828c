"""Adding trials up into a summary, in one pass.

Each trial's scores go on a scorecard, from which the figures come, as they do for comparisons and
gates. Only what a scorecard lacks, such as examples and the judges' usage, is gathered here.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from whichlayer_evaluators._model import (
    DEFAULT_COSTS,
    Bucket,
    Cause,
    JudgeUsage,
    Layer,
    Result,
    Status,
    Trial,
    by_judge,
    names_a_label,
)
from whichlayer_evaluators._model.metrics import rates, run_metrics, score_of
from whichlayer_evaluators._runs.scorecards import Scorecard, Scorekeeper, scores_of
from whichlayer_evaluators._runs.totals import figures
from whichlayer_evaluators._runs.totals.patterns import Patterns
from whichlayer_evaluators._runs.totals.proofs import Proofs
from whichlayer_evaluators._runs.totals.reliability import reliability_of
from whichlayer_evaluators._runs.totals.summary import CheckTotal, Example, Summary, Ungraded
from whichlayer_evaluators._settings import DEFAULT_THRESHOLD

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
    def __init__(
        self,
        layers: Mapping[str, Layer],
        costs: Mapping[Bucket, float],
        threshold: float = DEFAULT_THRESHOLD,
    ) -> None:
        """`threshold` is the verifier's, by which the scorecard marks close calls."""
        self._costs, self._threshold = {**DEFAULT_COSTS, **costs}, threshold
        self._scorekeeper, self._proofs = Scorekeeper(), Proofs()
        self._checks = {name: _CheckNotes(name, layer) for name, layer in layers.items()}
        self._patterns: defaultdict[Cause, Patterns] = defaultdict(Patterns)
        self._counts = dict.fromkeys(_COUNTS, 0)
        self._reasons: Counter[str] = Counter()
        self._examples: dict[str, Example] = {}
        self._undeclared_tools: set[str] = set()
        self._judges: tuple[JudgeUsage, ...] = ()

    def add(self, trial: Trial) -> None:
        self._scorekeeper.add(scores_of(trial, self._threshold))
        self._proofs.add(trial)
        if trial.cause is not None:
            self._patterns[trial.cause].add(trial)
        for name, result in trial.checks.items():
            self._checks[name].add(trial, result)
        for name in _COUNTS:
            self._counts[name] += getattr(trial, name)
        if trial.judges:
            self._judges = by_judge([*self._judges, *trial.judges])
        self._undeclared_tools.update(trial.undeclared_tools)
        why, reasons = trial.why_ungraded, self._reasons
        if why is not None and (why in reasons or len(reasons) < _MOST_REASONS_COUNTED):
            reasons[why] += 1
            self._examples.setdefault(why, _example(trial, why))

    def card(self) -> Scorecard:
        return self._scorekeeper.card()

    def summary(self) -> Summary:
        card, metrics = self.card(), run_metrics()
        # A card keeps each metric's values. Each is needed once here, so a copy takes them away.
        found = {rate.name: figures.rate_of(replace(card), rate) for rate in rates()}
        sums: dict[str, Any] = {
            n: figures.amount_of(replace(card).values(metrics[n])) for n in _AMOUNTS
        }
        sums |= self._counts
        return Summary(
            **sums,
            trials=len(card),
            rates=found,
            outcome_cost=figures.outcome_cost_of(card, self._costs),
            reliability=reliability_of(card),
            checks={name: notes.total(replace(card)) for name, notes in self._checks.items()},
            buckets=figures.buckets_of(card),
            causes=tuple(
                replace(
                    total,
                    worth=self._proofs.worth(total.cause, found["pass_rate"]),
                    patterns=self._patterns[total.cause].commonest(),
                )
                for total in figures.causes_of(card)
            ),
            confirmation=self._proofs.total(),
            scenarios=figures.scenarios_of(card, self._costs),
            ungraded=tuple(
                Ungraded(trials=times, example=self._examples[reason])
                for reason, times in self._reasons.most_common(_MOST_REASONS_KEPT)
            ),
            judges=self._judges,
            undeclared_tools=tuple(sorted(self._undeclared_tools)),
        )


def _example(trial: Trial, reason: str) -> Example:
    return Example(trial.case, trial.trial, trial.question, reason)


class _CheckNotes:
    """Who decided one check, and its first error and disagreement."""

    def __init__(self, name: str, layer: Layer) -> None:
        self._name, self._layer = name, layer
        self._deciders: set[str | None] = set()
        self._versions: set[str | None] = set()
        self._warnings: set[str | None] = set()
        self._disagreements = 0
        self._first_error: Example | None = None
        self._first_disagreement: Example | None = None

    def add(self, trial: Trial, result: Result) -> None:
        self._deciders.add(result.decided_by)
        self._versions.add(result.prompt_version)
        self._warnings.add(result.warning)
        if result.disagreement:
            self._disagreements += 1
            self._first_disagreement = self._first_disagreement or _example(trial, result.reason)
        if result.status is Status.ERROR and not trial.missing and self._first_error is None:
            self._first_error = _example(trial, result.reason)

    def total(self, card: Scorecard) -> CheckTotal:
        values, results = card.values(score_of(self._name)), card.check(self._name)
        statuses = results.mapped(lambda each: each.status if each else None).counts()
        needs = results.mapped(lambda each: each.needs if each else None).counts()
        low, high = figures.limits_of(values)
        return CheckTotal(
            low=low,
            high=high,
            layer=self._layer,
            mean=figures.amount_of(values).mean,
            passed=statuses[Status.PASS],
            failed=statuses[Status.FAIL],
            skipped=statuses[Status.SKIP],
            errors=statuses[Status.ERROR],
            # A check asks for its label first, so any other need shows that some cases have it.
            needs=max(
                filter(None, needs), key=lambda n: (not names_a_label(n), needs[n]), default=None
            ),
            first_error=self._first_error,
            decided_by=tuple(sorted(filter(None, self._deciders))),
            prompt_versions=tuple(sorted(filter(None, self._versions))),
            disagreements=self._disagreements,
            first_disagreement=self._first_disagreement,
            warnings=tuple(sorted(filter(None, self._warnings))),
        )
