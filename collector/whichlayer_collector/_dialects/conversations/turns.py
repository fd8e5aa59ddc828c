"""One Trace for a conversation, from the Trace of each turn."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from whichlayer_collector._dialects.assembly import REMEMBERED, total
from whichlayer_collector._trace import Ending, Trace

MOST_TURNS = 2000
TOO_MANY_TURNS = f"the conversation has more than {MOST_TURNS:,} turns, which is the limit"


def conversation_of(traces: Sequence[Trace]) -> Trace:
    """The turns come in order. A single one is its own conversation."""
    turns = list(_as_turns(traces))
    # The user's goodbye may get no reply.
    if unanswered := len(turns) > 1 and _is_empty(turns[-1]):
        turns.pop()
    first, last = turns[0], turns[-1]
    if len(turns) == 1:
        return replace(first, _unanswered=True) if unanswered else first
    answered = next((turn for turn in reversed(turns) if turn.answer is not None), last)
    broken = next((turn for turn in turns if turn.ending._is_failure), last)
    handed = next((turn for turn in turns if turn.escalated), last)
    priced = [turn for turn in turns if turn.cost is not None or turn.input_tokens is not None]
    costs = [turn.cost for turn in priced if turn.cost is not None]
    times = [turn.seconds for turn in turns if turn.seconds is not None]
    return replace(
        first,
        turns=tuple(turns),
        answer=answered.answer,
        fields=answered.fields,
        escalated=handed.escalated,
        escalation_reason=handed.escalation_reason,
        steps=tuple(step for turn in turns for step in turn.steps),
        citations=tuple(citation for turn in turns for citation in turn.citations),
        given=tuple(document for turn in turns for document in turn.given),
        instructions=tuple(dict.fromkeys(text for turn in turns for text in turn.instructions)),
        ending=broken.ending,
        error=broken.error,
        seconds=sum(times) if times else None,
        input_tokens=total(turn.input_tokens for turn in turns),
        output_tokens=total(turn.output_tokens for turn in turns),
        cost=sum(costs) if costs and len(costs) == len(priced) else None,
        span_count=sum(turn.span_count for turn in turns),
        gap=next((f"turn {n}: {turn.gap}" for n, turn in enumerate(turns, 1) if turn.gap), None),
        content_hidden=any(turn.content_hidden for turn in turns),
        _content_switch=next(filter(None, (turn._content_switch for turn in turns)), None),
        _refusal=next((turn._refusal for turn in turns if turn._refusal), None),
        _beside_strays=any(turn._beside_strays for turn in turns),
        _unanswered=unanswered,
        _shows_calls=all(turn._shows_calls for turn in turns),
    )


def _as_turns(traces: Sequence[Trace]) -> Iterator[Trace]:
    """What one turn shows of how the agent is traced holds for the others."""
    if len(traces) == 1:
        yield traces[0]
        return
    has_lookups = any(
        trace.has_lookups or (trace.lookups and not trace.reported) for trace in traces
    )
    records_replies = any(trace.answer is not None for trace in traces)
    for number, trace in enumerate(traces, 1):
        said_nothing = records_replies and trace.question is not None and trace.answer is None
        yield replace(
            trace,
            steps=tuple(replace(step, turn=number) for step in trace.steps),
            # Each later prompt repeats the results that the earlier turns already show.
            given=tuple(d for d in trace.given if number == 1 or d.source != REMEMBERED),
            has_lookups=has_lookups,
            content_hidden=trace.content_hidden and not said_nothing,
        )


def _is_empty(turn: Trace) -> bool:
    did_nothing = not (turn.answer or turn.lookups or turn.escalated)
    return did_nothing and turn.ending is Ending.OK and not (turn.gap or turn.content_hidden)
