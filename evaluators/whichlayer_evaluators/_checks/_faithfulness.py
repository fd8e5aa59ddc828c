"""Whether the answer keeps to its evidence."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import ClassVar

from whichlayer_collector import Trace
from whichlayer_evaluators._cases import Case
from whichlayer_evaluators._checks._visibility import evidence_lost
from whichlayer_evaluators._result import Layer, Result, Support
from whichlayer_evaluators._verifier import (
    Verifier,
    citable,
    claims,
    conversation,
    evidence_of,
    ids_only,
    unanswered,
)
from whichlayer_evaluators._wording import counted, shortened


@dataclass(frozen=True)
class Faithfulness:
    """Every claim is supported by evidence that the agent had.

    The score is the mean support: 0 for an unsupported claim, and the verifier's score for the
    others. A doubtful claim does not fail the check.
    """

    verifier: Verifier
    name: ClassVar[str] = "faithfulness"
    layer: ClassVar[Layer] = Layer.GENERATION

    def __call__(self, trace: Trace, case: Case) -> Result:
        if result := unanswered(trace):
            return result
        made = [claim.text for claim in claims(trace.answer or "", citable(trace))]
        if not made:
            return Result.skipped("the answer makes no claim")
        if not (trace.lookups or trace.has_lookups or citable(trace) or trace.gap):
            needs = (
                "a documents column"
                if trace.reported
                else "@wl.retriever, @wl.tool or wl.evidence()"
            )
            return Result.skipped("no evidence was recorded", needs=needs)
        if without_text := ids_only(trace):
            return without_text
        verdicts = self.verifier.verify(made, evidence_of(trace), conversation(trace))
        unsupported = [verdict for verdict in verdicts if verdict.support is Support.UNSUPPORTED]
        doubtful = [verdict for verdict in verdicts if verdict.support is Support.DOUBTFUL]
        if (unsupported or doubtful) and (lost := evidence_lost(trace)):
            return lost
        score = fmean(0 if v.support is Support.UNSUPPORTED else v.score for v in verdicts)
        if unsupported:
            first = unsupported[0]
            reason = f"'{shortened(first.claim)}' is unsupported: {first.reason}"
            if len(unsupported) > 1:
                reason += f" (and {counted(len(unsupported) - 1, 'more claim')})"
            result = Result.failed(score, reason, (verdict.claim for verdict in unsupported))
        elif doubtful:
            reason = f"doubtful: {len(doubtful)} of {counted(len(verdicts), 'claim')}"
            result = Result.passed(score, reason, (verdict.claim for verdict in doubtful))
        else:
            result = Result.passed(score)
        return replace(result, verdicts=tuple(verdicts), decided_by=self.verifier.name)
