"""What the templates of one run are given, for its page and its report file alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from whichlayer_app._reports.outline.run import run_outline
from whichlayer_evaluators._model import shortened
from whichlayer_evaluators._runs import Run, places_behind
from whichlayer_evaluators._runs.totals import Summary, best_first

LONGEST_SEARCH = 200
_MOST_SCENARIO_CHOICES = 200


@dataclass(frozen=True, slots=True)
class FilterChoice:
    """One filter. With no options it is hidden until a link sets it."""

    name: str
    label: str
    options: dict[str, str]


def run_values(run: Run, filters: Mapping[str, str], *, state: bool = True) -> dict[str, Any]:
    """`state` is false for a page that shows the run's state itself."""
    return {
        "run": run,
        "summary": run.summary,
        "outline": run_outline(run, state=state),
        "behind": {name: set(places) for name, places in places_behind(run).items()},
        "filters": filters,
        "choices": _choices(run.summary, filters),
        "longest_search": LONGEST_SEARCH,
    }


def _choices(summary: Summary, filters: Mapping[str, str]) -> list[FilterChoice]:
    scenarios = sorted(
        each.name for each in summary.scenarios[:_MOST_SCENARIO_CHOICES] if each.name
    )
    statuses = [
        f"{name}:{status}"
        for name, check in summary.checks.items()
        for status, count in zip(
            ("fail", "error", "pass", "skip"),
            (check.failed, check.errors, check.passed, check.skipped),
            strict=True,
        )
        if count
    ]
    offered = {
        ("outcome", "Outcome"): ["failed", "ungraded", "passed"],
        ("bucket", "Bucket"): [str(bucket) for bucket in best_first(summary)],
        ("cause", "Cause"): [str(total.cause) for total in summary.causes],
        ("scenario", "Scenario"): scenarios,
        ("check", "Check"): statuses,
        ("pattern", "Pattern"): [],
        ("rate", "Counted in"): [],
        ("lacks", "With no"): [],
        ("behind", "Behind the verdict on"): [],
    }
    return [
        FilterChoice(
            name,
            label,
            {value: shortened(value, 60) for value in [*values, filters.get(name)] if value},
        )
        for (name, label), values in offered.items()
    ]
