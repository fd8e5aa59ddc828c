"""Recent conversations from the store."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from whichlayer_collector import Trace
from whichlayer_collector._dialects import assemble
from whichlayer_collector._store import Search, Store
from whichlayer_evaluators._curation.sampling.drawing import MOST_QUESTIONS
from whichlayer_evaluators._curation.sampling.user_question import UserQuestion
from whichlayer_evaluators._curation.suggesting import split_session
from whichlayer_evaluators._live.monitor import TRIAL, why_left_out
from whichlayer_evaluators._settings import Settings

_BATCH = 200


def live_questions(
    store: Store,
    settings: Settings,
    since_ns: int | None,
    *,
    most: int = MOST_QUESTIONS,
    most_traces: int | None = None,
) -> list[UserQuestion]:
    """One for each of the newest conversations, whether or not the monitor has scored it.

    One whose answer the user did not wait for was asked all the same. Reading stops after `most`
    turns, or after `most_traces` traces of any kind.
    """
    sessions: defaultdict[object, list[Trace]] = defaultdict(list)
    for turn in islice(_turns(store, settings, since_ns, most_traces), most + 1):
        sessions[turn.tags.get("session") or (turn.id, turn.span_id)].append(turn)
    return [
        UserQuestion(
            first.question or "",
            first.id,
            first.history,
            time_ns=first.start_ns,
            follow_ups=tuple(turn.question or "" for turn in later),
            span_id=first.span_id,
        )
        for turns in sessions.values()
        for first, *later in split_session(turns)
    ]


def _turns(
    store: Store, settings: Settings, since_ns: int | None, most_traces: int | None
) -> Iterator[Trace]:
    """Without their steps, which would fill the memory."""
    store.summaries.refresh()
    hints = settings.hints
    summaries = islice(store.summaries.all(Search(since_ns=since_ns)), most_traces)
    while batch := [summary.trace_id for summary in islice(summaries, _BATCH)]:
        for packed in store.backlog.read(batch):
            spans = [] if packed.is_trial else packed.spans()
            for trace in assemble(spans, hints, priced=False) if spans else ():
                question = (trace.question or "").strip()
                if question and why_left_out(trace, spans) != TRIAL:
                    yield Trace(
                        id=trace.id,
                        span_id=trace.span_id,
                        question=question,
                        history=trace.history,
                        tags=trace.tags,
                        start_ns=trace.start_ns,
                    )
