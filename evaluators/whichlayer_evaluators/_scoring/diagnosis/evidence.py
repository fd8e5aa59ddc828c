"""Follow the needed evidence, to the first place where it was lost for good."""

from collections.abc import Iterable
from dataclasses import replace

from whichlayer import Document
from whichlayer_collector import StepKind
from whichlayer_evaluators._model import Layer, Status, Support, listed
from whichlayer_evaluators._scoring.checks import (
    comparable_needs,
    consulted_sources,
    dropped,
    is_search,
    key_terms,
    may_be_masked,
    reranker_after,
    reranker_that_cut,
    tool_key,
    unrecovered_calls,
    unvisited_sources,
)
from whichlayer_evaluators._scoring.diagnosis.by_relevance import answer_came_back, answer_cut
from whichlayer_evaluators._scoring.diagnosis.findings import Blame, Findings
from whichlayer_evaluators._scoring.diagnosis.made_good import made_good
from whichlayer_evaluators._scoring.diagnosis.missing import why_missing
from whichlayer_evaluators._scoring.verifier import evidence_of, handed_off, lost_evidence, overlap

_BURIED_RANK = 5
_DRAWN_FROM = 0.8


def where_lost(found: Findings, *, right: bool) -> Blame | None:
    """None where the evidence reached the model, or nothing shows that it did not."""
    arrived = evidence_arrived(found)
    # Without labelled evidence, words in common may only seem to be it.
    if arrived and not right and not found.having(Status.PASS, "recall") and _skipped(found):
        return _route_fault(found)
    if arrived:
        return _cut(found) or (None if right else _facts_lost(found) or answer_cut(found))
    if anyway := made_good(found):
        return anyway if anyway.cause is Layer.CONTEXT else None
    if upstream := _route_fault(found):
        return upstream
    if arrived is None or (right and not found.failed("recall")):
        return None
    missing = found.failed("recall", "reference_coverage", "relevance")
    reason = missing.reason if missing else "no search or tool returned the required facts"
    return _cut(found) or why_missing(found, reason)


def _cut(found: Findings) -> Blame | None:
    """A failure of `context`, at the reranker if that made the cut."""
    if not (blame := found.blame("context")):
        return None
    needs = comparable_needs(found.trace, found.case, found.id_key)
    return replace(blame, step=reranker_that_cut(found.trace, needs))


def _lossy_query(found: Findings) -> Blame | None:
    """A failure of `rewrite`, at the step that first wrote the query."""
    if not (blame := found.blame("rewrite")):
        return None
    steps = (*found.trace.steps_of(StepKind.REWRITE), *filter(is_search, found.trace.lookups))
    return replace(blame, step=next(iter(steps), None))


def evidence_arrived(found: Findings) -> bool | None:
    """Whether searches and tools returned all that was needed. None if the labels cannot tell."""
    trace, facts = found.trace, found.case.must_include
    for name in ("recall", "reference_coverage"):
        if (status := found.results[name].status) in (Status.PASS, Status.FAIL):
            return status is Status.PASS
    if facts and trace.lookups and not trace.content_hidden and not lost_evidence(trace):
        has_all = not _absent(facts, [*trace.documents, *evidence_of(trace)])
        return has_all or (None if may_be_masked(facts, trace) else False)
    return answer_came_back(found)


def _route_fault(found: Findings) -> Blame | None:
    """The earliest fault on the way to the evidence."""
    return (
        _never_chosen(found)
        or _lost_by_rewriter(found)
        or _never_visited(found)
        or _bad_call(found)
        or _lossy_query(found)
    )


def misused(found: Findings) -> Blame | None:
    """Where words cannot grade an answer: it had the needed evidence, and quotes another hit."""
    trace, verdicts = found.trace, found.results["faithfulness"].verdicts
    if not (verdicts and found.having(Status.PASS, "recall")):
        return None
    needs = comparable_needs(trace, found.case, found.id_key)
    needed = [d for d in trace.documents if any(need.met_by(d) for need in needs)]
    for verdict in verdicts:
        elsewhere = verdict.support is Support.SUPPORTED and verdict.document_id is not None
        if not elsewhere or any(overlap(verdict.claim, d) >= _DRAWN_FROM for d in needed):
            return None
    used = listed(dict.fromkeys(str(verdict.document_id) for verdict in verdicts))
    return Blame(Layer.GENERATION, f"the needed evidence came back, and the answer rests on {used}")


def is_buried(found: Findings) -> bool:
    """All the needed evidence was given to the model, behind many irrelevant hits."""
    needs = comparable_needs(found.trace, found.case, found.id_key)
    context = found.trace.context
    arrived = bool(needs) and all(need.among(context) for need in needs)
    return arrived and not any(need.among(context[:_BURIED_RANK]) for need in needs)


def _skipped(found: Findings) -> bool:
    """Whether an expected source or tool was never called."""
    called = {tool_key(step.name) for step in found.trace.lookups}
    failures = filter(None, [found.failed("routing"), found.failed("tools")])
    return any(tool_key(name) not in called for result in failures for name in result.evidence)


def _never_chosen(found: Findings) -> Blame | None:
    trace, unvisited = found.trace, unvisited_sources(found.trace)
    if routing := found.failed("routing"):
        unchosen = {name.casefold() for name in routing.evidence} - unvisited
        if not unchosen:
            return None
        # An agent that gave up at the first source never came to choose the second.
        recall = found.failed("recall")
        gave_up = routing.score and recall and not recall.score and handed_off(trace)
        earlier = _lost_by_rewriter(found) if gave_up else None
        return earlier or Blame(Layer.ROUTING, routing.reason)
    if unvisited:
        return None
    if _skipped(found):
        return _lost_by_rewriter(found) or found.blame("tools")
    if evidence_arrived(found) is False:
        if not trace.lookups:
            return Blame(Layer.ROUTING, "it made no search and called no tool that is traced")
        if unconsulted := _named_sources(found) - consulted_sources(trace):
            return Blame(Layer.ROUTING, f"never looked in {listed(sorted(unconsulted))}")
    return None


def _named_sources(found: Findings) -> set[str]:
    """Sources named by labels of the form `source:id`, where hits bear out that form."""
    labels = [doc.ids[0] for doc in found.case.relevant_docs if len(doc.ids) == 1 and doc.grade]
    if any(":" in (document.id or "") for document in found.trace.documents):
        return set()
    parts = (label.partition(":") for label in labels if "://" not in label)
    return {source.casefold() for source, colon, _ in parts if colon}


def _lost_by_rewriter(found: Findings) -> Blame | None:
    """A key term that the rewriter dropped explains a call that was skipped or malformed."""
    rewrites = [query for step in found.trace.steps for query in step.rewrites or ()]
    wanted = key_terms(found.case, missed_evidence=evidence_arrived(found) is False)
    if rewrites and found.failed("rewrite") and dropped(wanted, rewrites):
        return _lossy_query(found)
    return None


def _never_visited(found: Findings) -> Blame | None:
    """An unvisited source matters unless the labels show that it was not needed."""
    if not unvisited_sources(found.trace):
        return None
    if _skipped(found) or not (found.case.expected_sources or found.case.expected_tools):
        return found.blame("no_early_stop", "routing", "tools")
    return None


def _bad_call(found: Findings) -> Blame | None:
    expected = {tool_key(name) for name in found.case.expected_sources}
    expected |= {tool_key(call.name) for call in found.case.expected_tools}
    mattered = [
        step
        for step in unrecovered_calls(found.trace)
        if not expected or expected & {tool_key(step.name), tool_key(step.source or "")}
    ]
    if mattered and (raised := found.blame("tool_errors")):
        return replace(raised, step=mattered[0])
    wrong_arguments = found.failed("tools")
    if not found.trace.steps_of(StepKind.REWRITE) and not any(map(is_search, found.trace.lookups)):
        wrong_arguments = wrong_arguments or found.failed("rewrite")
    return Blame(Layer.TOOL, wrong_arguments.reason) if wrong_arguments else None


def _facts_lost(found: Findings) -> Blame | None:
    """The right document came back, but the part that holds the facts did not reach the model."""
    trace = found.trace
    if any(document.text is None for document in trace.documents):
        return None
    wanted = dropped(found.case.must_include, [trace.answer or ""])
    absent = _absent(wanted, [*trace.context, *trace.given])
    if not absent or any(step.truncated for step in trace.steps):
        return None
    never_came = _absent(absent, trace.documents)
    if cut := [fact for fact in absent if fact not in never_came]:
        source = next(s for s in trace.lookups if not _absent(cut[:1], s.documents or ()))
        reason = f"{listed(cut)} came back, and was cut before the model"
        return Blame(Layer.CONTEXT, reason, reranker_after(trace, source))
    needs = comparable_needs(trace, found.case, found.id_key)
    chunks = [d for d in trace.documents if d.parent_id and any(n.met_by(d) for n in needs)]
    if chunks and not any(step.documents for step in trace.steps_of(StepKind.TOOL)):
        reason = f"the chunks of '{chunks[0].parent_id}' that came back lack {listed(absent)}"
        source = next(step for step in trace.lookups if chunks[0] in (step.documents or ()))
        return Blame(Layer.RETRIEVAL, reason, source)
    return None


def _absent(facts: Iterable[str], documents: Iterable[Document]) -> list[str]:
    return dropped(facts, [document.text for document in documents if document.text])
