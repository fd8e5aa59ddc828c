"""What a gate found."""

from dataclasses import dataclass
from enum import IntEnum

from whichlayer_evaluators._decisions.regrading import Regrading
from whichlayer_evaluators._model import counted


class State(IntEnum):
    """Each value is the exit code."""

    PASSED = 0
    FAILED = 1
    CANNOT_TELL = 2


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that the gate requires, and how the run did."""

    requirement: str
    state: State
    detail: str
    layer: str | None = None
    """Where to look, if it failed."""
    failed: tuple[str, ...] = ()
    """For a rule on every case or scenario, those that miss it."""
    flaky: tuple[str, ...] = ()
    """The cases that meet a rule on single cases, though some of their trials fail."""


@dataclass(frozen=True, slots=True)
class Gate:
    run: str
    baseline: str | None
    findings: tuple[Finding, ...]
    notes: tuple[str, ...] = ()
    regrading: Regrading | None = None
    """Where another verifier graded the baseline."""
    caveats: tuple[str, ...] = ()
    """What a pass must not be read without, such as a steep rise in cost."""

    @property
    def state(self) -> State:
        """A failure that is certain outranks whatever could not be told."""
        states = {finding.state for finding in self.findings}
        if State.FAILED in states:
            return State.FAILED
        return State.PASSED if states == {State.PASSED} else State.CANNOT_TELL

    @property
    def why(self) -> str:
        """The verdict and its reason, on one line."""
        state = self.state
        deciding = [finding for finding in self.findings if finding.state is state]
        if state is State.PASSED:
            flaky = {case for finding in deciding for case in finding.flaky}
            marked = f", with {counted(len(flaky), 'flaky case')}" if flaky else ""
            other = ["another verifier graded the baseline"] if self.regrading else []
            if caveats := [*other, *self.caveats]:
                marked += f", though {'; '.join(caveats)}"
            return f"Gate passed: {counted(len(deciding), 'requirement')} met{marked}."
        first, *others = deciding
        more = f" (and {len(others)} more)" if others else ""
        reason = " ".join(f"{first.requirement}: {first.detail}{more}".split())
        reason += "" if reason.endswith("?") else "."
        if state is State.CANNOT_TELL:
            return f"Gate cannot tell: {reason}"
        layer = next((finding.layer for finding in deciding if finding.layer), None)
        return f"Gate failed: {reason} " + (f"Layer: {layer}." if layer else "No layer is known.")


def blamed_layer(own: str, cause: str | None) -> str:
    """For a finding on a check: the check's own layer, and the cause if that lies elsewhere."""
    return str(own) if cause in (None, own, "unknown") else f"{own}, mostly caused by {cause}"
