from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from whichlayer_collector import Ending, Step, StepKind, Trace
from whichlayer_evaluators._model import Case, Layer, Result, listed
from whichlayer_evaluators._scoring.checks.needs import Need, comparable_needs
from whichlayer_evaluators._scoring.checks.recall import retrieval_unmeasured
from whichlayer_evaluators._scoring.text import terms

_SHARE_IN_PROMPT = 0.6


@dataclass(frozen=True)
class Context:
    """Needed evidence that was retrieved reached the model: past any rerank, and into a prompt."""

    name: ClassVar[str] = "context"
    layer: ClassVar[Layer] = Layer.CONTEXT

    id_key: str | None = None

    def __call__(self, trace: Trace, case: Case) -> Result:
        needs = comparable_needs(trace, case, self.id_key)
        retrieved = [need for need in needs if need.among(trace.documents)]
        if trace.gap or not retrieved:
            unmeasured = retrieval_unmeasured(trace, case, needs)
            return unmeasured or Result.skipped("no needed evidence was retrieved")
        reranks = [s for s in trace.steps_of(StepKind.RERANK) if s.ending is Ending.OK]
        first_result = min(step.end_ns for step in trace.lookups)
        prompts = [s for s in trace.steps if s.prompt is not None and s.start_ns >= first_result]
        if not reranks and not prompts:
            return Result.skipped("nothing shows what the model was given", needs="@wl.reranker")
        for step in reranks:
            if step.documents is None:
                return Result.error(f"the documents that '{step.name}' kept were not recorded")
        cut = [need.label for need in retrieved if not need.among(trace.context)]
        reranker = reranker_that_cut(trace, retrieved)
        place = f"by '{reranker.name}'" if reranker else "from the prompt"
        untold: list[str] = []
        if not cut and prompts:
            given = {term.key for step in prompts for term in terms(step.prompt or "")}
            prompted = [(need.label, _prompted(need, trace, given)) for need in retrieved]
            cut = [label for label, found in prompted if found is False]
            untold = [label for label, found in prompted if found is None]
            if cut and any(step.truncated for step in prompts):
                return Result.error("the prompt was not recorded in full")
        if cut:
            reason = f"{listed(cut)} came back, and was cut {place}"
            return Result.failed(1 - len(cut) / (len(retrieved) - len(untold)), reason, cut)
        if untold:
            return Result.error(
                f"{listed(untold)} was recorded without text, so it cannot be found in the prompt"
            )
        return Result.passed(1, "the needed evidence that came back reached the model")


def reranker_that_cut(trace: Trace, needs: Iterable[Need]) -> Step | None:
    """The one that dropped needed evidence, if any did."""
    cut = [need for need in needs if not need.among(trace.context)]
    sources = (s for s in trace.lookups if any(need.among(s.documents or ()) for need in cut))
    source = next(sources, None)
    return reranker_after(trace, source) if source else None


def reranker_after(trace: Trace, source: Step) -> Step | None:
    """The one that was given a search's results, or that ran inside it."""
    reranks = trace.steps_of(StepKind.RERANK)
    inside = (step for step in reranks if step.parent_id == source.span_id)
    later = (step for step in reranks if step.end_ns >= source.end_ns)
    return next(inside, None) or next(later, None)


def _prompted(need: Need, trace: Trace, given: set[str]) -> bool | None:
    """Whether most words of a hit are among those given. None where no hit has any.

    A tool's result is often reworded, so it passes. A rerank may hold text that its search lacks.
    """
    found = None
    for step in (*trace.lookups, *trace.steps_of(StepKind.RERANK)):
        for document in filter(need.met_by, step.documents or ()):
            if not (words := {term.key for term in terms(document.text or "")}):
                continue
            if step.kind is StepKind.TOOL or len(words & given) >= _SHARE_IN_PROMPT * len(words):
                return True
            found = False
    return found
