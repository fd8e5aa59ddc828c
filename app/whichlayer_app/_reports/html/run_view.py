"""What the templates of one run are given, for its page and its report file alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from whichlayer_app._reports.html.meanings import BUCKET_MEANINGS, CAUSE_MEANINGS, RATE_MEANINGS
from whichlayer_app._reports.notes import notes
from whichlayer_app._reports.proofs import worths
from whichlayer_app._reports.reliability import brief_reliability
from whichlayer_app._reports.sentences import (
    best_first,
    few_trials,
    is_ranking,
    no_cause,
    origin,
    resume_command,
    unfinished,
    was_measured,
)
from whichlayer_evaluators._model import shortened
from whichlayer_evaluators._runs import Run
from whichlayer_evaluators._runs.totals import Summary, stages_of

LONGEST_SEARCH = 200
_MOST_SCENARIOS = 30
_MOST_SCENARIO_CHOICES = 200
_MOST_FLAKY = 20


@dataclass(frozen=True, slots=True)
class Choice:
    """One filter. With no options it is hidden until a link sets it."""

    name: str
    label: str
    options: dict[str, str]


def run_values(run: Run, filters: Mapping[str, str]) -> dict[str, Any]:
    summary = run.summary
    measured = [item for item in summary.checks.items() if was_measured(item[1], summary)]
    rankings = [
        (name, check)
        for name, check in measured
        if is_ranking(name) and not check.failed and not check.errors
    ]
    return {
        "run": run,
        "summary": summary,
        "origin": origin(run),
        "unfinished": unfinished(run),
        "resume": resume_command(run),
        "no_cause": no_cause(summary),
        "few_trials": few_trials(summary),
        "worths": list(worths(summary)),
        "stages": stages_of(summary),
        "buckets": best_first(summary),
        "scenarios": summary.scenarios[:_MOST_SCENARIOS],
        "checks": [item for item in measured if item not in rankings],
        "rankings": rankings,
        "notes": [*notes(run), *brief_reliability(summary)],
        "flaky": summary.reliability.flaky[:_MOST_FLAKY],
        "filters": filters,
        "choices": _choices(summary, filters),
        "longest_search": LONGEST_SEARCH,
        "cause_meanings": CAUSE_MEANINGS,
        "bucket_meanings": BUCKET_MEANINGS,
        "rate_meanings": RATE_MEANINGS,
    }


def _choices(summary: Summary, filters: Mapping[str, str]) -> list[Choice]:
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
    }
    return [
        Choice(
            name,
            label,
            {value: shortened(value, 60) for value in [*values, filters.get(name)] if value},
        )
        for (name, label), values in offered.items()
    ]
