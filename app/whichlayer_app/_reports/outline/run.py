"""A run's report: its verdict, its figures, what to fix first, and then the detail."""

from collections.abc import Iterator

from whichlayer_app._reports.outline.blocks import (
    Block,
    ByLength,
    Chart,
    Column,
    Command,
    Facts,
    Figure,
    Figures,
    Folded,
    Line,
    OneTrial,
    Outline,
    Paragraph,
    Phrase,
    Section,
    SideBySide,
    Table,
    Title,
)
from whichlayer_app._reports.outline.causes import cause_blocks
from whichlayer_app._reports.outline.cells import bucket_tone, count, layer_badge, trials
from whichlayer_app._reports.outline.checks import check_blocks
from whichlayer_app._reports.outline.gate import verdict_blocks
from whichlayer_app._reports.wording import run as say
from whichlayer_app._reports.wording.commands import resume_command
from whichlayer_app._reports.wording.meanings import BUCKET_MEANINGS, RATE_MEANINGS
from whichlayer_app._reports.wording.notes import notes
from whichlayer_app._reports.wording.numbers import percent, points, span
from whichlayer_app._reports.wording.reliability import reliability_facts
from whichlayer_evaluators._model import counted, shortened
from whichlayer_evaluators._runs import Run
from whichlayer_evaluators._runs.totals import Rate, Summary, best_first

_MOST_FLAKY = 30


def run_outline(run: Run, *, pending: bool = True, state: bool = True) -> Outline:
    """`pending` and `state` are whether to say that it waits for its gate, or is unfinished."""
    summary = run.summary
    title = Title("Run", run.name, say.origin(run), [*unfinished_blocks(run)] if state else [])
    if not summary.trials:
        return [title, *verdict_blocks(run, pending)]
    return [
        title,
        *verdict_blocks(run, pending),
        _figures(summary),
        ByLength(full=[*_ungraded(summary)]),
        *cause_blocks(run),
        SideBySide([_buckets(summary), *_scenarios(summary)]),
        *check_blocks(summary),
        SideBySide([*_reliability(summary), Section("Notes", [Facts([*notes(run)])])]),
    ]


def unfinished_blocks(run: Run) -> Iterator[Block]:
    if warning := say.unfinished(run):
        remedy = resume_command(run)
        yield Paragraph(f"{warning} To finish it:" if remedy else warning, "warn", "notice")
        if remedy:
            yield Command(remedy)


def _figures(summary: Summary) -> Figures:
    passes, cost = summary.rates["pass_rate"], summary.outcome_cost
    others = [
        _rate(name, rate, say.brief_counts(rate))
        for name, rate in summary.rates.items()
        if name != "pass_rate" and rate.trials and passes.graded
    ]
    if cost.count:
        basis = "graded trials alone" if passes.is_wide else ""
        interval = "" if cost.low is None else span(cost.low, cost.high, points)
        meaning, link = "Harm per trial; 0 is best", trials(outcome="failed")
        others.append(Figure("outcome cost", points(cost.mean), basis, interval, meaning, link))
    main = _rate("pass_rate", passes, say.full_counts(passes))
    return Figures(main, others, say.graded_alone(passes))


def _rate(name: str, rate: Rate, counts: str) -> Figure:
    interval = "" if rate.is_wide or rate.low is None else say.rate_interval(rate)
    label, meaning = name.replace("_", " "), RATE_MEANINGS.get(name, "")
    return Figure(label, say.rate_figure(rate), counts, interval, meaning, trials(rate=name))


def _ungraded(summary: Summary) -> Iterator[Paragraph]:
    if ungraded := summary.rates["pass_rate"].ungraded:
        link = Phrase(counted(ungraded, "trial"), link=trials(outcome="ungraded"))
        said = f" of {summary.trials:,} could not be graded. {say.effect_of_ungraded(summary)}"
        yield Paragraph((link, said), "warn", "notice")


def _buckets(summary: Summary) -> Section:
    rows: list[list[Line | Chart]] = []
    for bucket in best_first(summary):
        total, link = summary.buckets[bucket], trials(bucket=bucket)
        name = Phrase(bucket, bucket_tone(bucket), "badge", link)
        figures = count(total.trials, link), percent(total.share)
        rows.append([name, BUCKET_MEANINGS[bucket], Chart("bar", (total.share,)), *figures])
    columns = [
        *(Column("Bucket", "name"), Column("Meaning", "explanation")),
        *(Column("", "html", minor=True), Column("Trials", "number"), Column("Share", "number")),
    ]
    return Section("How the trials ended", [Table("Buckets", columns, rows)])


def _scenarios(summary: Summary) -> Iterator[Section]:
    some_ungraded = any(scenario.pass_rate.ungraded for scenario in summary.scenarios)
    rows: list[list[Line]] = []
    for scenario in summary.scenarios:
        rate = scenario.pass_rate
        own = {"scenario": scenario.name} if scenario.name else {"lacks": "scenario"}
        passed = Phrase(f"{rate.passed:,}", link=trials(outcome="passed", **own))
        ungraded = count(rate.ungraded, trials(outcome="ungraded", **own), "warn")
        rows.append(
            [
                Phrase(shortened(scenario.name or "(none)", 40), link=trials(**own)),
                (passed, f"/{rate.graded:,}"),
                *([ungraded] if some_ungraded else []),
                say.rate_figure(rate),
                Phrase(say.rate_interval(rate), "muted"),
                points(scenario.outcome_cost),
                layer_badge(scenario.cause, trials(cause=scenario.cause or "", **own)),
            ]
        )
    columns = [
        *(Column("Scenario", "name"), Column("Passed", "number")),
        *([Column("Ungraded", "number", minor=True)] if some_ungraded else []),
        *(Column("Rate", "number"), Column("95% interval", "number", minor=True)),
        *(Column("Cost", "number", minor=True), Column("Cause")),
    ]
    if rows:
        table = Table("Scenarios", columns, rows, may_be_cut=True)
        yield Section("Scenarios", [table], "The costliest first")


def _reliability(summary: Summary) -> Iterator[Section]:
    found = summary.reliability
    if not (facts := [*reliability_facts(summary)]):
        return
    more: list[Block] = []
    if found.repeated_cases:
        titles = "k", "All pass (pass^k)", "Any passes (pass@k)", "Cases"
        by_k = [
            [str(row.k), percent(row.pass_all), percent(row.pass_any), f"{row.cases:,}"]
            for row in found.pass_k
        ]
        table = Table("Repeats", [Column(title, "number") for title in titles], by_k)
        more.append(Folded("pass^k and pass@k for every k", [table]))
    else:
        advice = "No case was graded twice. --trials 4 gives pass^k, the ICC and the flaky cases."
        more.append(Paragraph(advice, "muted"))
    if shown := found.flaky[:_MOST_FLAKY]:
        columns = [
            *(Column("Flaky case", "name"), Column("Passed", "number")),
            Column("Graded", "number"),
        ]
        rows: list[list[Line]] = [
            [Phrase(shortened(f.case), link=OneTrial(f.case)), f"{f.passed:,}", f"{f.graded:,}"]
            for f in shown
        ]
        which = counted(len(found.flaky), "flaky case")
        if found.flaky[_MOST_FLAKY:]:
            which = f"{len(shown)} of {which}. The JSON report lists all"
        more.append(Folded(which, [Table("Flaky cases", columns, rows)]))
    yield Section("Reliability", [Facts(facts), ByLength(full=more)])
