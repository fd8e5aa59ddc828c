"""The collected traces that share a session, as the turns of a conversation."""

from dataclasses import dataclass

from whichlayer_collector import Trace
from whichlayer_collector._dialects import MOST_TURNS, Hints, assemble
from whichlayer_collector._store import Search, Store
from whichlayer_evaluators._live.browsing.calls import ScoredCall, calls_in, with_feedback

_TRACES_A_PAGE = 50


@dataclass(frozen=True, slots=True, kw_only=True)
class ConversationPage:
    """The part of it that one page holds."""

    turns: dict[int, ScoredCall]
    """By number. Each trace on an earlier page counts as one turn."""
    asked_for: int
    """The turn by which it was found."""
    earlier: str | None
    later: str | None
    """The ids of the traces just before and after this part."""
    is_counted_from_start: bool
    """False where the session has more traces than a conversation may."""

    @property
    def trace(self) -> Trace:
        return Trace(turns=tuple(call.trace for call in self.turns.values()))

    @property
    def failed(self) -> list[int]:
        return [number for number, call in self.turns.items() if call.failed]

    @property
    def wrong_turn(self) -> int | None:
        """The one asked for if the monitor failed it, or else the first that it failed."""
        failed = self.failed
        return self.asked_for if self.asked_for in failed else next(iter(failed), None)

    @property
    def opened_turn(self) -> int | None:
        """The one that went wrong, by the monitor's score or else by the user's thumb."""
        down = [n for n, c in self.turns.items() if c.feedback and c.feedback.thumb == "down"]
        return self.wrong_turn or (
            self.asked_for if self.asked_for in down else min(down, default=None)
        )

    def failed_steps(self) -> list[tuple[int, str | None]]:
        """The turn and span id of the last step with an error, where its layer is blamed."""
        found = {
            number: step.span_id
            for number, call in self.turns.items()
            for step in call.trace.steps
            if step.error and call.score and (call.score.crashed or call.score.layer == step.kind)
        }
        return list(found.items())


def conversation_around(
    store: Store, call: ScoredCall, session: str, hints: Hints
) -> ConversationPage:
    asked = call.trace
    tags = (("session", session),)
    places = store.summaries.places(MOST_TURNS + 1, Search(tags=tags))
    is_whole = len(places) <= MOST_TURNS
    if not is_whole and asked.start_ns < places[-1][0]:
        earlier = Search(tags=tags, until_ns=asked.start_ns + 1)
        places = store.summaries.places(MOST_TURNS, earlier)
    # Its own summary may not be written yet.
    starts = {asked.id: asked.start_ns} | {id: start_ns for start_ns, id in places}
    ids = sorted(starts, key=lambda id: (starts[id], id))
    first = ids.index(asked.id) // _TRACES_A_PAGE * _TRACES_A_PAGE
    page, later = ids[first : first + _TRACES_A_PAGE], ids[first + _TRACES_A_PAGE :]
    scores = store.summaries.scores_of(page)
    calls = [
        each
        for spans in store.spans_of(page).values()
        if spans
        for each in calls_in(assemble(spans, hints, priced=False), scores)
    ]
    calls = [each for each in calls if each.session == session] or [call]
    # Where clocks cannot tell two turns apart, the one with less history came first.
    calls.sort(key=lambda each: (each.trace.start_ns, len(each.trace.history), each.trace.id))
    turns = dict(enumerate(with_feedback(store, calls), first + 1))
    own = (n for n, c in turns.items() if (c.trace.id, c.number) == (asked.id, call.number))
    return ConversationPage(
        turns=turns,
        asked_for=next(own, first + 1),
        earlier=ids[first - 1] if first else None,
        later=later[0] if later else None,
        is_counted_from_start=is_whole,
    )
