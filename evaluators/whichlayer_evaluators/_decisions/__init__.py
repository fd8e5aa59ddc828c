"""Comparing runs, and deciding whether one may ship."""

from whichlayer_evaluators._decisions.comparison import Comparison
from whichlayer_evaluators._decisions.gates import Gate
from whichlayer_evaluators._decisions.run_comparison import compare, kept_comparison
from whichlayer_evaluators._decisions.run_gate import PlannedGate, VerdictNotKept, gate, gate_again

__all__ = [
    "Comparison",
    "Gate",
    "PlannedGate",
    "VerdictNotKept",
    "compare",
    "gate",
    "gate_again",
    "kept_comparison",
]
