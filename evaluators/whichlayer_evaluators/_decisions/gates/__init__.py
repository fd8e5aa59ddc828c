"""Rules that a run must meet, and the verdict on one."""

from whichlayer_evaluators._decisions.gates.applying import case_state
from whichlayer_evaluators._decisions.gates.case_verdicts import (
    CaseVerdict,
    case_verdicts,
    finding_against,
    findings_beyond_cases,
)
from whichlayer_evaluators._decisions.gates.deciding import check_gate, gate
from whichlayer_evaluators._decisions.gates.keeping import await_verdict, keep_verdict
from whichlayer_evaluators._decisions.gates.records import Finding, Gate, State
from whichlayer_evaluators._decisions.gates.standing import standing_findings

__all__ = [
    "CaseVerdict",
    "Finding",
    "Gate",
    "State",
    "await_verdict",
    "case_state",
    "case_verdicts",
    "check_gate",
    "finding_against",
    "findings_beyond_cases",
    "gate",
    "keep_verdict",
    "standing_findings",
]
