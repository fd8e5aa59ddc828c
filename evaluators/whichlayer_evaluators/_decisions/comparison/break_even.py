"""Whether a gain in pass rate repays the cost of switching."""

from dataclasses import dataclass

from whichlayer_evaluators._decisions.comparison.records import BreakEven, MetricChange
from whichlayer_evaluators._model import InputError

_LEAST, _MOST = 1e-6, 1e15


@dataclass(frozen=True, slots=True)
class SwitchCosts:
    point_worth: float
    """What one point of pass rate is worth in a period, such as a month."""
    switch_cost: float
    """Paid once."""

    def __post_init__(self) -> None:
        if not _LEAST <= self.point_worth <= _MOST:
            raise InputError(f"a point's worth runs from 1e-6 to 1e15, not {self.point_worth:g}.")
        if not 0 <= self.switch_cost <= _MOST:
            raise InputError(
                f"the cost of switching runs from 0 to 1e15, not {self.switch_cost:g}."
            )


def break_even(pass_rate: MetricChange, stakes: SwitchCosts) -> BreakEven:
    worth, low, high = (
        100 * change * stakes.point_worth
        for change in (pass_rate.change, pass_rate.low, pass_rate.high)
    )

    def periods(gain: float) -> float | None:
        return stakes.switch_cost / gain if gain > 0 else None

    return BreakEven(
        point_worth=stakes.point_worth,
        switch_cost=stakes.switch_cost,
        points_needed=stakes.switch_cost / stakes.point_worth,
        worth=worth,
        worth_low=low,
        worth_high=high,
        periods=periods(worth),
        periods_soonest=periods(high),
        periods_latest=periods(low),
    )
