"""What the text and Markdown reports both say in words."""

import shlex
from collections import defaultdict
from collections.abc import Mapping

from whichlayer_app._reports.number_formats import NONE, percent, points, score, span
from whichlayer_evaluators import Bucket
from whichlayer_evaluators._model import counted, listed, shortened
from whichlayer_evaluators._runs import Run, reference_of
from whichlayer_evaluators._runs.totals import CheckTotal, Example, Rate, Summary

_RANKINGS = ("precision", "mrr", "ndcg", "average_precision")
_BEST_FIRST = (
    *("correct", "escalated", "lucky", "partial", "missed", "unsupported"),
    *("wrong", "guessed", "crashed", "violated", "ungraded"),
)


def is_ranking(check: str) -> bool:
    """Whether it measures the order of the hits. Such a check fails only under a threshold."""
    measure, at, _ = check.partition("@")
    return measure in _RANKINGS or (measure == "recall" and bool(at))


def ranking_scores(scores: Mapping[str, float | None]) -> str:
    """Those of one cutoff stand together, as in "mrr 0.50; @10: recall 1.00, mrr 0.50"."""
    by_cutoff: defaultdict[str, list[str]] = defaultdict(list)
    for name, value in scores.items():
        measure, at, cutoff = name.partition("@")
        by_cutoff[at and f"@{cutoff}: "].append(f"{measure} {score(value)}")
    return "; ".join(cutoff + ", ".join(each) for cutoff, each in by_cutoff.items())


def best_first(summary: Summary) -> list[Bucket]:
    return sorted(summary.buckets, key=_BEST_FIRST.index)


def origin(run: Run) -> str:
    details = run._details
    values = (f"{name}={value}" for name, value in details.values.items())
    parts = [shortened(" ".join([details.target, *values]), 200)]
    if details.scenarios:
        parts.append(f"only {listed(details.scenarios)}")
    parts.append(counted(details.cases, "case"))
    if details.planned_trials != details.cases:
        parts.append(counted(details.planned_trials, "trial"))
    if details.commit is not None:
        parts.append(f"commit {details.commit.id[:7]}{' (dirty)' if details.commit.dirty else ''}")
    if details.scored_from is not None:
        parts.append(f"run {details.scored_from} scored again")
    return ", ".join(parts)


def unfinished(run: Run) -> str | None:
    if run.finished:
        return None
    made = f"{run.summary.trials:,} of {counted(run._details.planned_trials, 'trial')}"
    return f"Unfinished: these figures cover only {made}."


def resume_command(run: Run) -> str | None:
    if run.finished or not run._details.resumable:
        return None
    return command_line("run --resume", reference_of(run))


def explain_command(run: Run, example: Example) -> str:
    repeated = run._details.planned_trials != run._details.cases
    verb = f"explain --trial {example.trial}" if repeated else "explain"
    return command_line(verb, reference_of(run), example.case)


def command_line(verb: str, *arguments: str) -> str:
    """A command to be typed, whatever the names of its runs and cases."""
    dashes = ["--"] if any(argument.startswith("-") for argument in arguments) else []
    return f"whichlayer {verb} {shlex.join([*dashes, *arguments])}"


def rate_figure(rate: Rate) -> str:
    """The mean, or with many trials ungraded, the range."""
    return span(rate.at_least, rate.at_most, percent) if rate.is_wide else percent(rate.mean)


def rate_interval(rate: Rate) -> str:
    """For a table. The interval is of the mean, so it would mislead beside a range."""
    return NONE if rate.is_wide else span(rate.low, rate.high, percent)


def after_pass_rate(rate: Rate) -> str:
    """Its counts, and its interval unless it is a range."""
    if rate.is_wide:
        counts = f"{rate.passed:,} passed, {rate.graded - rate.passed:,} failed"
        return f" ({counts}, {rate.ungraded:,} ungraded that could go either way)"
    counts = f" ({rate.passed:,} of {rate.graded:,} graded, {rate.ungraded:,} ungraded)"
    return counts + ("" if rate.low is None else f", 95% interval {rate_interval(rate)}")


def graded_alone(summary: Summary) -> str | None:
    """Under a pass rate that is a range, the figures that leave the ungraded trials out."""
    rate = summary.rates["pass_rate"]
    if not rate.is_wide or not rate.graded:
        return None
    return (
        f"of the {rate.graded:,} graded alone: {percent(rate.mean)}"
        f" (95% interval {span(rate.low, rate.high, percent)}), {_outcome_cost(summary)}"
    )


def other_rates(summary: Summary) -> str:
    """The rates that have anything to say, and the outcome cost unless `graded_alone` has it."""
    parts = [
        f"{name.replace('_', ' ')} {rate_figure(rate)} ({_basis(rate)})"
        for name, rate in summary.rates.items()
        if name != "pass_rate" and rate.trials and summary.rates["pass_rate"].graded
    ]
    if summary.outcome_cost.count and not summary.rates["pass_rate"].is_wide:
        parts.append(_outcome_cost(summary))
    return ", ".join(parts)


def _basis(rate: Rate) -> str:
    if rate.is_wide:
        return f"{rate.ungraded:,} of {rate.trials:,} ungraded"
    return f"{rate.passed:,}/{rate.graded:,}, {rate_interval(rate)}"


def _outcome_cost(summary: Summary) -> str:
    cost = summary.outcome_cost
    return f"outcome cost {points(cost.mean)} ({span(cost.low, cost.high, points)})"


def few_trials(summary: Summary) -> str | None:
    """A warning for "fix first", whose ranking gives an ungraded trial no cost."""
    if not summary.fix_first_is_unsure:
        return None
    rate = summary.rates["pass_rate"]
    return (
        f"This rests on few of the trials: the {rate.ungraded:,} ungraded, of {rate.trials:,},"
        " could put another layer first."
    )


def no_cause(summary: Summary) -> str:
    """What stands in place of "fix first" when no trial has a cause."""
    rate = summary.rates["pass_rate"]
    if not rate.graded:
        return "No trial was graded, so nothing can be said about what to fix."
    if rate.passed < rate.graded:
        return "No layer could be named for the trials that failed."
    rest = f" The {rate.ungraded:,} ungraded may hide faults." if rate.is_wide else ""
    return f"Nothing to fix in the {counted(rate.graded, 'graded trial')}.{rest}"


def was_measured(check: CheckTotal, summary: Summary) -> bool:
    """False for a check that skipped every trial with something in it."""
    return bool(check.scored) or check.errors > summary.missing
