"""Finding the faults of a golden set before an agent is blamed for them."""

from whichlayer_evaluators._curation.audit.finding import Audit, AuditFinding, Severity
from whichlayer_evaluators._curation.audit.golden_set import audit_cases

__all__ = ["Audit", "AuditFinding", "Severity", "audit_cases"]
