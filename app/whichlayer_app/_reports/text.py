"""The report for a terminal: one screen, with what to fix first at the top."""

from collections import Counter
from collections.abc import Iterator, Mapping

from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from whichlayer_app._reports import sentences as say
from whichlayer_app._reports.notes import notes
from whichlayer_app._reports.number_formats import NONE, percent, points, score, span
from whichlayer_app._reports.proofs import worths
from whichlayer_app._reports.reliability import brief_reliability
from whichlayer_app._reports.terminal import Page, command, labelled, plain, table
from whichlayer_evaluators import Bucket
from whichlayer_evaluators._model import PASSING, counted, shortened
from whichlayer_evaluators._runs import Run
from whichlayer_evaluators._runs.totals import CheckTotal, Summary

_MARGIN = 12
_MOST_SCENARIOS = 9
_MOST_PATTERNS = 2
_CHECK_ROWS = 9


def render_text(run: Run) -> Page:
    summary = run.summary
    if not summary.trials:
        return Page(_heading(run))
    rows, spotless = _rows(summary)
    return Page(
        _heading(run),
        _fix_first(run),
        Columns([_buckets(summary), *_scenarios(summary)], padding=(1, 4)),
        _checks(rows),
        labelled([*_spotless(spotless), *_rankings(summary), *_notes(run)], _MARGIN),
    )


def bucket_style(bucket: Bucket) -> str:
    if bucket in (Bucket.LUCKY, Bucket.UNGRADED):
        return "yellow"
    return "green" if bucket in PASSING else "red"


def warning_if_unfinished(run: Run) -> Iterator[Text]:
    if warning := say.unfinished(run):
        yield plain(warning, "bold yellow")
    if remedy := say.resume_command(run):
        yield command(f"  {remedy}")


def _heading(run: Run) -> RenderableType:
    rate = run.summary.rates["pass_rate"]
    rows = [
        ("Run", Text.assemble(plain(run.name, "bold"), plain(f": {say.origin(run)}"))),
        ("Pass rate", Text.assemble((say.rate_figure(rate), "bold"), say.after_pass_rate(rate))),
    ]
    others = say.other_rates(run.summary), say.graded_alone(run.summary)
    rows += [("Pass rate", plain(line)) for line in others if line]
    rows += [(label, plain(line)) for label, line in brief_reliability(run.summary)]
    return Group(*warning_if_unfinished(run), labelled(rows, _MARGIN))


def _fix_first(run: Run) -> RenderableType:
    if not run.summary.causes:
        return plain(say.no_cause(run.summary), "bold")
    first, *rest = run.summary.causes
    example = first.example
    size = f": {counted(first.trials, 'trial')}"
    if first.share_of_cost is not None:
        size += f", {percent(first.share_of_cost)} of the outcome cost"
    lines = [
        Text.assemble((_layer(first.cause), "bold red"), size),
        *([plain(warning, "yellow")] if (warning := say.few_trials(run.summary)) else []),
        plain(f'"{shortened(example.question, 160)}"', "italic"),
        plain(shortened(example.reason, 260)),
    ]
    parts: list[RenderableType] = [
        labelled([("Fix first", line) for line in lines], _MARGIN),
        command(" " * _MARGIN + say.explain_command(run, example)),
    ]
    if measured := [("Worth", plain(worth)) for worth in worths(run.summary)]:
        parts.append(labelled(measured, _MARGIN))
    if first.trials > 1:
        found = (
            f"{each.trials:,} {each.pattern} (as in {shortened(each.example.case, 24)})"
            for each in first.patterns[:_MOST_PATTERNS]
        )
        parts.append(labelled([("Patterns", plain("; ".join(found)))], _MARGIN))
    if rest:
        others = (
            f"{total.cause} {percent(total.share_of_cost)} ({total.trials:,})" for total in rest
        )
        parts.append(labelled([("Then", plain(", ".join(others)))], _MARGIN))
    return Group(*parts)


def _layer(cause: str) -> str:
    return "layer unknown" if cause == "unknown" else cause


def _buckets(summary: Summary) -> Table:
    made = table("Bucket", ">Trials", ">Share")
    for bucket in say.best_first(summary):
        total = summary.buckets[bucket]
        made.add_row(plain(bucket, bucket_style(bucket)), f"{total.trials:,}", percent(total.share))
    return made


def _scenarios(summary: Summary) -> Iterator[Table]:
    if not summary.scenarios:
        return
    shown = summary.scenarios[:_MOST_SCENARIOS]
    ungraded = [">Ungraded"] if any(scenario.pass_rate.ungraded for scenario in shown) else []
    made = table("Scenario", ">Passed", *ungraded, ">Rate", ">95% interval", ">Cost", "Cause")
    for scenario in shown:
        rate = scenario.pass_rate
        made.add_row(
            plain(shortened(scenario.name or "(none)", 24)),
            f"{rate.passed:,}/{rate.graded:,}",
            *([_count(rate.ungraded, "yellow")] if ungraded else []),
            say.rate_figure(rate),
            say.rate_interval(rate),
            points(scenario.outcome_cost),
            plain(scenario.cause or ""),
        )
    if hidden := summary.scenarios[_MOST_SCENARIOS:]:
        made.caption = f"and {len(hidden):,} more, in --format md"
        made.caption_justify = "left"
    yield made


def _only_ranks(name: str, check: CheckTotal, summary: Summary) -> bool:
    """A measure of the ranking that nothing failed needs no row of counts."""
    sound = check.scored > 0 and not check.failed and check.errors <= summary.missing
    return sound and say.is_ranking(name)


def _rows(summary: Summary) -> tuple[dict[str, CheckTotal], dict[str, CheckTotal]]:
    """The checks that get a row, and those with full marks that a long table has no room for.

    Every layer that was measured keeps a row.
    """
    rows = {
        name: check
        for name, check in summary.checks.items()
        if say.was_measured(check, summary) and not _only_ranks(name, check, summary)
    }
    spotless = {}
    if len(rows) > _CHECK_ROWS:
        left = Counter(check.layer for check in rows.values())
        for name, check in reversed(list(rows.items())):
            if check.mean == 1 and not (check.failed or check.errors) and left[check.layer] > 1:
                left[check.layer] -= 1
                spotless[name] = rows.pop(name)
    return rows, dict(reversed(spotless.items()))


def _spotless(checks: Mapping[str, CheckTotal]) -> Iterator[tuple[str, Text]]:
    if checks:
        counts = (f"{name} {check.passed:,}/{check.scored:,}" for name, check in checks.items())
        yield "All passed", plain(", ".join(counts))


def _checks(rows: Mapping[str, CheckTotal]) -> Table | None:
    made = table(
        "Layer", "Check", ">Mean", ">95% interval", ">Passed", ">Failed", ">Skipped", ">Errors"
    )
    layer = None
    for name, check in rows.items():
        made.add_row(
            plain("" if check.layer is layer else check.layer),
            plain(shortened(name, 30)),
            score(check.mean),
            span(check.low, check.high, score),
            _count(check.passed),
            _count(check.failed, "red"),
            _count(check.skipped),
            _count(check.errors, "yellow"),
        )
        layer = check.layer
    return made if made.row_count else None


def _count(count: int, style: str = "") -> Text:
    return plain(f"{count:,}", style) if count else plain(NONE, "dim")


def _rankings(summary: Summary) -> Iterator[tuple[str, Text]]:
    by_count: dict[int, dict[str, float | None]] = {}
    for name, check in summary.checks.items():
        if _only_ranks(name, check, summary):
            by_count.setdefault(check.scored, {})[name] = check.mean
    for count, means in by_count.items():
        yield "Ranking", plain(f"{say.ranking_scores(means)} ({counted(count, 'trial')})")


def _notes(run: Run) -> Iterator[tuple[str, Text]]:
    return ((label, plain(note)) for label, note in notes(run))
