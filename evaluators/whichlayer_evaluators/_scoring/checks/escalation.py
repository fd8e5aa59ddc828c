"""Whether the agent knew when to hand off."""

import re
from dataclasses import dataclass
from typing import ClassVar

from whichlayer_collector import Step, StepKind, Trace
from whichlayer_evaluators._model import Case, Layer, Result, shortened
from whichlayer_evaluators._scoring.verifier import handed_off, unanswered

_LIKE_A_HAND_OFF = re.compile(
    r"escalat|hand_?(?:off|over)|human|operator|supervisor|(?:to|live)_?(?:an?_)?(?:agent|support)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Escalation:
    """It escalated exactly when it should. A plain "I don't know" is an escalation too."""

    name: ClassVar[str] = "escalation"
    layer: ClassVar[Layer] = Layer.ESCALATION

    def __call__(self, trace: Trace, case: Case) -> Result:
        if case.should_escalate is None:
            return Result.skipped(
                "the case does not say whether it can be answered", needs="a should_escalate column"
            )
        crashed = trace.ending._is_failure
        if (crashed or trace.escalated is None) and (result := unanswered(trace)):
            return result
        if handed_off(trace) == case.should_escalate:
            return Result.passed()
        said = shortened(trace.escalation_reason or trace.answer or "")
        quote = f": '{said}'" if said else ""
        if case.should_escalate and (tool := undeclared_hand_off(trace)):
            remedy = "name it in whichlayer.toml, as hand_offs under [traces]"
            return Result.failed(0, f"if '{tool.name}' hands off, {remedy}. It answered{quote}")
        if case.should_escalate:
            return Result.failed(0, f"answered a question that the sources cannot answer{quote}")
        return Result.failed(0, f"handed off a question that the sources answer{quote}")


def undeclared_hand_off(trace: Trace) -> Step | None:
    """A call that looks like a hand-off by its name. It words a reason, and decides nothing."""
    made = [s for s in trace.steps_of(StepKind.TOOL) if not (s._hands_off or s.ending._is_failure)]
    named = (step for step in made if _LIKE_A_HAND_OFF.search(step.name))
    return next(named, None)
