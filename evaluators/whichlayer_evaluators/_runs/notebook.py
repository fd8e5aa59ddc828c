"""A run's totals as a notebook shows them."""

from collections.abc import Callable

from whichlayer_evaluators._model import html_table, percentage, shortened
from whichlayer_evaluators._runs.totals import Rate, Summary


def summary_html(summary: Summary) -> str:
    """The rates, the causes with the costliest first, and the checks that applied."""
    rates = (_rate_row(name, rate) for name, rate in summary.rates.items() if rate.trials)
    causes = (
        (each.cause, f"{each.trials:,}", each.example.case, shortened(each.example.reason, 200))
        for each in summary.causes
    )
    checks = (
        (
            name,
            check.layer,
            None if check.mean is None else f"{check.mean:.2f}",
            _span(check.low, check.high, "{:.2f}".format),
            *(f"{count:,}" for count in (check.passed, check.failed, check.skipped, check.errors)),
        )
        for name, check in summary.checks.items()
        if check.scored or check.errors
    )
    counts = "Passed", "Failed", "Skipped", "Errors"
    return (
        html_table(["Rate", "Value", "95% interval", "Passed", "Ungraded"], rates)
        + html_table(["Fix first", "Trials", "Case", "For example"], causes)
        + html_table(["Check", "Layer", "Mean", "95% interval", *counts], checks)
    )


def _rate_row(name: str, rate: Rate) -> tuple[str | None, ...]:
    counts = f"{rate.passed:,} of {rate.graded:,}", f"{rate.ungraded:,}"
    if rate.is_wide or rate.mean is None:
        return name, _span(rate.at_least, rate.at_most, percentage), None, *counts
    return name, percentage(rate.mean), _span(rate.low, rate.high, percentage), *counts


def _span(low: float | None, high: float | None, written: Callable[[float], str]) -> str | None:
    return None if low is None or high is None else f"{written(low)} to {written(high)}"
