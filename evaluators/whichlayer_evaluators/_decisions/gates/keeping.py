"""Leaving the verdict with the run."""

from whichlayer_evaluators._decisions.gates.records import Gate, State
from whichlayer_evaluators._decisions.gates.standing import ALWAYS_TESTED
from whichlayer_evaluators._runs import KeptVerdict, Run, put_verdict, verdict_of


def await_verdict(run: Run) -> None:
    """A gated run that is cut off before its verdict has not passed."""
    put_verdict(run, KeptVerdict(state="pending"))


def keep_verdict(run: Run, gate: Gate) -> None:
    """A failure stays until a gate that tests what was missed decides otherwise."""
    earlier = verdict_of(run)
    if earlier is not None and earlier.state == "failed":
        decided = {f.requirement for f in gate.findings if f.state is not State.CANNOT_TELL}
        if gate.state is State.CANNOT_TELL or set(earlier.missed) - decided - ALWAYS_TESTED:
            return
    missed = tuple(each.requirement for each in gate.findings if each.state is State.FAILED)
    state = gate.state.word
    put_verdict(run, KeptVerdict(state=state, why=gate.why, baseline=gate.baseline, missed=missed))
