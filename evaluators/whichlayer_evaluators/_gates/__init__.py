"""Rules that a run must meet, and the verdict on one."""

from whichlayer_evaluators._gates._applying import case_state
from whichlayer_evaluators._gates._gate import check_gate, gate
from whichlayer_evaluators._gates._records import Finding, Gate, State
from whichlayer_evaluators._gates._rules import Rule, parse_rule

__all__ = ["Finding", "Gate", "Rule", "State", "case_state", "check_gate", "gate", "parse_rule"]
