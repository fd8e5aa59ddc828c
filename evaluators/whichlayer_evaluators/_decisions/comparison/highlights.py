"""What stands out in a comparison: the metrics and scenarios that moved, and the best run."""

from whichlayer_evaluators._decisions.comparison.records import MetricChange, Pair, ScenarioChange
from whichlayer_evaluators._decisions.comparison.result import Comparison

_OUTCOMES = ("pass_rate", "outcome_cost")


def leading_metrics(pair: Pair, most: int) -> list[MetricChange]:
    """The outcomes, and up to `most` checks that moved beyond noise."""
    changes = list(pair.metrics.values())
    outcomes = [change for change in changes if change.metric in _OUTCOMES]
    if not outcomes:
        return changes[:most]
    moved = [change for change in changes if change.layer and change.verdict != "noise"]
    # One check for each layer, since a layer's others mostly say the same.
    firsts = {change.layer: change for change in reversed(moved)}
    checks = [change for change in moved if change in firsts.values()][:most]
    return [change for change in changes if change in outcomes or change in checks]


def moved_scenarios(pair: Pair, most: int) -> list[ScenarioChange]:
    """The first `most` that moved or may have, and every one that moved beyond noise."""
    moved = [each for each in pair.scenarios if each.pass_rate.change or each.pass_rate.is_wide]
    certain = ("worse", "better")
    return [s for n, s in enumerate(moved) if n < most or s.pass_rate.verdict in certain]


def hidden_losses(pair: Pair) -> tuple[list[MetricChange], list[ScenarioChange]]:
    """The metrics and scenarios that are worse beyond noise, where the pass rate is not."""
    if pair.verdict == "worse":
        return [], []
    metrics = [change for change in pair.metrics.values() if change.verdict == "worse"]
    return metrics, [each for each in pair.scenarios if each.pass_rate.verdict == "worse"]


def has_wide_range(comparison: Comparison) -> bool:
    return any(run.range and run.range.is_wide for run in comparison.ranking)


def is_ranking_unsure(comparison: Comparison) -> bool:
    """Whether ungraded or missing trials could put another run first."""
    undecided = any(pair.verdict == "cannot tell" for pair in comparison.pairs)
    return (comparison.ranked_by == "pass_rate" and undecided) or has_wide_range(comparison)


def within_noise_of(comparison: Comparison, name: str) -> list[str]:
    """The runs that cannot be told apart from this one."""
    noise = (gap for gap in comparison.gaps if gap.lead.verdict == "noise")
    return [g.behind if g.ahead == name else g.ahead for g in noise if name in (g.ahead, g.behind)]
