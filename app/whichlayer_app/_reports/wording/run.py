"""A run's figures, in words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from whichlayer_app._reports.wording.numbers import NONE, percent, score, span
from whichlayer_evaluators._model import counted, listed, shortened
from whichlayer_evaluators._runs import Run, is_marked
from whichlayer_evaluators._runs.totals import Rate, Summary


def ranking_scores(scores: Mapping[str, float | None]) -> str:
    """Those of one cutoff stand together, as in "mrr 0.50; @10: recall 1.00, mrr 0.50"."""
    by_cutoff: defaultdict[str, list[str]] = defaultdict(list)
    for name, value in scores.items():
        measure, at, cutoff = name.partition("@")
        by_cutoff[at and f"@{cutoff}: "].append(f"{measure} {score(value)}")
    return "; ".join(cutoff + ", ".join(each) for cutoff, each in by_cutoff.items())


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
    if is_marked(run):
        parts.append("marked as the baseline")
    return ", ".join(parts)


def unfinished(run: Run) -> str | None:
    if run.finished:
        return None
    made = f"{run.summary.trials:,} of {counted(run._details.planned_trials, 'trial')}"
    so_far = " so far" if run.state == "running" else ""
    return f"{run.state.capitalize()}: these figures cover only {made}{so_far}."


def rate_figure(rate: Rate) -> str:
    """The mean, or with many trials ungraded, the range."""
    return span(rate.at_least, rate.at_most, percent) if rate.is_wide else percent(rate.mean)


def rate_interval(rate: Rate) -> str:
    """For a table. The interval is of the mean, so it would mislead beside a range."""
    return NONE if rate.is_wide else span(rate.low, rate.high, percent)


def full_counts(rate: Rate) -> str:
    if rate.is_wide:
        counts = f"{rate.passed:,} passed, {rate.graded - rate.passed:,} failed"
        return f"{counts}, {rate.ungraded:,} ungraded that could go either way"
    return f"{rate.passed:,} of {rate.graded:,} graded, {rate.ungraded:,} ungraded"


def brief_counts(rate: Rate) -> str:
    if rate.is_wide:
        return f"{rate.ungraded:,} of {rate.trials:,} ungraded"
    return f"{rate.passed:,}/{rate.graded:,}"


def graded_alone(rate: Rate) -> str | None:
    """Under a pass rate that is a range, the rate that leaves the ungraded trials out."""
    if not rate.is_wide or not rate.graded:
        return None
    return (
        f"pass rate of the {rate.graded:,} graded alone: {percent(rate.mean)}"
        f" (95% interval {span(rate.low, rate.high, percent)})"
    )


def effect_of_ungraded(summary: Summary) -> str:
    rate = summary.rates["pass_rate"]
    said = "A range runs from all of them failing to all of them passing."
    if not rate.is_wide:
        whole = span(rate.at_least, rate.at_most, percent)
        said = f"The pass rate leaves them out. With them it is {whole}."
    for group in summary.ungraded[:1]:
        said += f" The commonest reason: {shortened(group.example.reason, 200)}"
    return said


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


def worth_of_fixes(summary: Summary) -> Iterator[str]:
    """A sentence for each fix that was measured, in the order of the causes."""
    if any(total.worth for total in summary.causes) and not summary.causes[0].worth:
        yield f"not measured for {summary.causes[0].cause}, since no correction of it cured a trial"
    for total in summary.causes:
        if (worth := total.worth) is None:
            continue
        layer = f"the {total.cause}"
        said = f"correcting {layer} alone cures {worth.cures:,} of "
        said += counted(worth.failures, "failure")
        if worth.untried:
            said += f" ({worth.untried:,} not replayed)"
        if worth.cures and worth.corrected_pass_rate is not None:
            among = " among the graded" if summary.rates["pass_rate"].is_wide else ""
            said += f": pass rate{among} {percent(worth.pass_rate)} to "
            said += percent(worth.corrected_pass_rate)
        if worth.with_others:
            said += f"; {worth.with_others:,} more with a second layer corrected"
        yield said
