"""What the agent spends on a trial. A trial that recorded no such amount is left out."""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache

from whichlayer_evaluators._model.metrics.metric import Metric

P95 = "p95."


def _total(*parts: float | None) -> float | None:
    recorded = [part for part in parts if part is not None and math.isfinite(part)]
    return sum(recorded) if recorded else None


def _amount(name: str, function: Callable[..., float | None]) -> Metric:
    return Metric(name, function, "amount", less_is_better=True)


AMOUNTS = (
    _amount("cost", lambda cost: _total(cost)),
    _amount("tokens", lambda input_tokens, output_tokens: _total(input_tokens, output_tokens)),
    _amount("input_tokens", lambda input_tokens: _total(input_tokens)),
    _amount("output_tokens", lambda output_tokens: _total(output_tokens)),
    _amount("seconds", lambda seconds: _total(seconds)),
)


@cache
def p95_of(amount: Metric) -> Metric:
    return replace(amount, name=P95 + amount.name, statistic=_percentile)


def _percentile(values: Collection[float]) -> float:
    """By nearest rank, so it is a value that some trial had."""
    return sorted(values)[math.ceil(len(values) * 95 / 100) - 1]
