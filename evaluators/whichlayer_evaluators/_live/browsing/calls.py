"""The agent calls of one trace. An application may make several under one request's span."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from whichlayer_collector import Trace
from whichlayer_collector._store import Feedback, LiveScore, Store


@dataclass(frozen=True, slots=True)
class ScoredCall:
    trace: Trace
    score: LiveScore | None
    """None where the monitor has not scored it."""
    number: int = 1
    count: int = 1
    """Of the calls in its trace."""
    feedback: Feedback | None = None
    """The user's, on the whole trace."""

    @property
    def failed(self) -> bool:
        return bool(self.score and self.score.failed)

    @property
    def session(self) -> str | None:
        return self.trace.tags.get("session") or None


def calls_in(agents: Sequence[Trace], scores: Iterable[LiveScore]) -> list[ScoredCall]:
    """`agents` are those of one trace id. `scores` may be of other traces too."""
    own = {score.span_id: score for score in scores if score.trace_id == agents[0].id}
    if len(agents) == len(own) == 1:
        # A span that arrives late may become the new top of a trace with one agent.
        return [ScoredCall(agents[0], next(iter(own.values())))]
    return [
        ScoredCall(agent, own.get(agent.span_id), number, len(agents))
        for number, agent in enumerate(agents, 1)
    ]


def with_feedback(store: Store, calls: Sequence[ScoredCall]) -> list[ScoredCall]:
    given = store.feedback.of({call.trace.id for call in calls})
    return [replace(call, feedback=given.get(call.trace.id)) for call in calls]


def chosen_call(calls: Sequence[ScoredCall], span_id: str, number: int | None) -> ScoredCall | None:
    """By its span or its number. With neither it is the first that failed, or else the first."""
    if number is not None:
        return calls[number - 1] if number <= len(calls) else None
    if span_id and len(calls) > 1:
        return next((call for call in calls if call.trace.span_id == span_id.lower()), None)
    return next((call for call in calls if call.failed), calls[0])
