"""Rules that a run must meet, and the verdict on one."""

from whichlayer_evaluators._decisions.gates.applying import case_state
from whichlayer_evaluators._decisions.gates.deciding import check_gate, gate
from whichlayer_evaluators._decisions.gates.keeping import await_verdict, keep_verdict
from whichlayer_evaluators._decisions.gates.records import Finding, Gate, State
from whichlayer_evaluators._decisions.gates.standing import standing_findings

__all__ = [
    "Finding",
    "Gate",
    "State",
    "await_verdict",
    "case_state",
    "check_gate",
    "gate",
    "keep_verdict",
    "standing_findings",
]
