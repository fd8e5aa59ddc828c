"""The part of a run's report that says which layers to fix."""

from collections.abc import Iterator, Sequence

from whichlayer_app._reports.outline.blocks import (
    Block,
    ByLength,
    Callout,
    Chart,
    Column,
    Example,
    Facts,
    Folded,
    Line,
    OneTrial,
    Paragraph,
    Phrase,
    Section,
    SideBySide,
    Table,
    Tags,
)
from whichlayer_app._reports.outline.cells import count, layer_badge, trials
from whichlayer_app._reports.wording import run as say
from whichlayer_app._reports.wording.commands import explain_command
from whichlayer_app._reports.wording.meanings import CAUSE_MEANINGS
from whichlayer_app._reports.wording.numbers import percent
from whichlayer_evaluators._model import counted, shortened
from whichlayer_evaluators._runs import Run
from whichlayer_evaluators._runs.totals import CauseTotal, Summary, stages_of

_PATTERNS_ON_A_SCREEN = 2
_PATTERN_COLUMNS = Column("Pattern", "name"), Column("Trials", "number"), Column("Example")


def cause_blocks(run: Run) -> Iterator[Block | ByLength]:
    yield SideBySide([_fix_first(run), ByLength(full=[_funnel(run.summary)])])
    if others := run.summary.causes[1:]:
        yield ByLength(full=[_other_causes(others)])


def _fix_first(run: Run) -> Block:
    summary = run.summary
    if not summary.causes:
        return Section("Fix first", [Paragraph(say.no_cause(summary), style="conclusion")])
    first = summary.causes[0]
    name = "layer unknown" if first.cause == "unknown" else first.cause
    size = counted(first.trials, "trial")
    if first.share_of_cost is not None:
        size += f", {percent(first.share_of_cost)} of the outcome cost"
    answer = Phrase(name, "bad", link=trials(cause=first.cause))
    return Callout("Fix first", answer, size, [*_about_first(run, first)])


def _about_first(run: Run, first: CauseTotal) -> Iterator[Block | ByLength]:
    yield ByLength(full=[Paragraph(CAUSE_MEANINGS[first.cause], "muted")])
    if warning := say.few_trials(run.summary):
        yield Paragraph(warning, "warn", "notice")
    example = first.example
    yield Example(
        shortened(example.question, 160),
        shortened(example.reason, 260),
        _link(f"See what happened in {shortened(example.case, 40)}", example.case, example.trial),
        explain_command(run, example.case, example.trial),
    )
    if worths := [*say.worth_of_fixes(run.summary)]:
        yield Facts([("Worth", Phrase(worth, style="bold")) for worth in worths])
    if first.patterns:
        commonest = "; ".join(
            f"{each.trials:,} {each.pattern} (as in {shortened(each.example.case, 24)})"
            for each in first.patterns[:_PATTERNS_ON_A_SCREEN]
        )
        yield ByLength(
            short=[Facts([("Patterns", commonest)])] if first.trials > 1 else [],
            full=[Table("Patterns", _PATTERN_COLUMNS, [*_patterns(first)])],
        )
    tags = [
        Phrase(
            f"{total.cause} {percent(total.share_of_cost)} ({total.trials:,})",
            "layer",
            "badge",
            trials(cause=total.cause),
            "Its share of the outcome cost, and its trials",
        )
        for total in run.summary.causes[1:]
    ]
    if tags:
        yield Tags("Then", tags)


def _link(text: str, case: str, trial: int) -> Phrase:
    return Phrase(text, link=OneTrial(case, trial))


def _patterns(total: CauseTotal) -> Iterator[list[Line]]:
    for each in total.patterns:
        number = count(each.trials, trials(cause=total.cause, pattern=each.pattern))
        case, trial = each.example.case, each.example.trial
        yield [each.pattern, number, _link(shortened(case, 24), case, trial)]


def _other_causes(causes: Sequence[CauseTotal]) -> Folded:
    columns = [
        *(Column("Cause", "name"), Column("Trials", "number")),
        *(Column("Share of cost", "number", minor=True), Column("Example"), Column("Why")),
    ]
    rows: list[list[Line]] = []
    for total in causes:
        case, trial = total.example.case, total.example.trial
        asked = f"{shortened(case, 40)}: {shortened(total.example.question, 160)}"
        size = count(total.trials, trials(cause=total.cause)), percent(total.share_of_cost)
        why = shortened(total.example.reason, 260)
        rows.append([layer_badge(total.cause), *size, _link(asked, case, trial), why])
    tables = [Table("Other causes", columns, rows)]
    if patterns := [[layer_badge(t.cause), *row] for t in causes for row in _patterns(t)]:
        tables.append(Table("Their patterns", [Column("Cause"), *_PATTERN_COLUMNS], patterns))
    return Folded(f"{counted(len(causes), 'other cause')}, with examples and patterns", tables)


def _funnel(summary: Summary) -> Section:
    stages = stages_of(summary)
    rows: list[list[Line | Chart]] = []
    for stage in stages:
        meaning, link = CAUSE_MEANINGS[stage.cause], trials(cause=stage.cause)
        name = Phrase(stage.cause, "muted", hint=meaning)
        blamed = Phrase("0" if stage.measured else "not measured", "muted")
        if stage.blamed:
            name = Phrase(stage.cause, "", "bold", link, meaning)
            blamed = Phrase(f"\N{MINUS SIGN}{stage.blamed:,}", "bad", "bold", link)
        chart = Chart("funnel", (stage.left, stage.blamed, summary.trials, stage.measured))
        blameless = trials(lacks="cause") if stage is stages[-1] else None
        rows.append([name, chart, blamed, Phrase(f"{stage.left:,}", link=blameless)])
    columns = [
        *(Column("Layer", "name"), Column(f"Of {counted(summary.trials, 'trial')}", "html")),
        *(Column("Blamed", "number"), Column("Left", "number")),
    ]
    blocks: list[Block] = [Table("Trials by the layer that is blamed", columns, rows)]
    if "lucky" in summary.buckets:
        blocks.append(Paragraph("A lucky trial passes, yet a layer may be blamed for it.", "muted"))
    if summary.rates["pass_rate"].ungraded:
        said = "An ungraded trial with no cause is among those left, and has not passed."
        blocks.append(Paragraph(said, "muted"))
    note = "Each is blamed on the first layer that failed it"
    return Section("Where trials fall out", blocks, note)
