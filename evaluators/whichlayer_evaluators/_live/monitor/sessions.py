"""The earlier turns of live conversations, whose evidence a later reply may draw on."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace

from whichlayer_collector import Trace
from whichlayer_collector._dialects import Hints, assemble
from whichlayer_collector._store import LiveScore, Store
from whichlayer_evaluators._scoring.conversations import as_a_later_turn
from whichlayer_evaluators._scoring.verifier import Memory, claims, without_reasoning

MOST_EARLIER_TURNS = 50
_MOST_KEPT = 2000

_Key = tuple[str, str]


class EarlierTurns:
    """Reads them from the store, and keeps the latest so that each is read once."""

    def __init__(self, store: Store, hints: Hints) -> None:
        self._store, self._hints = store, hints
        self._traces: OrderedDict[_Key, Trace] = OrderedDict()
        self._unsaved: dict[str, dict[_Key, LiveScore]] = {}
        self._lock = threading.Lock()

    def new_batch(self) -> None:
        """The scores of the last one are in the store by now."""
        self._unsaved = {}

    def scored(self, trace: Trace, score: LiveScore) -> None:
        if score.conversation is not None:
            self._unsaved.setdefault(score.conversation, {})[trace.id, trace.span_id] = score
            self._keep(trace)

    def with_earlier_turns(self, trace: Trace, *, judged: bool = False) -> Trace:
        if not (session := trace.tags.get("session")) or not (
            earlier := self._before(session, trace)
        ):
            return trace
        memory = Memory(earlier[0][0], whole=judged)
        for turn, score in earlier:
            check = score.checks.get("faithfulness")
            was_supported = check is not None and check.status == "pass"
            made = claims(without_reasoning(turn.answer or "")) if was_supported else ()
            memory.add(turn, (claim.text for claim in made))
        return memory.recalled_in(as_a_later_turn(trace, [turn for turn, _ in earlier]))

    def _before(self, session: str, trace: Trace) -> list[tuple[Trace, LiveScore]]:
        saved = self._store.live.turns_before(session, trace.start_ns, MOST_EARLIER_TURNS)
        scores = {(s.trace_id, s.span_id): s for s in saved} | self._unsaved.get(session, {})
        earlier = [score for score in scores.values() if score.start_ns < trace.start_ns]
        earlier = sorted(earlier, key=lambda score: score.start_ns)[-MOST_EARLIER_TURNS:]
        found = self._read([(score.trace_id, score.span_id) for score in earlier])
        return [(turn, score) for turn, score in zip(found, earlier, strict=True) if turn]

    def _read(self, keys: Sequence[_Key]) -> list[Trace | None]:
        if unread := {key[0] for key in keys if key not in self._traces}:
            for spans in self._store.spans_of(unread).values():
                for trace in assemble(spans, self._hints, priced=False):
                    self._keep(trace)
        return [self._traces.get(key) for key in keys]

    def _keep(self, trace: Trace) -> None:
        # A model's prompt repeats the whole conversation, and is no evidence.
        steps = tuple(step for step in trace.steps if step.prompt is None)
        with self._lock:
            self._traces[trace.id, trace.span_id] = replace(trace, steps=steps)
            if len(self._traces) > _MOST_KEPT:
                self._traces.popitem(last=False)
