"""What a judge's grades of the results show, where the labels cannot tell."""

from whichlayer_evaluators._model import Layer, listed
from whichlayer_evaluators._scoring.checks import ANSWERS_OVER, graded_results
from whichlayer_evaluators._scoring.diagnosis.findings import Blame, Findings

_HELPS_OVER = 1.5


def answer_came_back(found: Findings) -> bool | None:
    """None where the answer may lie in an ungraded result, or in several parts together."""
    result = found.results.get("relevance")
    if result is None or result.score is None or found.trace.turns:
        return None
    grades = [grade for _, grade in graded_results(found.trace, result)]
    known = [grade for grade in grades if grade is not None]
    if any(grade > ANSWERS_OVER for grade in known):
        return True
    unlisted = any(step.output and step.documents is None for step in found.trace.lookups)
    parts = sum(grade > _HELPS_OVER for grade in known)
    return None if len(known) < len(grades) or unlisted or found.trace.given or parts > 1 else False


def answer_cut(found: Findings) -> Blame | None:
    """Every result that holds the answer was dropped before the model."""
    if found.case.relevant_docs or found.case.relevant_passages or found.trace.turns:
        return None
    result = found.results.get("relevance")
    graded = graded_results(found.trace, result) if result and result.opinions else []
    best = [document for document, grade in graded if (grade or 0) > ANSWERS_OVER]
    context = found.trace.context
    if not best or any(
        doc.text == kept.text or (doc.id is not None and doc.id == kept.id)
        for doc in best
        for kept in context
    ):
        return None
    # What went on to the model may hold the answer too, if it was never graded.
    if any(grade is None and document in context for document, grade in graded):
        return None
    names = listed(document.id or document.text or "" for document in best)
    return Blame(Layer.CONTEXT, f"{names} holds the answer, and was cut before the model")
