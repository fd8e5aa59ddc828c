"""How figures are written. Rounding never turns a near miss into 100%, or a few into 0."""

from collections.abc import Callable

from whichlayer_evaluators._model import percentage

NONE = "-"


def percent(share: float | None) -> str:
    return NONE if share is None else percentage(share)


def score(value: float | None) -> str:
    if value is None:
        return NONE
    return f"{min(max(value, 0.01), 0.99) if 0 < value < 1 else value:.2f}"


def points(outcome_cost: float | None) -> str:
    return NONE if outcome_cost is None else f"{outcome_cost:,.2f}"


def span(low: float | None, high: float | None, figure: Callable[[float], str]) -> str:
    """An interval, as in "64% to 82%"."""
    return NONE if low is None or high is None else f"{figure(low)} to {figure(high)}"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"
    return f"{seconds:,.1f} s"


def money(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 1 or cost == 0 else f"${cost:.{4 if cost >= 0.001 else 6}f}"
