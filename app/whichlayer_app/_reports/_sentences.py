"""What the text and Markdown reports both say in words."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping

from whichlayer_app._reports._figures import duration, money, percent, points, score, span
from whichlayer_app._reports._judging import judge_usage
from whichlayer_app._reports._opinions import who_decided
from whichlayer_app._reports._proofs import confirmation_notes
from whichlayer_evaluators import Bucket
from whichlayer_evaluators._runs import (
    Amount,
    CheckTotal,
    Example,
    Rate,
    Run,
    Summary,
    reference_of,
)
from whichlayer_evaluators._wording import counted, listed, shortened

Note = tuple[str, str]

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
    return f"Unfinished: this run has {made}, and its figures cover only those."


def resume_command(run: Run) -> str | None:
    if run.finished or not run._details.resumable:
        return None
    return _command("run --resume", reference_of(run))


def explain_command(run: Run, example: Example) -> str:
    repeated = run._details.planned_trials != run._details.cases
    verb = f"explain --trial {example.trial}" if repeated else "explain"
    return _command(verb, reference_of(run), example.case)


def _command(verb: str, *arguments: str) -> str:
    dashes = ["--"] if any(argument.startswith("-") for argument in arguments) else []
    return f"whichlayer {verb} {shlex.join([*dashes, *arguments])}"


def pass_counts(rate: Rate) -> str:
    return f"{rate.passed:,} of {rate.graded:,} graded, {rate.ungraded:,} ungraded"


def pass_interval(rate: Rate) -> str:
    """What follows the pass rate and its counts."""
    return "" if rate.low is None else f", 95% interval {span(rate.low, rate.high, percent)}"


def other_rates(summary: Summary) -> str:
    """The rates that have anything to say, and the outcome cost."""
    parts = [
        f"{name.replace('_', ' ')} {percent(rate.mean)} ({rate.passed:,}/{rate.graded:,},"
        f" {span(rate.low, rate.high, percent)})"
        for name, rate in summary.rates.items()
        if name != "pass_rate" and rate.graded
    ]
    if (cost := summary.outcome_cost).count:
        parts.append(f"outcome cost {points(cost.mean)} ({span(cost.low, cost.high, points)})")
    return ", ".join(parts)


def no_cause(summary: Summary) -> str:
    """What stands in place of "fix first" when no trial has a cause."""
    rate = summary.rates["pass_rate"]
    if not rate.graded:
        return "No trial was graded, so nothing can be said about what to fix."
    if rate.passed < rate.graded:
        return "No layer could be named for the trials that failed."
    return f"Nothing to fix in the {counted(rate.graded, 'graded trial')}."


def was_measured(check: CheckTotal, summary: Summary) -> bool:
    """False for a check that skipped every trial with something in it."""
    return bool(check.scored) or check.errors > summary.missing


def notes(run: Run) -> Iterator[Note]:
    """Labelled remarks: what the run spent, and all that limits what its figures mean."""
    summary = run.summary
    yield "Usage", ("agent: " if summary.judges else "") + "; ".join(_spending(summary))
    yield from (("Judge", judge_usage(usage)) for usage in summary.judges)
    yield from who_decided(run)
    yield from confirmation_notes(summary)
    if unreviewed := run._details.unreviewed_cases:
        of_all = f"{unreviewed:,} of {counted(run._details.cases, 'case')}"
        yield "Cases", f"{of_all} unreviewed: these figures rest on labels that nobody has checked."
    yield from _ungraded(summary)
    if unmatched := run._details.unmatched_traces:
        reasons = ", ".join(f"{count:,} {why}" for why, count in unmatched.items())
        yield "Unmatched", f"{counted(sum(unmatched.values()), 'trace')} left out: {reasons}."
    yield from _errors(summary)
    yield from _skipped(summary)
    if run._details.searching_agents:
        yield "Traces", "Only our SDK counts its spans. With another, a lost search may go unseen."
    if unknown := summary.unknown_ids:
        first, more = unknown[0], f" (and {len(unknown) - 1:,} more)" if unknown[1:] else ""
        near = f" Is it {listed([first.near])}?" if first.near else ""
        where = f"{listed([first.id])} of case {shortened(first.case, 60)}{more}"
        yield "Golden set", f"{where} is in no corpus and no trace, so is likely a mistake.{near}"
    if run._details.replay_of is not None:
        unserved = " Stray steps are never served." if summary.strays else ""
        yield (
            "Replay",
            f"{counted(summary.served, 'call')} served from run {run._details.replay_of}, and"
            f" {summary.live:,} made live for want of an exact recording.{unserved}",
        )
    if summary.strays:
        yield (
            "Strays",
            f"{counted(summary.strays, 'step')} ran outside every trial, so no check saw them."
            " Wrap work that goes to a thread pool in wl.bind(fn).",
        )
    if summary.undeclared_tools and run._details.kind != "traces" and not run._details.replay_of:
        yield (
            "Tools",
            f"{listed(summary.undeclared_tools, most=10)} ran undeclared. Give @wl.tool"
            " read_only=True, or read_only=False to keep a tool from running here.",
        )
    unseen = summary.trials > summary.missing and not summary.lookups
    endpoint = run._details.settings.endpoint(run._details.target)
    if endpoint and endpoint.answer is None and run._details.settings.synthesis is None:
        yield (
            "Advice",
            "This target only searches, so its trials are ungraded: read its retrieval checks."
            " For a pass rate, name a model under [synthesis] to answer from its results.",
        )
    elif endpoint and unseen:
        yield (
            "Advice",
            "Only the answers were judged. To learn which layer fails, give the target a documents"
            " path, or have its agent send spans to this store and set wait_for_spans.",
        )
    elif unseen and run._details.kind != "answers":
        yield (
            "Advice",
            "No search or tool call was recorded, so only the answers were judged. To learn which"
            " layer fails, put @wl.agent on the agent, @wl.retriever on each search function and"
            " @wl.tool on each tool (import whichlayer as wl).",
        )


def _spending(summary: Summary) -> Iterator[str]:
    def over(amount: Amount) -> str:
        whole = amount.count == summary.trials
        return "" if whole else f" (known for {amount.count:,} of {summary.trials:,} trials)"

    seconds, cost = summary.seconds, summary.cost
    if seconds.mean is not None and seconds.median is not None:
        each = f"mean time {duration(seconds.mean)}, median {duration(seconds.median)}"
        yield each + over(seconds)
    tokens = [
        f"{amount.total:,.0f} tokens {way}{over(amount)}"
        for way, amount in (("in", summary.input_tokens), ("out", summary.output_tokens))
        if amount.total is not None
    ]
    if tokens:
        yield ", ".join(tokens)
    if cost.total is not None and cost.mean is not None:
        yield f"{money(cost.total)} in all, {money(cost.mean)} a trial{over(cost)}"
    lacking = {"time": not seconds.count, "tokens": not tokens, "cost": not cost.count}
    if absent := [name for name, lacks in lacking.items() if lacks]:
        yield f"not recorded: {', '.join(absent)}"


def _errors(summary: Summary) -> Iterator[Note]:
    """One line for each reason, less those that the ungraded trials give already."""
    told = {group.example.reason for group in summary.ungraded[:2]}
    checks: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for name, check in summary.checks.items():
        if (first := check.first_error) is not None and first.reason not in told:
            checks[first.case, first.reason].append(name)
    for (case, reason), names in checks.items():
        which = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"
        yield "Errors", f"{which}, first in case {shortened(case, 60)}: {shortened(reason, 160)}"


def _ungraded(summary: Summary) -> Iterator[Note]:
    total = summary.rates["pass_rate"].ungraded
    for group in summary.ungraded[:2]:
        case = f"{'case' if group.trials == 1 else 'first in case'} {group.example.case}"
        reason = shortened(group.example.reason, 200)
        yield "Ungraded", f"{group.trials:,} of {total:,}: {reason} ({shortened(case, 80)})"


def _skipped(summary: Summary) -> Iterator[Note]:
    by_need: defaultdict[str | None, list[str]] = defaultdict(list)
    for name, check in summary.checks.items():
        if check.skipped and not was_measured(check, summary):
            names = by_need[check.needs]
            if (shown := "ranking scores" if is_ranking(name) else name) not in names:
                names.append(shown)
    idle = by_need.pop(None, None)
    for need, names in by_need.items():
        yield "Skipped", f"{', '.join(names)}: turn on with {need}"
    if idle:
        yield "Skipped", f"{', '.join(idle)}: applied to no trial"
