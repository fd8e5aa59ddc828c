"""A panel's grades of the search results, for cases that label no evidence."""

from dataclasses import dataclass
from itertools import zip_longest
from statistics import fmean
from typing import ClassVar, Literal

from whichlayer import Document
from whichlayer_collector import StepKind, Trace
from whichlayer_evaluators._model import Case, Layer, Result, Status, counted, shortened
from whichlayer_evaluators._scoring.checks.visibility import evidence_lost, lookups_unseen
from whichlayer_evaluators._scoring.judges import (
    TOP_RELEVANCE,
    Panel,
    PanelError,
    Prompt,
    grade_results,
    question_blocks,
)
from whichlayer_evaluators._scoring.verifier import ids_only

MOST_GRADED = 10
ANSWERS_OVER = 2.5
"""A result whose mean grade is over this holds the core of the answer."""


@dataclass(frozen=True)
class Relevance:
    """One of the top 10 results is graded 3 or 4. The score is their mean grade, over 4."""

    panel: Panel
    prompt: Prompt
    when: Literal["unlabelled", "always", "never"] = "unlabelled"
    name: ClassVar[str] = "relevance"
    layer: ClassVar[Layer] = Layer.RETRIEVAL

    def __call__(self, trace: Trace, case: Case) -> Result:
        if self.when == "never":
            return Result.skipped("the settings turn it off")
        if (case.relevant_docs or case.relevant_passages) and self.when != "always":
            return Result.skipped("the case labels its evidence, so recall applies")
        if case.should_escalate:
            return Result.skipped("the sources hold no answer")
        if not self.panel.judges:
            return Result.skipped("only a judge can grade results", needs="a judge")
        if unseen := lookups_unseen(trace) or ids_only(trace):
            return unseen
        if not trace.steps_of(StepKind.RETRIEVAL):
            return Result.skipped("the agent made no search")
        results = ranked_results(trace)[:MOST_GRADED]
        if trace.content_hidden or any(document.text is None for document in results):
            return Result.error("the results' text was withheld or not recorded")
        result = Result.failed(0, "the searches returned nothing")
        if results:
            result = self._graded(results, trace, case)
        if result.status is Status.FAIL and (lost := evidence_lost(trace)):
            return lost
        return result

    def _graded(self, results: list[Document], trace: Trace, case: Case) -> Result:
        try:
            votes = grade_results(self.panel, self.prompt, question_blocks(trace, case), results)
        except PanelError as error:
            return self.panel.signed(error.result(), self.prompt, trace)
        rank, best = max(enumerate(votes, 1), key=lambda ranked: ranked[1].score)
        grade = best.score * TOP_RELEVANCE
        passed = grade > ANSWERS_OVER
        reason = (
            f"the best of {counted(len(votes), 'result')}, at rank {rank}, is graded "
            f"{grade:.2g} of {TOP_RELEVANCE}: {shortened(best.reason(passed=passed), 300)}"
        )
        score = fmean(vote.score for vote in votes)
        result = Result(Status.PASS if passed else Status.FAIL, score, reason)
        return self.panel.signed(result, self.prompt, trace, votes)


def ranked_results(trace: Trace) -> list[Document]:
    """Every lookup's first result, then their second, and so on, so that no search is left out.

    A conversation has the graded results of each of its turns, one turn after another.
    """
    if trace.turns:
        return [hit for turn in trace.turns for hit in ranked_results(turn)[:MOST_GRADED]]
    ranks = zip_longest(*(step.documents or () for step in trace.lookups))
    hits = (document for rank in ranks for document in rank if document is not None)
    return list({(document.id, document.text): document for document in hits}.values())


def graded_results(trace: Trace, result: Result) -> list[tuple[Document, float | None]]:
    """Each result with the panel's mean grade from 0 to 4. None for those below the top 10."""

    def grade(rank: int) -> float | None:
        own = [opinion for opinion in result.opinions if opinion.rank == rank]
        weights = [opinion.weight for opinion in own]
        return TOP_RELEVANCE * fmean([o.score for o in own], weights) if own else None

    return [(document, grade(rank)) for rank, document in enumerate(ranked_results(trace), 1)]
