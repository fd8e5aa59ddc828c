"""A comparison's parts as rows, for data frames and notebooks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from whichlayer_evaluators._decisions.comparison.records import (
    CaseChange,
    CausePart,
    MetricChange,
    Pair,
    RateRange,
    Standing,
)
from whichlayer_evaluators._model import InputError, html_table, listed, percentage, shortened

if TYPE_CHECKING:
    import pandas

_MOST_CASES_SHOWN = 10
_FIGURES = ("cases", "base", "new", "change", "low", "high", "p", "verdict")
_ENDS = ("at_least", "at_most")
_RANGES = tuple(f"{side}_{end}" for side in ("base", "new") for end in _ENDS)
_STANDING = ("cases", "mean", "low", "high", "outcome_cost", "trials", "ungraded")
_COLUMNS = {
    "metrics": ("run", "metric", "layer", *_FIGURES, *_RANGES),
    "causes": ("run", *(each.name for each in fields(CausePart))),
    "cases": ("run", "direction", *(each.name for each in fields(CaseChange))),
    "scenarios": ("run", "scenario", "cause", *_FIGURES, *_RANGES),
    "ranking": ("run", *_STANDING, *_ENDS),
}

_Row = Mapping[str, Any]


def data_frame(
    table: str, pairs: Sequence[Pair], ranking: Sequence[Standing]
) -> "pandas.DataFrame":
    import pandas

    if table not in _COLUMNS:
        raise InputError(f"a comparison has no table '{table}'. It has {listed(_COLUMNS)}.")
    if table == "ranking":
        rows = [{"run": each.name, **asdict(each), **_ends("", each.range)} for each in ranking]
    else:
        rows = [{"run": pair.new, **row} for pair in pairs for row in _rows(table, pair)]
    columns = list(_COLUMNS[table])
    return pandas.DataFrame([[_plain(row[c]) for c in columns] for row in rows], columns=columns)


def _rows(table: str, pair: Pair) -> Iterator[_Row]:
    if table == "metrics":
        yield from map(_change_row, pair.metrics.values())
    elif table == "causes":
        yield from map(asdict, pair.causes)
    elif table == "scenarios":
        for each in pair.scenarios:
            yield {"scenario": each.name, "cause": each.cause, **_change_row(each.pass_rate)}
    else:
        for direction, cases in ("regressed", pair.regressed), ("improved", pair.improved):
            yield from ({"direction": direction, **asdict(case)} for case in cases)


def _change_row(change: MetricChange) -> _Row:
    return asdict(change) | _ends("base_", change.base_range) | _ends("new_", change.new_range)


def _ends(prefix: str, found: RateRange | None) -> dict[str, float | None]:
    return {prefix + end: None if found is None else getattr(found, end) for end in _ENDS}


def _plain(value: object) -> object:
    """A layer or a bucket as its text."""
    return str(value) if isinstance(value, str) else value


def pair_html(pair: Pair) -> str:
    """The pass rate and each metric that moved, the change by cause, and the worst cases."""
    metrics = (
        (name, *_levels(each), f"{each.low:+.3f} to {each.high:+.3f}", each.cases, each.verdict)
        for name, each in pair.metrics.items()
        if name == "pass_rate" or each.change or each.is_wide
    )
    causes = (
        (part.cause or "no fault", f"{100 * part.pass_rate:+.1f}", f"{part.outcome_cost:+.2f}")
        for part in pair.causes
    )
    cases = (
        (
            case.case,
            f"{case.base_passed}/{case.base_graded} to {case.new_passed}/{case.new_graded}",
            case.cause,
            shortened(case.reason, 200),
        )
        for case in pair.regressed[:_MOST_CASES_SHOWN]
    )
    figures = "Base", "New", "Change", "95% interval", "Cases", "Verdict"
    return (
        html_table(["Metric", *figures], metrics)
        + html_table(["Cause", "Points of pass rate", "Outcome cost"], causes)
        + html_table([f"Regressed: {len(pair.regressed):,}", "Passed", "Cause", "Why"], cases)
    )


def _levels(change: MetricChange) -> tuple[str, str, str]:
    def level(mean: float, found: RateRange | None) -> str:
        if change.is_wide and found is not None:
            return f"{percentage(found.at_least)} to {percentage(found.at_most)}"
        return f"{mean:.3f}"

    was, now = level(change.base, change.base_range), level(change.new, change.new_range)
    return was, now, f"{change.change:+.3f}"


def ranking_html(metric: str, ranking: Sequence[Standing]) -> str:
    rows = (
        (each.name, f"{each.mean:.3f}", f"{each.low:.3f} to {each.high:.3f}", each.ungraded)
        for each in ranking
        if each.mean is not None
    )
    return html_table(["Run", metric, "95% interval", "Ungraded"], rows)
