"""Finding the baseline that a gate means, and leaving the verdict with the run."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from whichlayer_evaluators._decisions.gates.records import Gate, State
from whichlayer_evaluators._decisions.gates.standing import ALWAYS_TESTED
from whichlayer_evaluators._runs import KeptVerdict, Run, find_baseline, put_verdict, verdict_of
from whichlayer_evaluators._runs.scores import Scores, is_report, read_report

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_WORDS: dict[State, Literal["passed", "failed", "cannot tell"]] = {
    State.PASSED: "passed",
    State.FAILED: "failed",
    State.CANNOT_TELL: "cannot tell",
}


def read_baseline(
    store: "Store | None", reference: str, name: str | None = None, id: str | None = None
) -> Scores:
    """`name` and `id` are those of the run to be gated, as far as they are known."""
    if store is None or is_report(reference):
        return read_report(reference, store)
    newest = store.runs.find(reference)
    if newest is None and Path(reference).is_file():
        return read_report(reference, store)
    if newest is not None and newest.id == id:
        # The gate refuses this, where going on to an earlier run would be a guess.
        return Scores.of(Run(store, newest))
    return Scores.of(find_baseline(store, reference, name))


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
    state = _WORDS[gate.state]
    put_verdict(run, KeptVerdict(state=state, why=gate.why, baseline=gate.baseline, missed=missed))
