"""A comparison: what makes the runs unlike, their ranking, and then each against the first."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from whichlayer_app._reports.outline.blocks import (
    Block,
    ByLength,
    Chart,
    Column,
    Command,
    Facts,
    Folded,
    Line,
    Outline,
    Paragraph,
    Phrase,
    Section,
    Table,
    Tone,
    Trials,
)
from whichlayer_app._reports.outline.cells import layer_badge
from whichlayer_app._reports.wording import comparison as say
from whichlayer_app._reports.wording.commands import command_line
from whichlayer_evaluators import Bucket
from whichlayer_evaluators._decisions.comparison import (
    CaseChange,
    Comparison,
    MetricChange,
    Pair,
    leading_metrics,
    moved_scenarios,
)
from whichlayer_evaluators._model import counted, shortened

_TONES: dict[str, Tone] = {"worse": "bad", "better": "good", "cannot tell": "warn"}
_ROWS_ON_A_SCREEN = 4
_CASES_ON_A_SCREEN = 3
_CASES_IN_A_DOCUMENT = 20
_CHANGE_COLUMNS = (
    Column("Base", "number", minor=True),
    Column("New", "number"),
    Column("Change", "number"),
    Column("", "html", minor=True),
    *(Column(title, "number", minor=True) for title in ("95% interval", "Cases", "p")),
    Column("Verdict"),
)


def comparison_outline(comparison: Comparison, *, every_case: bool = False) -> Outline:
    blocks: list[Block | ByLength] = [*difference_blocks(comparison)]
    several = len(comparison.pairs) > 1
    if several:
        blocks.append(_ranking(comparison))
    for pair in comparison.pairs:
        detail = [*figure_blocks(pair), *_moved_cases(pair, every_case)]
        blocks += [change_section(pair), *([ByLength(full=detail)] if several else detail)]
    iccs = [Paragraph(said)] if (said := say.iccs(comparison)) else []
    more = Paragraph("--full shows every metric, scenario and case.", "muted")
    blocks.append(Section("", [ByLength(short=[more] if several else [*iccs, more], full=iccs)]))
    return [*blocks, *_explain_command(comparison)]


def difference_blocks(comparison: Comparison) -> Iterator[Section]:
    blocks: list[Block] = []
    for topic, group in groupby(comparison.differences, lambda each: each.topic):
        alike = list(group)
        blocks.append(Facts([(topic.capitalize(), each.detail) for each in alike]))
        blocks += (Command(line) for each in alike for line in each.commands)
    if blocks:
        yield Section("Not like for like", blocks, tone="warn")


def _ranking(comparison: Comparison) -> Section:
    blocks: list[Block] = [Paragraph(say.ranking_headline(comparison), style="conclusion")]
    if comparison.gaps:
        figures = comparison.ranked_by, "95% interval", "Outcome cost"
        columns = [
            *(Column("Run", "name"), *(Column(title, "number") for title in figures)),
            *(Column("ICC"), Column("Within noise of")),
        ]
        blocks.append(Table("Ranking", columns, say.standings(comparison)))
    return Section("Ranking", [*blocks, Paragraph(say.ranking_basis(comparison), "muted")])


def change_section(pair: Pair) -> Section:
    """The answer: whether the new run is better or worse, and by which layers."""
    blocks: list[Block | ByLength] = [
        Paragraph(say.headline(pair), _TONES.get(pair.verdict, ""), "conclusion"),
        *map(Paragraph, say.details(pair)),
    ]
    if pair.causes:
        blocks.append(ByLength(full=[_by_layer(pair)]))
    return Section(f"{pair.new} against {pair.base}", blocks)


def _by_layer(pair: Pair) -> Table:
    # At least 10 points to the edge, so that a slight change does not fill the chart.
    edge = max(0.1, *(abs(part.pass_rate) for part in pair.causes))
    rows: list[list[Line | Chart]] = []
    for part, passes, cost in zip(pair.causes, *say.parts_by_cause(pair), strict=True):
        gained = part.pass_rate > 0
        filters = {"cause": part.cause} if part.cause else None
        link = Trials(filters, "base" if gained else "new", as_compared=True) if filters else None
        chart = Chart("change", (part.pass_rate, edge, "good" if gained else "bad"))
        name = Phrase(part.cause or "no fault", link=link)
        rows.append([name, chart, Phrase(passes, style="bold"), cost])
    columns = [
        *(Column("Layer at fault", "name"), Column("", "html", minor=True)),
        *(Column("Points of pass rate", "number"), Column("Outcome cost", "number")),
    ]
    return Table("The change by layer", columns, rows)


def figure_blocks(pair: Pair) -> Iterator[Section]:
    """How each metric and each scenario moved."""
    if pair.metrics:
        yield _metrics(pair)
    if pair.scenarios:
        yield _scenarios(pair)


def _metrics(pair: Pair) -> Section:
    shown = leading_metrics(pair, _ROWS_ON_A_SCREEN)
    blocks: list[Block | ByLength] = [metrics_table("Metrics", shown)]
    if others := [change for change in pair.metrics.values() if change not in shown]:
        folded = Folded(counted(len(others), "more metric"), [metrics_table("Others", others)])
        blocks += [Paragraph(say.other_metrics(others), "muted"), ByLength(full=[folded])]
    note = "A verdict allows for the number of metrics, so an interval can miss zero and be noise"
    return Section("Metrics", blocks, note)


def metrics_table(label: str, changes: Sequence[MetricChange]) -> Table:
    rows: list[list[Line | Chart]] = []
    for change in changes:
        filters = {"bucket": change.metric} if change.metric in tuple(Bucket) else {}
        rows.append([change.metric, layer_badge(change.layer), *_change_cells(change, filters)])
    columns = Column("Metric", "name"), Column("Layer", "explanation", minor=True)
    return Table(label, [*columns, *_CHANGE_COLUMNS], rows)


def _scenarios(pair: Pair) -> Section:
    moved = moved_scenarios(pair, _ROWS_ON_A_SCREEN)
    rows: dict[str | None, list[Line | Chart]] = {}
    for each in pair.scenarios:
        own = {"scenario": each.name} if each.name else {"lacks": "scenario"}
        name = shortened(each.name or "(none)", 40)
        rows[each.name] = [name, *_change_cells(each.pass_rate, own), layer_badge(each.cause)]
    columns = Column("Scenario", "name"), *_CHANGE_COLUMNS, Column("Cause", minor=True)
    short: list[Block] = []
    if moved:
        short.append(Table("Scenarios", columns, [rows[each.name] for each in moved]))
    if others := [each.pass_rate for each in pair.scenarios if each not in moved]:
        which = "Other scenarios" if moved else "Scenarios"
        short.append(Paragraph(f"{which}: {say.tally_of_changes(others)}.", "muted"))
    full = [Table("Scenarios", columns, list(rows.values()), may_be_cut=True)]
    blocks = [ByLength(short=short, full=full)]
    return Section("Pass rate by scenario", blocks, "The furthest fallen first")


def _change_cells(change: MetricChange, filters: Mapping[str, str]) -> list[Line | Chart]:
    was, now, moved, interval, cases, p, verdict = say.figures(change)
    tone = _TONES.get(change.verdict, "")
    edge = max(abs(change.low), abs(change.high), 0 if change.metric == "outcome_cost" else 1)
    return [
        Phrase(was, link=Trials(filters, "base", as_compared=True)),
        Phrase(now, link=Trials(filters, "new", as_compared=True)),
        Phrase(moved, tone, "bold"),
        Chart("change", (change.change, edge, tone or "accent", change.low, change.high)),
        *(Phrase(interval, "muted"), cases, p),
        Phrase(verdict, tone, "badge") if verdict else "",
    ]


def _moved_cases(pair: Pair, every_case: bool) -> Iterator[Section]:
    for title, cases in ("Regressed", pair.regressed), ("Improved", pair.improved):
        if cases:
            short = _cases(title, cases, _CASES_ON_A_SCREEN, 60)
            full = _cases(title, cases, None if every_case else _CASES_IN_A_DOCUMENT, 300)
            yield Section(f"{title} cases", [ByLength(short=[*short], full=[*full])])


def _cases(
    title: str, cases: Sequence[CaseChange], most: int | None, longest_reason: int
) -> Iterator[Block]:
    """The cause and reason are those of the run that did worse."""
    rows: list[list[Line]] = [
        [
            shortened(case.case, 40),
            f"{case.base_passed}/{case.base_graded} to {case.new_passed}/{case.new_graded}",
            layer_badge(case.cause),
            shortened(case.reason, longest_reason),
        ]
        for case in cases[:most]
    ]
    columns = [
        *(Column(f"{title}: {len(cases):,}", "name"), Column("Passed", "number")),
        *(Column("Cause"), Column("Why" if title == "Regressed" else "Why it failed before")),
    ]
    yield Table(title, columns, rows)
    if left := [shortened(case.case, 20) for case in cases[len(rows) :]]:
        more = f", {len(left) - 12:,} more" if left[12:] else ""
        yield Paragraph(f"And {', '.join(left[:12])}{more}.", "muted")


def _explain_command(comparison: Comparison) -> Iterator[Command]:
    pair = comparison.pairs[0]
    reference = next(run.reference for run in comparison.ranking if run.name == pair.new)
    if reference is not None and pair.regressed and len(comparison.pairs) == 1:
        worst = pair.regressed[0]
        verb = f"explain --trial {worst.trial}" if worst.new_graded > 1 else "explain"
        yield Command(command_line(verb, reference, worst.case))
