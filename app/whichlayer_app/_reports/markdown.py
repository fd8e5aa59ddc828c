"""The report for a pull request or a wiki."""

from collections.abc import Iterator

from whichlayer_app._reports import reliability as repeats
from whichlayer_app._reports import sentences as say
from whichlayer_app._reports.markup import markdown_table, markdown_text
from whichlayer_app._reports.notes import notes
from whichlayer_app._reports.number_formats import percent, points, score, span
from whichlayer_app._reports.proofs import worths
from whichlayer_app._reports.terminal import harmless
from whichlayer_evaluators._model import shortened
from whichlayer_evaluators._runs import Run, verdict_of
from whichlayer_evaluators._runs.totals import Summary

_MOST_FLAKY = 30


def markdown_report(run: Run) -> Iterator[str]:
    yield "\n\n".join(_blocks(run)) + "\n"


def _blocks(run: Run) -> Iterator[str]:
    summary = run.summary
    rate = summary.rates["pass_rate"]
    yield f"# Run {markdown_text(run.name)}"
    if warning := say.unfinished(run):
        yield f"> **{warning}**"
    if (verdict := verdict_of(run)) and verdict.state in ("failed", "cannot tell"):
        yield f"> **{markdown_text(verdict.why)}**"
    yield f"**Target:** {markdown_text(say.origin(run))}"
    yield f"**Pass rate {say.rate_figure(rate)}**{say.after_pass_rate(rate)}"
    for others in filter(None, (say.other_rates(summary), say.graded_alone(summary))):
        yield f"{markdown_text(others.capitalize())}."
    yield "## Fix first"
    yield from _fix_first(run)
    if not summary.trials:
        return
    yield "## Buckets"
    yield markdown_table(
        ["Bucket", ">Trials", ">Share"],
        (
            [name, summary.buckets[name].trials, percent(summary.buckets[name].share)]
            for name in say.best_first(summary)
        ),
    )
    yield from _layers(summary)
    yield from _scenarios(summary)
    yield from _reliability(summary)
    yield "## Notes"
    yield "\n".join(f"- **{label}:** {markdown_text(note)}" for label, note in notes(run))


def _fix_first(run: Run) -> Iterator[str]:
    causes = run.summary.causes
    if not causes:
        yield say.no_cause(run.summary)
        return
    if warning := say.few_trials(run.summary):
        yield f"> {warning}"
    yield markdown_table(
        ["Cause", ">Trials", ">Share of cost", "Example", "Why"],
        (
            [
                total.cause,
                total.trials,
                percent(total.share_of_cost),
                f"{total.example.case}: {shortened(total.example.question, 160)}",
                shortened(total.example.reason, 300),
            ]
            for total in causes
        ),
    )
    if measured := [f"- {worth.capitalize()}." for worth in worths(run.summary)]:
        yield "\n".join(measured)
        yield "To see the first example:"
    lines = harmless(say.explain_command(run, causes[0].example)).splitlines()
    yield "\n".join(f"    {line}" for line in lines)
    yield markdown_table(
        ["Cause", "Pattern", ">Trials", "Example"],
        (
            [total.cause, each.pattern, each.trials, shortened(each.example.case, 60)]
            for total in causes
            for each in total.patterns
        ),
    )


def _layers(summary: Summary) -> Iterator[str]:
    rows = [
        [
            check.layer,
            name,
            score(check.mean),
            span(check.low, check.high, score),
            check.passed,
            check.failed,
            check.skipped,
            check.errors,
        ]
        for name, check in summary.checks.items()
        if say.was_measured(check, summary)
    ]
    if rows:
        yield "## Layers"
        counts = [">Passed", ">Failed", ">Skipped", ">Errors"]
        yield markdown_table(["Layer", "Check", ">Mean", ">95% interval", *counts], rows)


def _scenarios(summary: Summary) -> Iterator[str]:
    rows = [
        [
            scenario.name or "(none)",
            say.rate_figure(scenario.pass_rate),
            say.rate_interval(scenario.pass_rate),
            scenario.pass_rate.graded,
            scenario.pass_rate.ungraded,
            points(scenario.outcome_cost),
            span(scenario.outcome_cost_low, scenario.outcome_cost_high, points),
            scenario.cause or "",
        ]
        for scenario in summary.scenarios
    ]
    if rows:
        yield "## Scenarios"
        passes = [">Pass rate", ">95% interval", ">Graded", ">Ungraded"]
        yield markdown_table(["Scenario", *passes, ">Outcome cost", ">95% interval", "Cause"], rows)


def _reliability(summary: Summary) -> Iterator[str]:
    found = summary.reliability
    if found.detectable is None:
        return
    yield "## Reliability"
    if summary.rates["pass_rate"].is_wide:
        yield "These figures cover the graded trials alone."
    yield f"This golden set detects {repeats.what_it_detects(found.detectable)}."
    if not found.repeated_cases:
        yield "No case was graded twice. `--trials 4` gives pass^k, the ICC and the flaky cases."
        return
    yield f"ICC(1,1): {repeats.consistency(found)}."
    if rates := repeats.over_trials(found):
        yield f"{markdown_text(rates.capitalize())}."
    yield markdown_table(
        [">k", ">All pass (pass^k)", ">Any passes (pass@k)", ">Cases"],
        ([row.k, percent(row.pass_all), percent(row.pass_any), row.cases] for row in found.pass_k),
    )
    yield f"Flaky: {repeats.flaky_count(found)}."
    if shown := found.flaky[:_MOST_FLAKY]:
        rows = ([shortened(each.case), each.passed, each.graded] for each in shown)
        yield markdown_table(["Flaky case", ">Passed", ">Graded"], rows)
    if hidden := found.flaky[_MOST_FLAKY:]:
        yield f"The JSON report lists the other {len(hidden):,}."
