"""Whether the agent knew when to hand off."""

from dataclasses import dataclass
from typing import ClassVar

from whichlayer_collector import Trace
from whichlayer_evaluators._cases import Case
from whichlayer_evaluators._result import Layer, Result
from whichlayer_evaluators._verifier import handed_off, unanswered
from whichlayer_evaluators._wording import shortened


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
        if case.should_escalate:
            return Result.failed(0, f"answered a question that the sources cannot answer{quote}")
        return Result.failed(0, f"handed off a question that the sources answer{quote}")
