"""The remarks under a run's report."""

from collections import defaultdict
from collections.abc import Iterator

from whichlayer_app._reports.wording.commands import command_line
from whichlayer_app._reports.wording.judges import judge_usage, who_decided
from whichlayer_app._reports.wording.numbers import duration, money
from whichlayer_evaluators._model import counted, listed, shortened
from whichlayer_evaluators._runs import Run, reference_of
from whichlayer_evaluators._runs.totals import (
    Amount,
    Example,
    Summary,
    is_ranking,
    people_could_grade,
    was_measured,
)

Note = tuple[str, str]


def notes(run: Run) -> Iterator[Note]:
    """Labelled remarks: what the run spent, and all that limits what its figures mean."""
    summary = run.summary
    yield "Usage", ("agent: " if summary.judges else "") + "; ".join(_usage(summary))
    yield from (("Judge", judge_usage(usage)) for usage in summary.judges)
    yield from who_decided(run)
    yield from _confirmation(summary)
    if unreviewed := run._details.unreviewed_cases:
        of_all = f"{unreviewed:,} of {counted(run._details.cases, 'case')}"
        yield "Cases", f"{of_all} unreviewed: these figures rest on labels that nobody has checked."
    yield from _ungraded(summary)
    if run.finished and people_could_grade(summary):
        yield "Ungraded", f"People can settle them: {command_line('grade', reference_of(run))}"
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
    for name, near in summary.misspelt_names.items():
        yield "Names", f"No tool or source is called {listed([name])}. Is it {listed([near])}?"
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
            " Wrap work that goes to a thread pool in wl.bind(fn). For work in another process,"
            " decorate the function that waits for it instead. A tool that writes must be called"
            " before the agent replies.",
        )
    if summary.undeclared_tools and run._details.kind != "traces" and not run._details.replay_of:
        yield (
            "Tools",
            f"{listed(summary.undeclared_tools, most=10)} ran undeclared. List each as read_only"
            " or writes under [traces] in the settings.",
        )
    yield from _advice(run)


def _advice(run: Run) -> Iterator[Note]:
    summary = run.summary
    untraced = summary.trials > summary.missing and not summary.lookups
    endpoint = run._details.settings.endpoint(run._details.target)
    if endpoint and endpoint.answer is None and run._details.settings.synthesis is None:
        yield (
            "Advice",
            "This target only searches, so its trials are ungraded: read its retrieval checks."
            " For a pass rate, name a model under [synthesis] to answer from its results.",
        )
    elif endpoint and untraced:
        yield (
            "Advice",
            "Only the answers were judged. To learn which layer fails, give the target a documents"
            " path, or have its agent send spans to this store and set wait_for_spans.",
        )
    elif untraced and run._details.kind != "answers":
        yield (
            "Advice",
            "No search or tool call was recorded, so only the answers were judged. To learn which"
            " layer fails, put @wl.agent on the agent, @wl.retriever on each search function and"
            " @wl.tool on each tool (import whichlayer as wl).",
        )


def _usage(summary: Summary) -> Iterator[str]:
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


def _confirmation(summary: Summary) -> Iterator[Note]:
    if (total := summary.confirmation) is None:
        return
    parts = [f"{counted(total.confirmed, 'cause')} confirmed"]
    if total.replaced:
        parts.append(f"{total.replaced:,} replaced")
    if total.uncured:
        parts.append(f"{total.uncured:,} not cured by their own correction")
    spent = f", {money(total.cost)}" if total.cost else ""
    yield "Confirmed", f"{', '.join(parts)} ({counted(total.replays, 'replay')}{spent}, not scored)"
    for group in total.untested:
        why = _reason_and_case(group.example, group.trials)
        yield "Unconfirmed", f"{group.trials:,}: {why}"


def _reason_and_case(example: Example, trials: int) -> str:
    case = f"{'case' if trials == 1 else 'first in case'} {example.case}"
    return f"{shortened(example.reason, 200)} ({shortened(case, 80)})"


def _errors(summary: Summary) -> Iterator[Note]:
    """One line for each reason, less those that the ungraded trials give already."""
    reported = {group.example.reason for group in summary.ungraded[:2]}
    checks: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for name, check in summary.checks.items():
        if (first := check.first_error) is not None and first.reason not in reported:
            checks[first.case, first.reason].append(name)
    for (case, reason), names in checks.items():
        which = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"
        yield "Errors", f"{which}, first in case {shortened(case, 60)}: {shortened(reason, 160)}"


def _ungraded(summary: Summary) -> Iterator[Note]:
    total = summary.rates["pass_rate"].ungraded
    for group in summary.ungraded[:2]:
        why = _reason_and_case(group.example, group.trials)
        yield "Ungraded", f"{group.trials:,} of {total:,}: {why}"


def _skipped(summary: Summary) -> Iterator[Note]:
    by_need: defaultdict[str | None, list[str]] = defaultdict(list)
    for name, check in summary.checks.items():
        if check.skipped and not was_measured(check, summary):
            names = by_need[check.needs]
            if (shown := "ranking scores" if is_ranking(name) else name) not in names:
                names.append(shown)
    unused = by_need.pop(None, None)
    for need, names in by_need.items():
        yield "Skipped", f"{', '.join(names)}: turn on with {need}"
    if unused:
        yield "Skipped", f"{', '.join(unused)}: applied to no trial"
