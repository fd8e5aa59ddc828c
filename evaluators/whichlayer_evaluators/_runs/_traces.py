"""The trace behind a trial, from its spans or from its row of an answers file."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from whichlayer_collector import Step, StepKind, Trace
from whichlayer_collector._dialects import Hints, assemble
from whichlayer_collector._span import Span
from whichlayer_evaluators._cases import Case, RecordedAnswer
from whichlayer_evaluators._endpoints import joined
from whichlayer_evaluators._runs._trial import Trial

if TYPE_CHECKING:
    from whichlayer_collector._store import Store


def reported_trace(recorded: RecordedAnswer, case: Case) -> Trace:
    listing = Step(kind=StepKind.RETRIEVAL, name="documents", documents=recorded.documents)
    return Trace(
        question=case.question,
        history=case.history,
        answer=recorded.answer,
        escalated=recorded.escalated,
        steps=() if recorded.documents is None else (listing,),
        citations=recorded.citations or (),
        seconds=recorded.seconds,
        cost=recorded.cost,
        reported=True,
    )


def stored_trace(store: "Store", trial: Trial, case: Case, hints: Hints) -> Trace | None:
    """None when nothing was recorded, or the spans are no longer in the store."""
    if trial.recorded is not None:
        reported = reported_trace(trial.recorded, case)
        return joined(reported, trial.exchange, store, hints) if trial.exchange else reported
    if trial.trace_id is None:
        return None
    trace = find_trace(store, trial.trace_id, trial.span_id, hints)
    return trace and as_asked(trace, case)


def as_asked(trace: Trace, case: Case) -> Trace:
    """A trace that did not record what it was asked was asked the case."""
    if trace.question is not None or trace.content_hidden:
        return trace
    return replace(trace, question=case.question, history=trace.history or case.history)


def doubted(trace: Trace, case: Case, searching_agents: Container[str]) -> Trace:
    """An agent that searches in other traces, and needed to here, skipped it or lost the span."""
    needs = case.relevant_docs or case.relevant_passages or case.expected_sources
    unexplained = not (trace.lookups or trace.has_lookups or trace.gap)
    if unexplained and (needs or case.expected_tools) and trace.name in searching_agents:
        return replace(trace, gap="it shows no search, and this agent's other traces do")
    return trace


def find_trace(store: "Store", trace_id: str, span_id: str | None, hints: Hints) -> Trace | None:
    return trace_among(store.spans(trace_id), span_id, hints)


def trace_among(spans: Sequence[Span], span_id: str | None, hints: Hints) -> Trace | None:
    traces = assemble(spans, hints)
    own = (trace for trace in traces if trace.span_id == span_id)
    # A span that arrives late may become the new top of a trace with one agent.
    return next(own, traces[0] if len(traces) == 1 else None)
