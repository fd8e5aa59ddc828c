"""Runs set side by side, case by case. Pure functions of their scores."""

from whichlayer_evaluators._decisions.comparison.break_even import SwitchCosts
from whichlayer_evaluators._decisions.comparison.comparing import compare
from whichlayer_evaluators._decisions.comparison.highlights import (
    has_wide_range,
    hidden_losses,
    is_ranking_unsure,
    leading_metrics,
    moved_scenarios,
    within_noise_of,
)
from whichlayer_evaluators._decisions.comparison.records import (
    CaseChange,
    MetricChange,
    Pair,
    RateRange,
    Standing,
)
from whichlayer_evaluators._decisions.comparison.result import Comparison
from whichlayer_evaluators._decisions.comparison.stored import (
    ComparedRun,
    runs_to_compare,
    setup_differences,
    side_by_side,
)

__all__ = [
    "CaseChange",
    "ComparedRun",
    "Comparison",
    "MetricChange",
    "Pair",
    "RateRange",
    "Standing",
    "SwitchCosts",
    "compare",
    "has_wide_range",
    "hidden_losses",
    "is_ranking_unsure",
    "leading_metrics",
    "moved_scenarios",
    "runs_to_compare",
    "setup_differences",
    "side_by_side",
    "within_noise_of",
]
