"""From a trial's results to its bucket and cause. All of it is pure."""

from whichlayer_evaluators._scoring.diagnosis.bucket import NEAREST_TO_WRONG
from whichlayer_evaluators._scoring.diagnosis.crash import crashed_step
from whichlayer_evaluators._scoring.diagnosis.evidence import evidence_arrived
from whichlayer_evaluators._scoring.diagnosis.findings import Blame, Findings, Lead
from whichlayer_evaluators._scoring.diagnosis.trial_diagnosis import at_turn, diagnose
from whichlayer_evaluators._scoring.diagnosis.unfinished import omissions, wrote_wrongly

__all__ = [
    "NEAREST_TO_WRONG",
    "Blame",
    "Findings",
    "Lead",
    "at_turn",
    "crashed_step",
    "diagnose",
    "evidence_arrived",
    "omissions",
    "wrote_wrongly",
]
