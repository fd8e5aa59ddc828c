"""The trace behind a trial, from its spans, an endpoint's replies or an answers file's row."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from whichlayer_collector import Step, StepKind, Trace, Turn
from whichlayer_collector._dialects import NO_HINTS, Hints, assemble, conversation_of, turns_of_log
from whichlayer_collector._span import Span
from whichlayer_evaluators._cases import question_key
from whichlayer_evaluators._model import Case, KeptTurn, RecordedAnswer, Trial
from whichlayer_evaluators._runs.endpoint_traces import joined

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_RECENT = 20


def reported_trace(recorded: RecordedAnswer, case: Case, hints: Hints = NO_HINTS) -> Trace:
    listing = Step(kind=StepKind.RETRIEVAL, name="documents", documents=recorded.documents)
    steps = () if recorded.documents is None else (listing,)
    if recorded.messages is not None:
        return _logged(recorded, case, steps, hints)
    return Trace(
        question=case.question,
        history=case.history,
        answer=recorded.answer,
        fields=recorded.fields,
        escalated=recorded.escalated,
        steps=steps,
        citations=recorded.citations or (),
        seconds=recorded.seconds,
        cost=recorded.cost,
        reported=True,
    )


def _logged(recorded: RecordedAnswer, case: Case, listing: Sequence[Step], hints: Hints) -> Trace:
    """A log may begin with the case's history. The row's other columns are of the whole."""
    messages = recorded.messages or ()
    earlier = _users_words(case.history)
    repeats_history = _users_words(messages)[: len(earlier)] == earlier
    first, *later = turns_of_log(messages, hints, skip=len(earlier) if repeats_history else 0)
    # A log with a system prompt holds all that the model was given.
    is_whole = recorded.has_lookups or (bool(first.instructions) and not _needs_evidence(case))
    is_whole |= any(map(_names_calls, (case, *case.follow_ups)))
    # With no call in the log, the row's documents are all that is known of the route.
    only_lists = bool(listing) and not (is_whole or any(turn.lookups for turn in (first, *later)))
    steps = (*listing, *first.steps)
    turns = [replace(first, steps=steps, has_lookups=is_whole, reported=only_lists), *later]
    turns[-1] = replace(
        turns[-1],
        escalated=turns[-1].escalated or recorded.escalated,
        citations=recorded.citations or (),
    )
    return replace(conversation_of(turns), seconds=recorded.seconds, cost=recorded.cost)


def _users_words(messages: Iterable[Turn]) -> list[str]:
    return [question_key(message.content) for message in messages if message.role == "user"]


def _names_calls(case: Case) -> bool:
    return bool(case.expected_tools or case.forbidden_tools) or case.expected_actions is not None


def _needs_evidence(case: Case) -> bool:
    return bool(case.relevant_docs or case.relevant_passages or case.expected_sources)


def stored_trace(store: "Store", trial: Trial, case: Case, hints: Hints) -> Trace | None:
    """None when nothing was recorded, or the spans are no longer in the store."""
    first = KeptTurn(
        trace_id=trial.trace_id,
        span_id=trial.span_id,
        recorded=trial.recorded,
        exchange=trial.exchange,
    )
    trace = trace_of_turns(store, (first, *trial.later_turns), case, hints)
    return replace(trace, _refusal=trial.cut_short) if trace and trial.cut_short else trace


def trace_of_turns(
    store: "Store",
    turns: Sequence[KeptTurn],
    case: Case,
    hints: Hints,
    spans: Mapping[str, Sequence[Span]] | None = None,
) -> Trace | None:
    """`spans` has those of the turns' traces, where they were read already."""
    ids = {turn.trace_id for turn in turns if turn.trace_id and turn.recorded is None}
    spans = store.spans_of(ids) if spans is None and ids else spans or {}
    agents = {id: {t.span_id: t for t in assemble(spans.get(id, ()), hints)} for id in ids}
    traces = []
    for turn in turns:
        if turn.recorded is not None:
            asked = case if turn.question is None else Case(question=turn.question)
            trace = reported_trace(turn.recorded, asked, hints)
            traces.append(joined(trace, turn.exchange, store, hints) if turn.exchange else trace)
        elif found := _among(agents.get(turn.trace_id or "", {}), turn.span_id):
            traces.append(found)
        else:
            return None
    traces[0] = as_asked(traces[0], case)
    return conversation_of(with_lost_turns_noted(traces, case))


def _among(agents: Mapping[str, Trace], span_id: str | None) -> Trace | None:
    # A span that arrives late may become the new top of a trace with one agent.
    return agents.get(span_id or "") or (next(iter(agents.values())) if len(agents) == 1 else None)


def with_lost_turns_noted(turns: Sequence[Trace], case: Case) -> list[Trace]:
    """A turn's history shows whether the user said something for which there is no trace."""
    noted = list(turns)
    before = None
    for index, turn in enumerate(turns):
        # Only the end of a history matters, and each may be as long as the conversation.
        said = _users_words(turn.history[-_RECENT:] if index else turn.history)
        if before is None:
            opening = question_key(case.question)
            is_lost = (
                not case.history
                and opening in said
                and opening != question_key(turn.question or "")
            )
        else:
            is_lost = before in said and said[-1] != before
        if is_lost and turn.gap is None:
            noted[index] = replace(turn, gap="the trace of an earlier turn never arrived")
        before = question_key(turn.question or "")
    return noted


def as_asked(trace: Trace, case: Case) -> Trace:
    """A trace that did not record what it was asked was asked the case."""
    if trace.question is not None or trace.content_hidden:
        return trace
    return replace(trace, question=case.question, history=trace.history or case.history)


def doubted(trace: Trace, case: Case, searching_agents: Container[str]) -> Trace:
    """Marks a trace that shows no search though its agent searches: a span may have been lost."""
    if trace.lookups or trace.has_lookups or trace.gap or trace.name not in searching_agents:
        return trace
    if case.expected_actions is not None:
        turns = tuple(replace(turn, has_lookups=True) for turn in trace.turns)
        return replace(trace, has_lookups=True, turns=turns)
    if _needs_evidence(case) or case.expected_tools:
        return replace(trace, gap="it shows no search, and this agent's other traces do")
    return trace
