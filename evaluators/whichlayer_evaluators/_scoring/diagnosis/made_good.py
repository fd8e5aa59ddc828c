"""A needed document never came back, and other hits held the answer all the same."""

from collections.abc import Sequence

from whichlayer_collector import Step, StepKind, Trace
from whichlayer_evaluators._model import Layer, Status, listed
from whichlayer_evaluators._scoring.checks import (
    FactInHit,
    answer_in,
    comparable_needs,
    dropped,
    is_verdict,
    key_terms,
    name_of,
    reranker_after,
    searches_of,
    stands_in,
)
from whichlayer_evaluators._scoring.diagnosis.findings import Blame, Findings
from whichlayer_evaluators._scoring.text import mentions


def made_good(found: Findings) -> Blame | None:
    """Generation, with where the answer stood; or context, if that was cut before the model."""
    trace, case = found.trace, found.case
    if not found.failed("recall", "reference_coverage"):
        return None
    right = bool(found.having(Status.PASS, "correctness"))
    given = answer_in(trace.context, case, echoes=right)
    sightings = given or answer_in(trace.documents, case)
    if not sightings:
        return _both_sides(found)
    if _is_about_another(found, sightings):
        return None
    hits = listed(dict.fromkeys(name_of(sighting.hit) for sighting in sightings))
    stood = f"{listed(sighting.fact for sighting in sightings)} stood in the hit {hits}"
    last = sightings[-1].hit
    source = next((s for s in trace.lookups if last in (s.documents or ())), None)
    if given and (source is None or _is_prompted(trace, source, sightings[-1].fact)):
        return Blame(Layer.GENERATION, stood)
    step = reranker_after(trace, source) if source and not given else None
    return Blame(Layer.CONTEXT, f"{stood}, which was cut before the model", step)


def _is_about_another(found: Findings, sightings: Sequence[FactInHit]) -> bool:
    """With the id lost from the query, the same fact may be another account's."""
    rewrite = found.failed("rewrite")
    wanted = key_terms(found.case, missed_evidence=True)
    lost = [term for term in rewrite.evidence if term in wanted] if rewrite else []
    return bool(dropped(lost, [sighting.hit.text or "" for sighting in sightings]))


def _is_prompted(trace: Trace, source: Step, fact: str) -> bool:
    """Unless the prompts show otherwise. A tool's result is often reworded, so it passes."""
    later = [s for s in trace.steps if s.prompt is not None and s.start_ns >= source.end_ns]
    if source.kind is StepKind.TOOL or not later:
        return True
    return any(step.truncated or stands_in(step.prompt or "", fact) for step in reversed(later))


def _both_sides(found: Findings) -> Blame | None:
    """No hit can hold a "yes", or a choice. Its facts are a page on each thing compared."""
    case = found.case
    answers = (*case.must_include, *case.expected_answer)
    if not answers or not all(is_verdict(a) or mentions(case.question, a) for a in answers):
        return None
    needs = comparable_needs(found.trace, case, found.id_key)
    given = {hit.id for hit in found.trace.context}
    sides = {
        name_of(search.found)
        for search in searches_of(found.trace, case, needs)
        if search.found and search.found.id in given and mentions(case.question, search.query)
    }
    if len(sides) < max(2, len(needs)):
        return None
    return Blame(Layer.GENERATION, f"it had the hits {listed(sorted(sides))}")
