"""What a gate found."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

from whichlayer_evaluators._decisions.regrading import Regrading
from whichlayer_evaluators._model import counted, html_block, html_table, html_text
from whichlayer_evaluators._runs import TrialSet

OF_SEVERAL_LAYERS = frozenset({"actions"})
"""A missing action is the fault of routing, and one with wrong arguments that of the tool."""


class State(IntEnum):
    """Each value is the exit code."""

    PASSED = 0
    FAILED = 1
    CANNOT_TELL = 2

    @property
    def word(self) -> Literal["passed", "failed", "cannot tell"]:
        if self is State.PASSED:
            return "passed"
        return "failed" if self is State.FAILED else "cannot tell"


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
    behind: TrialSet | None = field(default=None, compare=False, repr=False)
    """The trials that miss it, or that leave it undecided."""


@dataclass(frozen=True, slots=True, repr=False)
class Gate:
    """The verdict on a run, as `gate` returns it. It is true only if the run passed.

    Attributes:
        run: The run's name.
        baseline: The baseline's name, if there was one.
        findings: One for each `requirement`, with its `state` (as `exit_code`), its `detail`,
            and on a failure the `layer` to look at.
        notes: What else to know, such as cases that the baseline lacks.
        regrading: Where another verifier graded the baseline, how to grade it again.
        caveats: What a pass must not be read without, such as a steep rise in cost.
        baseline_id: The id of the baseline's run.

    Example:
        >>> verdict = gate(run, rules=["pass_rate >= 0.8"])
        >>> print(verdict.why)
        Gate failed: pass_rate >= 0.8: it is 0.74 over 50 trials. Layer: rewrite.
        >>> raise SystemExit(verdict.exit_code)
    """

    run: str
    baseline: str | None
    findings: tuple[Finding, ...]
    notes: tuple[str, ...] = ()
    regrading: Regrading | None = None
    caveats: tuple[str, ...] = ()
    baseline_id: str | None = None

    @property
    def exit_code(self) -> int:
        """That of `whichlayer gate`: 0 if the run passed, 1 if it failed, 2 if it cannot tell."""
        return int(self.state)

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

    def __bool__(self) -> bool:
        # Any other object is true, so `assert gate(run)` would pass every run.
        return self.state is State.PASSED

    def __repr__(self) -> str:
        return f"<Gate on {self.run!r}: {self.state.word}, exit code {self.exit_code}>"

    def __str__(self) -> str:
        return self.why

    def _repr_html_(self) -> str:
        rows = ((f.state.word, f.requirement, f.detail, f.layer) for f in self.findings)
        other = (self.regrading.detail, *self.regrading.commands) if self.regrading else ()
        caveats = (f"{caveat[0].upper()}{caveat[1:]}." for caveat in self.caveats)
        return html_block(
            html_text(self.why, bold=True),
            html_table(["Result", "Requirement", "Found", "Layer"], rows),
            *map(html_text, (*other, *caveats, *self.notes)),
        )


def blamed_layer(check: str, own: str, cause: str | None) -> str:
    """For a finding on a check: the check's own layer, and the cause if that lies elsewhere."""
    if cause is None or cause in (own, "unknown"):
        return str(own)
    return cause if check in OF_SEVERAL_LAYERS else f"{own}, mostly caused by {cause}"
