"""The scores of a run's trials, by column, so that a large run compares in an instant."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

from whichlayer_evaluators._model import Bucket, Cause
from whichlayer_evaluators._model.metrics import PASS_RATE, Metric, MetricReading
from whichlayer_evaluators._runs.scorecards.column import CodedColumn, ColumnBuilder
from whichlayer_evaluators._runs.scorecards.trial_scores import CheckScore, TrialScores
from whichlayer_evaluators._statistics import Grouped

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_FIELDS = tuple(each.name for each in fields(TrialScores) if each.name != "checks")
COLUMNS = (*_FIELDS, "errored")


@dataclass(frozen=True, kw_only=True, eq=False)
class Scorecard(Sequence[TrialScores]):
    """It has a column for each field of `TrialScores`, and is a sequence of them too."""

    case: CodedColumn[str]
    trial: CodedColumn[int]
    question: CodedColumn[str]
    scenario: CodedColumn[str | None]
    should_escalate: CodedColumn[bool | None]
    weight: CodedColumn[float]
    bucket: CodedColumn[Bucket]
    cause: CodedColumn[Cause | None]
    reason: CodedColumn[str]
    error: CodedColumn[str | None]
    outcome_cost: CodedColumn[float | None]
    seconds: CodedColumn[float | None]
    input_tokens: CodedColumn[float | None]
    output_tokens: CodedColumn[float | None]
    cost: CodedColumn[float | None]
    close_calls: CodedColumn[tuple[str, ...]]
    errored: CodedColumn[tuple[str, ...]]
    """It stays as it is where a comparison sets a check aside: an error is never a pass."""
    checks: Mapping[str, CodedColumn[CheckScore | None]]
    """None for a trial that lacks the check."""

    @classmethod
    def of(cls, trials: Iterable[TrialScores]) -> "Scorecard":
        if isinstance(trials, Scorecard):
            return trials
        scorekeeper = Scorekeeper()
        for trial in trials:
            scorekeeper.add(trial)
        return scorekeeper.card()

    @cached_property
    def graded(self) -> "NDArray[np.bool_]":
        return self.bucket.where(lambda bucket: bucket is not Bucket.UNGRADED)

    @cached_property
    def passed(self) -> "NDArray[np.bool_]":
        """False for an ungraded trial too."""
        return self.readings(PASS_RATE).where(lambda each: each and each.value)

    @cached_property
    def costs(self) -> "NDArray[np.float64]":
        """0 for an ungraded trial."""
        return self.outcome_cost.numbers(lambda cost: cost or 0)

    def highest_cost(self, prices: Mapping[Bucket, float]) -> float:
        """The end of the outcome cost's scale."""
        return max(prices.values()) * max(self.weight.used(), default=0)

    def readings(self, metric: Metric) -> CodedColumn[MetricReading | None]:
        """None for a trial that the metric is not about."""
        if metric not in self._readings:
            read = CodedColumn.zipped(*(self._field(name, metric.check) for name in metric.fields))
            self._readings[metric] = read.mapped(lambda own: metric.reading(*own))
        return self._readings[metric]

    def values(self, metric: Metric) -> Grouped:
        """By case, the metric's value in each trial that has one."""
        import numpy as np

        if metric not in self._values:
            numbers = self.readings(metric).numbers(
                lambda each: math.nan if each is None or each.value is None else each.value
            )
            self._values[metric] = self.by_case(numbers, ~np.isnan(numbers))
        return self._values[metric]

    def ends(self, metric: Metric) -> tuple[Grouped, Grouped]:
        """By case, the least and the most that it could be in each trial that it is about."""
        readings = self.readings(metric)
        if all(each is None or each.value == each.low == each.high for each in readings.values):
            return self.values(metric), self.values(metric)
        lows = readings.numbers(lambda each: each.low if each else 0)
        highs = readings.numbers(lambda each: each.high if each else 0)
        about = readings.where(bool)
        return self.by_case(lows, about), self.by_case(highs, about)

    @cached_property
    def _readings(self) -> dict[Metric, CodedColumn[MetricReading | None]]:
        return {}

    @cached_property
    def _values(self) -> dict[Metric, Grouped]:
        return {}

    def _field(self, name: str, check: str | None) -> CodedColumn[Any]:
        if name == "graded":
            return self.bucket.mapped(lambda bucket: bucket is not Bucket.UNGRADED)
        return self.check(check or "") if name == "result" else getattr(self, name)

    def by_scenario(self) -> Iterator[tuple[str | None, "Scorecard"]]:
        """A card for each scenario, without the checks."""
        bare = replace(self, checks={})
        for code, name in enumerate(self.scenario.values):
            if len(own := bare.only(self.scenario.codes == code)):
                yield name, replace(own, case=own.case.compact())

    def check(self, name: str) -> CodedColumn[CheckScore | None]:
        return self.checks.get(name) or CodedColumn([None], self.case.codes * 0)

    def by_case(self, values: "NDArray[Any]", rows: "NDArray[np.bool_]") -> Grouped:
        """Of one value for each trial, those in these rows."""
        kept = slice(None) if rows.all() else rows
        numbers = values[kept].astype(float, copy=False)
        return Grouped(self.case.values, self.case.codes[kept], numbers)

    def only(self, wanted: "NDArray[np.bool_]") -> "Scorecard":
        return self if wanted.all() else self.rows(wanted.nonzero()[0])

    def rows(self, rows: "NDArray[np.intp]") -> "Scorecard":
        checks = {name: column.only(rows) for name, column in self.checks.items()}
        return Scorecard(**{n: getattr(self, n).only(rows) for n in COLUMNS}, checks=checks)

    def numbered_by(self, cases: Sequence[str]) -> "Scorecard":
        """The same trials, with the codes of their cases counting into this list."""
        import numpy as np

        if cases == self.case.values:
            return replace(self, case=CodedColumn(cases, self.case.codes))
        places = {case: place for place, case in enumerate(cases)}
        codes = np.array([places[case] for case in self.case.values], np.intp)[self.case.codes]
        return replace(self, case=CodedColumn(cases, codes))

    @cached_property
    def _trials(self) -> tuple[TrialScores, ...]:
        plain = {name: getattr(self, name).tolist() for name in _FIELDS}
        checks = {name: column.tolist() for name, column in self.checks.items()}
        return tuple(
            TrialScores(
                **{name: values[row] for name, values in plain.items()},
                checks={name: found for name, each in checks.items() if (found := each[row])},
            )
            for row in range(len(self))
        )

    @overload
    def __getitem__(self, index: int) -> TrialScores: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[TrialScores]: ...
    def __getitem__(self, index: int | slice) -> TrialScores | Sequence[TrialScores]:
        return self._trials[index]

    def __iter__(self) -> Iterator[TrialScores]:
        return iter(self._trials)

    def __len__(self) -> int:
        return len(self.case.codes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._trials == tuple(other)


class Scorekeeper:
    """Fills a scorecard, a trial at a time."""

    def __init__(self) -> None:
        self._fields: dict[str, ColumnBuilder[Any]] = {name: ColumnBuilder() for name in COLUMNS}
        self._checks: dict[str, ColumnBuilder[CheckScore | None]] = {}

    def add(self, trial: TrialScores) -> None:
        for name in trial.checks:
            if name not in self._checks:
                late = self._checks[name] = ColumnBuilder()
                for _ in range(len(self._fields["case"])):
                    late.add(None)
        for name, check in self._checks.items():
            check.add(trial.checks.get(name))
        for name, column in self._fields.items():
            column.add(getattr(trial, name))

    def card(self) -> Scorecard:
        checks = {name: each.column() for name, each in self._checks.items()}
        return Scorecard(**{n: each.column() for n, each in self._fields.items()}, checks=checks)
