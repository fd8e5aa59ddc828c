"""Leaving the verdict with the run."""

from whichlayer_evaluators._decisions.gates.records import Gate, State
from whichlayer_evaluators._decisions.gates.standing import ALWAYS_TESTED
from whichlayer_evaluators._runs import KeptFinding, KeptVerdict, Run, put_verdict, verdict_of
from whichlayer_evaluators._settings import GateSettings

# Under pytest each case is a requirement.
_MOST_FINDINGS = 100
_WORST_FIRST = State.FAILED, State.CANNOT_TELL, State.PASSED


def await_verdict(run: Run) -> None:
    """Until a gate decides, the run has not passed."""
    put_verdict(run, KeptVerdict(state="pending"))


def keep_verdict(run: Run, gate: Gate, settings: GateSettings | None = None) -> None:
    """A failure stays until a gate that tests what was missed decides otherwise."""
    earlier = verdict_of(run)
    if earlier is not None and earlier.state == "failed":
        decided = {f.requirement for f in gate.findings if f.state is not State.CANNOT_TELL}
        if gate.state is State.CANNOT_TELL or set(earlier.missed) - decided - ALWAYS_TESTED:
            return
    missed = tuple(each.requirement for each in gate.findings if each.state is State.FAILED)
    worst_first = sorted(gate.findings, key=lambda each: _WORST_FIRST.index(each.state))
    findings = tuple(
        KeptFinding(
            requirement=f.requirement,
            state=f.state.word,
            detail=f.detail,
            layer=f.layer,
            behind=f.behind,
        )
        for f in worst_first[:_MOST_FINDINGS]
    )
    kept = KeptVerdict(
        state=gate.state.word,
        why=gate.why,
        baseline=gate.baseline,
        baseline_id=gate.baseline_id,
        missed=missed,
        findings=findings,
        settings=settings,
    )
    put_verdict(run, kept)
