"""Recall, for cases that have a reference answer and no labelled evidence."""

from dataclasses import dataclass, replace
from typing import ClassVar

from whichlayer import Document
from whichlayer_collector import Trace
from whichlayer_evaluators._model import Case, Layer, Result, Status, Support, listed, references_of
from whichlayer_evaluators._scoring.checks.visibility import evidence_lost, lookups_needed
from whichlayer_evaluators._scoring.text import mentions
from whichlayer_evaluators._scoring.verifier import (
    Verifier,
    citable,
    claims,
    conversation,
    evidence_of,
)

# A reference is in a person's own words, and may add what they knew, so half must do.
_ENOUGH = 0.5


@dataclass(frozen=True)
class ReferenceCoverage:
    """The evidence supports the reference answer, or else holds the required facts."""

    verifier: Verifier
    name: ClassVar[str] = "reference_coverage"
    layer: ClassVar[Layer] = Layer.RETRIEVAL

    def __call__(self, trace: Trace, case: Case) -> Result:
        if case.relevant_docs or case.relevant_passages:
            return Result.skipped("the case labels its evidence, so recall applies")
        if case.should_escalate:
            return Result.skipped("the sources hold no answer")
        if not references_of(case) and not case.must_include:
            return Result.skipped("the case has no reference", needs="an expected_answer column")
        if trace.ending._is_failure:
            return Result.skipped("the agent crashed")
        if trace.content_hidden:
            return Result.error("the documents' text was withheld or not recorded")
        if not trace.lookups and not trace.gap:
            return Result.skipped(
                "no search or tool call was recorded", needs=lookups_needed(trace)
            )
        evidence = evidence_of(trace)
        references = [[claim.text for claim in claims(text)] for text in references_of(case)]
        results = [self._cover(parts, evidence, trace) for parts in references if parts]
        if not results and case.must_include:
            results = [self._cover(list(case.must_include), evidence, trace, enough=1)]
        if not results:
            return Result.skipped("the reference states nothing to look for")
        best = max(results, key=lambda result: (result.status is Status.PASS, result.score or 0))
        if best.status is Status.FAIL and (lost := evidence_lost(trace)):
            return lost
        return replace(best, decided_by=self.verifier.name)

    def _cover(
        self,
        parts: list[str],
        evidence: tuple[Document, ...],
        trace: Trace,
        enough: float = _ENOUGH,
    ) -> Result:
        # A figure of the reference may be one that the answer rightly works out.
        working = [claim.text for claim in claims(trace.answer or "", citable(trace))]
        verdicts = self.verifier.verify(parts, evidence, conversation(trace), [*working, *parts])
        shares = [
            1.0
            if verdict.support is Support.SUPPORTED
            or any(mentions(document.text or "", verdict.claim) for document in evidence)
            else verdict.score
            for verdict in verdicts
        ]
        score = sum(shares) / len(shares)
        if score >= enough:
            return Result.passed(score)
        lacking = [part for part, share in zip(parts, shares, strict=True) if share < 1]
        return Result.failed(
            score, f"nothing that came back supports {listed(lacking, most=2)}", lacking
        )
