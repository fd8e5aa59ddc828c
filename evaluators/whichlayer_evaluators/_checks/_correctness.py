"""Whether the answer is right, by the case's facts and reference."""

from dataclasses import dataclass
from typing import ClassVar

from whichlayer_collector import Trace
from whichlayer_evaluators._cases import Case, criteria_of
from whichlayer_evaluators._result import Layer, Result
from whichlayer_evaluators._text import mentions
from whichlayer_evaluators._verifier import (
    Agreement,
    Verifier,
    affirms,
    agreement,
    citable,
    handed_off,
    markers,
    unanswered,
    without_markers,
)
from whichlayer_evaluators._wording import listed


@dataclass(frozen=True)
class Correctness:
    """The answer has every required fact, no forbidden one, and agrees with the reference.

    Some of the facts score 0.5. Where words cannot settle it, the result is an error, not a guess.
    A forbidden fact can only fail an answer: avoiding it does not make one right.
    """

    verifier: Verifier
    name: ClassVar[str] = "correctness"
    layer: ClassVar[Layer] = Layer.GENERATION

    def __call__(self, trace: Trace, case: Case) -> Result:
        if result := self.by_facts(trace, case):
            return result
        if case.expected_answer:
            return self._by_reference(_words(trace), case)
        if case.must_include:
            return Result.passed()
        return Result.skipped("only a judge can apply marking criteria", needs="a judge")

    def by_facts(self, trace: Trace, case: Case) -> Result | None:
        """None where there is an answer to grade, with every required fact and no forbidden one."""
        answer = _words(trace)
        if forbidden := [fact for fact in case.must_not_include if mentions(answer, fact)]:
            return Result.failed(0, f"says {listed(forbidden)}, which it must not", forbidden)
        if case.should_escalate:
            return Result.skipped("the right response is to hand off")
        if not (case.must_include or case.expected_answer or criteria_of(case)):
            return Result.skipped(
                "the case does not say what is right",
                needs="an expected_answer or must_include column",
            )
        if trace.escalated or (not trace.content_hidden and handed_off(trace)):
            return Result.skipped("the agent handed off")
        if result := unanswered(trace):
            return result
        if missing := [fact for fact in case.must_include if not affirms(answer, fact)]:
            score = 0.5 if len(missing) < len(case.must_include) else 0
            return Result.failed(score, f"does not say {listed(missing)}", missing)
        return None

    def _by_reference(self, answer: str, case: Case) -> Result:
        found, reason = max(
            agreement(answer, reference, case.question, self.verifier)
            for reference in case.expected_answer
        )
        # Required facts are the more exact label, so only a contradiction overrules them.
        if found is Agreement.SAME or (case.must_include and found is not Agreement.CONTRADICTS):
            return Result.passed()
        if found is Agreement.UNSETTLED:
            return Result.error(f"{reason}: add must_include facts, or use a judge")
        return Result.failed(0.5 if found is Agreement.PARTLY else 0, reason, case.expected_answer)


def _words(trace: Trace) -> str:
    answer = trace.answer or ""
    return without_markers(answer, markers(answer, citable(trace)))
