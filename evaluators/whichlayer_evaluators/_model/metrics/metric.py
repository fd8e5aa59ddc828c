"""What a metric is: a function from a few fields of one trial, or live trace, to a number.

The function names the fields that it reads by its parameters, and the metric can be used wherever
all of those are known. It returns a number or a bool, `UNKNOWN` where the value could not be
measured, or None where the metric does not apply.
"""

import inspect
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

_SHARED_FIELDS = frozenset({"result", "errored", "graded", "cause", "seconds", "cost"})
"""`result` is that of the metric's check, and `errored` names the checks that errored."""
TRIAL_FIELDS = _SHARED_FIELDS | {
    *("bucket", "should_escalate", "weight", "outcome_cost", "input_tokens", "output_tokens")
}
LIVE_FIELDS = _SHARED_FIELDS | {"failed", "crashed", "escalated", "thumb"}
"""A metric that reads `thumb` has a window of the thumbs given in it, not of the traces begun."""


class MetricReading(NamedTuple):
    """A metric's value in one trial."""

    value: float | None
    """What goes into a mean. None leaves the trial out of it."""
    low: float
    high: float
    """The least and the most that it could be, had all been measured."""

    @property
    def is_open(self) -> bool:
        return self.low != self.high


UNKNOWN = MetricReading(None, 0, 1)


def mean_of(values: Collection[float]) -> float:
    return math.fsum(values) / len(values)


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    function: Callable[..., float | MetricReading | None]
    kind: Literal["rate", "share", "score", "amount", "cost"] = "rate"
    """A rate is 1 or 0 in each trial. Every summary and comparison lists it, with its range.

    A share is too, but is listed only in its own place, as a bucket is. A score is a check's.
    An amount is what the agent spent, and has no upper bound, like the cost of an outcome.
    """
    less_is_better: bool = False
    check: str | None = None
    statistic: Callable[[Collection[float]], float] = mean_of

    @cached_property
    def fields(self) -> tuple[str, ...]:
        names = tuple(inspect.signature(self.function).parameters)
        if not (TRIAL_FIELDS.issuperset(names) or LIVE_FIELDS.issuperset(names)):
            raise TypeError(f"neither a trial nor a live trace has all that {self.name} reads")
        return names

    @cached_property
    def needs_grades(self) -> bool:
        """Whether an ungraded trial can leave its value in doubt."""
        return self.name != "ungraded" and not {"bucket", "graded"}.isdisjoint(self.fields)

    def reading(self, *fields: object) -> MetricReading | None:
        found = self.function(*fields)
        if found is None or isinstance(found, MetricReading):
            return found
        return MetricReading(value := float(found), value, value)

    def of(self, record: Any) -> MetricReading | None:
        """`record` has each field as an attribute, and the checks' results under `checks`."""
        return self.reading(
            *[
                record.checks.get(self.check) if name == "result" else getattr(record, name)
                for name in self.fields
            ]
        )
