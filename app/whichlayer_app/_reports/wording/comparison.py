"""A comparison, in words."""

import math
from collections.abc import Callable, Iterator, Sequence

from whichlayer_app._reports.wording.numbers import NONE, percent, points, score, span
from whichlayer_evaluators._decisions.comparison import (
    Comparison,
    MetricChange,
    Pair,
    RateRange,
    Standing,
    has_wide_range,
    hidden_losses,
    is_ranking_unsure,
    within_noise_of,
)
from whichlayer_evaluators._model import counted


def headline(pair: Pair) -> str:
    if (rate := pair.metrics.get("pass_rate")) is None:
        return f"No case was graded in both {pair.base} and {pair.new}, so no pass rate compares."
    lead = {
        "better": f"{pair.new} is better than {pair.base}.",
        "worse": f"{pair.new} is worse than {pair.base}.",
        "noise": f"The pass rates of {pair.new} and {pair.base} are within noise.",
        "cannot tell": f"Cannot tell whether {pair.new} is better than {pair.base}.",
    }[pair.verdict]
    if rate.is_wide:
        was, now = _levels(rate, percent)
        return (
            f"{lead} The pass rate is {was} in {pair.base}, and {now} in {pair.new},"
            " as ungraded trials could go either way."
        )
    return f"{lead} {_split(pair, rate.change, 'pass_rate')}"


def details(pair: Pair) -> Iterator[str]:
    """The cost, any loss that the pass rate hides, and the break-even."""
    if (rate := pair.metrics.get("pass_rate")) and rate.is_wide:
        cases, split = counted(rate.cases, "case"), _split(pair, rate.change, "pass_rate")
        yield f"Changes and their intervals cover only the {cases} that both graded. {split}"
    if (cost := pair.metrics.get("outcome_cost")) and any(p.outcome_cost for p in pair.causes):
        yield f"Outcome cost {_split(pair, cost.change, 'outcome_cost')}"
    metrics, scenarios = hidden_losses(pair)
    worse = [change.metric for change in metrics]
    if worse := worse + [f"scenario {each.name or '(none)'}" for each in scenarios]:
        yield f"Worse beyond noise: {', '.join(worse)}."
    yield from _break_even(pair)


def _split(pair: Pair, whole: float, metric: str) -> str:
    """As in "8 points down: 6 from rewrite, 2 from retrieval"."""
    scale, places = (100, 1) if metric == "pass_rate" else (1, 2)
    sign = -1 if whole < 0 else 1
    parts = [part for part in pair.causes if getattr(part, metric)]
    steps = _rounded_to_sum([sign * getattr(part, metric) * scale * 10**places for part in parts])

    def figure(count: int) -> str:
        return f"{abs(count) / 10**places:,.{places}f}".removesuffix(".0")

    named = sorted(zip(steps, parts, strict=True), key=lambda each: -abs(each[0]))
    along, against = (
        ", ".join(f"{figure(n)} from {p.cause or 'no fault'}" for n, p in named if n * way > 0)
        for way in (1, -1)
    )
    total = figure(sum(steps))
    way, back = ("down", "up") if whole < 0 else ("up", "down")
    unit = (" point" if total == "1" else " points") if metric == "pass_rate" else " a trial"
    if not sum(steps):
        still = "Level overall" if metric == "pass_rate" else "level overall"
        return f"{still}: {way} {along}; {back} {against}." if along else f"{still}."
    return f"{total}{unit} {way}: {along}{f'; offset by {against}' if against else ''}."


def parts_by_cause(pair: Pair) -> tuple[list[str], list[str]]:
    """Each cause's change in points of pass rate, and in outcome cost, as the headline has them."""

    def parts(metric: str, scale: int, places: int) -> list[str]:
        sign = -1 if metric in pair.metrics and pair.metrics[metric].change < 0 else 1
        exact = [sign * getattr(part, metric) * scale * 10**places for part in pair.causes]
        return [f"{sign * step / 10**places:+z,.{places}f}" for step in _rounded_to_sum(exact)]

    return parts("pass_rate", 100, 1), parts("outcome_cost", 1, 2)


def _rounded_to_sum(exact: Sequence[float]) -> list[int]:
    """Rounded by largest remainder, so that the printed parts sum to the printed whole."""
    whole = [math.floor(value) for value in exact]
    by_remainder = sorted(range(len(exact)), key=lambda index: whole[index] - exact[index])
    for index in by_remainder[: round(math.fsum(exact)) - sum(whole)]:
        whole[index] += 1
    return whole


def _break_even(pair: Pair) -> Iterator[str]:
    if (found := pair.break_even) is None:
        return
    if found.periods is None:
        repaid = "At this pass rate the switch is never repaid."
    else:
        latest = "never" if found.periods_latest is None else f"{found.periods_latest:,.1f}"
        spread = f"{found.periods_soonest:,.1f} to {latest}"
        repaid = f"The switch is repaid after {found.periods:,.1f} periods ({spread})."
    worth, low, high = (
        f"{value:+,.{0 if found.point_worth >= 100 else 2}f}"
        for value in (found.worth, found.worth_low, found.worth_high)
    )
    yield (
        f"Break-even in one period takes {found.points_needed:,.1f} points. The change is worth"
        f" {worth} a period ({low} to {high}). {repaid}"
    )


def ranking_headline(comparison: Comparison) -> str:
    if not comparison.gaps:
        return "No case was graded in every run, so the runs cannot be ranked."
    first, metric = comparison.ranking[0].name, comparison.ranked_by
    if is_ranking_unsure(comparison):
        return f"Cannot tell which run is best. On what was graded, {first} ranks first."
    level = within_noise_of(comparison, first)
    doubt = f"but within noise of {', '.join(level)}" if level else "ahead of all beyond noise"
    return f"{first} ranks first by {metric}, {doubt}."


def standings(comparison: Comparison) -> list[list[str]]:
    """For each run: its place, figure, interval, outcome cost, ICC and equals."""
    metric = comparison.ranked_by
    share = all(m.layer is None for p in comparison.pairs if (m := p.metrics.get(metric)))
    written = points if metric == "outcome_cost" else percent if share else score
    ranged = has_wide_range(comparison)
    return [
        [
            f"{place}. {run.name}",
            _range(run.range) if ranged else written(run.mean),
            NONE if ranged else f"{written(run.low)} to {written(run.high)}",
            points(run.outcome_cost),
            _icc(run),
            ", ".join(within_noise_of(comparison, run.name)) or "none",
        ]
        for place, run in enumerate(comparison.ranking, 1)
    ]


def ranking_basis(comparison: Comparison) -> str:
    cases = counted(comparison.ranking[0].cases, "case")
    if has_wide_range(comparison):
        return f"Ranked on {cases} that every run scored. A range allows for ungraded trials."
    return f"On {cases} that every run scored."


def iccs(comparison: Comparison) -> str | None:
    by_name = {run.name: run for run in comparison.ranking}
    runs = [by_name[comparison.pairs[0].base], *(by_name[pair.new] for pair in comparison.pairs)]
    if not any(run.icc for run in runs):
        return None
    return f"ICC: {'; '.join(f'{run.name} {_icc(run, spread=True)}' for run in runs)}."


def _icc(run: Standing, *, spread: bool = False) -> str:
    if run.icc is None:
        return "not measured" if spread else NONE
    limits = f" ({run.icc.low:.2f} to {run.icc.high:.2f})" if spread else ""
    return f"{run.icc.value:.2f}{limits}, {run.icc.rating}"


def other_metrics(changes: Sequence[MetricChange]) -> str:
    leads = {
        "worse": "Worse in other metrics",
        "better": "Better in other metrics",
        "cannot tell": "Too many ungraded to tell",
    }
    said = [
        f"{lead}: {', '.join(names)}."
        for verdict, lead in leads.items()
        if (names := [change.metric for change in changes if change.verdict == verdict])
    ]
    if noise := sum(change.verdict == "noise" for change in changes):
        said.append(f"Within noise: {counted(noise, 'more metric')}.")
    return " ".join(said)


def tally_of_changes(rates: Sequence[MetricChange]) -> str:
    """Of rates that did not move beyond noise."""
    known = [rate.change for rate in rates if not rate.is_wide]
    counts = {
        "down within noise": sum(change < 0 for change in known),
        "up within noise": sum(change > 0 for change in known),
        "unchanged": known.count(0),
        "with too many ungraded to tell": len(rates) - len(known),
    }
    return ", ".join(f"{count} {what}" for what, count in counts.items() if count)


def figures(change: MetricChange) -> list[str]:
    """The base, the new figure, the change, its interval, the cases, p and the verdict."""
    is_cost = change.metric == "outcome_cost"
    written = points if is_cost else score if change.layer else percent
    scale, places = (1, 2) if is_cost or change.layer else (100, 1)
    moved, low, high = (
        f"{value * scale:+,.{places}f}" if value else "0"
        for value in (change.change, change.low, change.high)
    )
    p = "<0.001" if change.p < 0.001 else f"{change.p:.3f}"
    levels = _levels(change, written)
    verdict = (
        change.verdict if change.verdict != "noise" else "may be noise" if change.change else ""
    )
    return [*levels, moved, f"{low} to {high}", f"{change.cases:,}", p, verdict]


def _levels(change: MetricChange, written: Callable[[float], str]) -> tuple[str, str]:
    """If one side is a range then both are, so that the two cover the same cases."""
    if change.is_wide:
        return _range(change.base_range), _range(change.new_range)
    return written(change.base), written(change.new)


def _range(found: RateRange | None) -> str:
    if found is None:
        return NONE
    if not found.ungraded:
        return percent(found.at_least)
    return span(found.at_least, found.at_most, percent)
