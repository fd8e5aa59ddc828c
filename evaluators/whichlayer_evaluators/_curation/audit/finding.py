"""What an audit of a golden set returns."""

from dataclasses import dataclass
from enum import StrEnum


class Severity(StrEnum):
    ERROR = "error"
    """The case is wrong: a sound agent could not pass it."""
    WARNING = "warning"


@dataclass(frozen=True, slots=True)
class AuditFinding:
    severity: Severity
    kind: str
    """Findings of one kind have one remedy."""
    case_id: str | None
    """None for the set as a whole."""
    message: str
    remedy: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Audit:
    findings: tuple[AuditFinding, ...]
    """Errors first."""
    cases: int
    unanswerable: int
    with_answer: int
    """Cases that say what a right answer holds."""
    with_evidence: int
    two_sources: int
    unreviewed: int
    documents: int | None
    """None where no corpus was given."""

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)

    def by_kind(self) -> list[list[AuditFinding]]:
        """The findings, in groups of one severity and kind."""
        kinds: dict[tuple[Severity, str], list[AuditFinding]] = {}
        for finding in self.findings:
            kinds.setdefault((finding.severity, finding.kind), []).append(finding)
        return list(kinds.values())
