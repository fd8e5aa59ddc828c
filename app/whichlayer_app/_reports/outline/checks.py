"""The part of a run's report that gives each check's score."""

from collections import Counter
from collections.abc import Iterator, Mapping

from whichlayer_app._reports.outline.blocks import (
    Block,
    ByLength,
    Chart,
    Column,
    Fact,
    Facts,
    Folded,
    Line,
    Phrase,
    Section,
    Table,
)
from whichlayer_app._reports.outline.cells import count, layer_badge, trials
from whichlayer_app._reports.wording.numbers import score, span
from whichlayer_app._reports.wording.run import ranking_scores
from whichlayer_evaluators._model import counted, shortened
from whichlayer_evaluators._runs.totals import CheckTotal, Summary, is_ranking, was_measured

Checks = Mapping[str, CheckTotal]

_ROWS_ON_A_SCREEN = 9
_COLUMNS = (
    Column("Layer", minor=True),
    Column("Check", "name"),
    Column("Mean", "number"),
    Column("From 0 to 1", "html", minor=True),
    Column("95% interval", "number", minor=True),
    Column("Passed", "number", minor=True),
    Column("Failed", "number"),
    Column("Skipped", "number", minor=True),
    Column("Errors", "number"),
)


def check_blocks(summary: Summary) -> Iterator[Section]:
    measured = {name: c for name, c in summary.checks.items() if was_measured(c, summary)}
    # A measure of the ranking that nothing failed needs no row of counts.
    rankings = {
        name: check
        for name, check in measured.items()
        if is_ranking(name) and check.scored and not check.failed
        if check.errors <= summary.missing
    }
    checks = {name: check for name, check in measured.items() if name not in rankings}
    perfect = _without_a_row(checks)
    on_screen = {name: check for name, check in checks.items() if name not in perfect}
    short: list[Block] = [*_table("Checks", on_screen)]
    short.append(Facts([*_summaries(perfect, rankings)]))
    full: list[Block] = [*_table("Checks", checks)]
    if rankings:
        tables = [*_table("Ranking scores", rankings)]
        full.append(Folded(counted(len(rankings), "ranking score"), tables))
    if measured:
        note = "A mean is over the trials that the check passed or failed"
        yield Section("Checks", [ByLength(short=short, full=full)], note)


def _without_a_row(checks: Checks) -> Checks:
    """Those with full marks that a screen has no room for. Every layer keeps a row."""
    if len(checks) <= _ROWS_ON_A_SCREEN:
        return {}
    found, rows = {}, Counter(check.layer for check in checks.values())
    for name, check in reversed(list(checks.items())):
        if check.mean == 1 and not (check.failed or check.errors) and rows[check.layer] > 1:
            rows[check.layer] -= 1
            found[name] = check
    return dict(reversed(found.items()))


def _summaries(perfect: Checks, rankings: Checks) -> Iterator[Fact]:
    if perfect:
        counts = (f"{name} {check.passed:,}/{check.scored:,}" for name, check in perfect.items())
        yield "All passed", ", ".join(counts)
    by_count: dict[int, dict[str, float | None]] = {}
    for name, check in rankings.items():
        by_count.setdefault(check.scored, {})[name] = check.mean
    for scored, means in by_count.items():
        yield "Ranking", f"{ranking_scores(means)} ({counted(scored, 'trial')})"


def _table(label: str, checks: Checks) -> Iterator[Table]:
    rows: list[list[Line | Chart]] = []
    layer = None
    for name, check in checks.items():
        rows.append(
            [
                layer_badge(None if check.layer is layer else check.layer),
                shortened(name, 60),
                Phrase(score(check.mean), style="bold"),
                Chart("interval", (check.mean, check.low, check.high)),
                Phrase(span(check.low, check.high, score), "muted"),
                count(check.passed, trials(check=f"{name}:pass")),
                count(check.failed, trials(check=f"{name}:fail"), "bad"),
                count(check.skipped, trials(check=f"{name}:skip"), "muted"),
                count(check.errors, trials(check=f"{name}:error"), "warn"),
            ]
        )
        layer = check.layer
    if rows:
        yield Table(label, _COLUMNS, rows)
