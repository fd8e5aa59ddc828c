"""A gate's findings, in words."""

from collections.abc import Iterator

from whichlayer_evaluators._decisions.gates import Finding, Gate
from whichlayer_evaluators._model import listed
from whichlayer_evaluators._runs import KeptFinding

_MOST_NAMED = 20


def title(gate: Gate) -> str:
    return f"Gate on {gate.run}" + (f", against {gate.baseline}" if gate.baseline else "")


def found(finding: Finding | KeptFinding) -> str:
    return finding.detail + (f". Layer: {finding.layer}" if finding.layer else "")


def notes(gate: Gate) -> Iterator[str]:
    yield from caveats(gate)
    for finding in gate.findings:
        yield from named_cases(finding)
    yield from gate.notes


def caveats(gate: Gate) -> Iterator[str]:
    """As sentences. A leading name, such as pass_rate, keeps its case."""
    for caveat in gate.caveats:
        first, space, rest = caveat.partition(" ")
        yield f"{first.capitalize() if first.isalpha() else first}{space}{rest}."


def named_cases(finding: Finding) -> Iterator[str]:
    """The cases that missed, where its detail names only the first three, and the flaky ones."""
    for label, names in ("Missed", finding.failed[3:] and finding.failed), ("Flaky", finding.flaky):
        if names:
            yield f"{label} ({finding.requirement}): {listed(names, most=_MOST_NAMED)}."
