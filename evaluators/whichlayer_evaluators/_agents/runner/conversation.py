"""One trial in progress: its turns so far, and its end, which comes exactly once."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from whichlayer._content import Masker
from whichlayer._tracing import Player
from whichlayer_collector import Trace
from whichlayer_collector._dialects import Hints, assemble, conversation_of
from whichlayer_collector._otlp import decode_spans, masked_request
from whichlayer_evaluators._agents.recordings import masked_tape
from whichlayer_evaluators._agents.runner.agent_call import AgentCall
from whichlayer_evaluators._agents.users import Said, User
from whichlayer_evaluators._model import Case, InputError, is_conversation


class Replaying(Player, Protocol):
    """What a replayed trial takes from the stored one, beside its calls."""

    @property
    def said(self) -> Sequence[Said]: ...

    @property
    def trial(self) -> int:
        """The stored trial's number."""

    def begin_turn(self, turn: int) -> None: ...

    def briefing(self, from_setup: Mapping[str, object]) -> list[dict[str, Any]]:
        """Messages to add to the history before this turn. It is called inside the turn."""


@dataclass(frozen=True, slots=True)
class Attempt:
    case: Case
    trial: int
    turns: Sequence[Trace]
    """Empty where the agent was never called. `user.cut_short` then says why."""
    spans: bytes
    """A serialised OTLP request."""
    user: User
    player: Replaying | None = None
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """The values that its spans showed to be secret."""

    @property
    def trace(self) -> Trace:
        trace = conversation_of(self.turns) if self.turns else Trace()
        return replace(trace, _refusal=trace._refusal or self.user.cut_short)


class Conversation:
    def __init__(
        self,
        case: Case,
        number: int,
        user: User,
        player: Replaying | None,
        hints: Hints,
        on_end: Callable[["Conversation"], None],
    ) -> None:
        self.case, self.number, self.user, self.player = case, number, user, player
        self.calling: AgentCall | None = None
        """The turn whose agent this conversation's thread is running."""
        self.fault: Exception | None = None
        """Raised by `attempt`, in the thread that can report it."""
        self._hints, self._on_end = hints, on_end
        self._turns: list[AgentCall] = []
        self._read: list[tuple[Trace, bytes]] = []
        self._turn_ended = threading.Event()
        self._ending = threading.Lock()

    @property
    def cut_off(self) -> bool:
        """Its thread is in an agent that must be stopped."""
        turn = self.calling
        return turn is not None and turn.cut_off

    @property
    def discarded(self) -> bool:
        return any(turn.discarded for turn in self._turns[-1:])

    def begin(self, turn: AgentCall) -> None:
        self._turn_ended.clear()
        self._turns.append(turn)
        # The run may have been stopped while the user was thinking.
        if self._ending.locked():
            turn.cut("the run was stopped")

    def turn_ended(self, turn: AgentCall) -> None:
        """A turn that was cut off may never give its thread back, so it ends the trial here."""
        if turn.cut_off:
            self.end()
        self._turn_ended.set()

    def goes_on(self, vet: Callable[[Sequence[Trace]], None]) -> bool:
        """Wait for the turn to end, and let the user answer it unless `vet` raises."""
        # Wakes now and then: a Ctrl-C that lands on another thread is handled only when we run.
        while not self._turn_ended.wait(0.2):
            pass
        if self._ending.locked() or not is_conversation(self.case):
            return False
        self._read.append(self._trace_of(self._turns[-1]))
        vet([self._read[-1][0]])
        return self.user.goes_on(self._read[-1][0])

    def end(self) -> None:
        if self._ending.acquire(blocking=False):
            self._on_end(self)

    def abandon(self) -> None:
        self.end()
        for turn in self._turns[-1:]:
            turn.cut("the run was stopped")

    def attempt(self, masker: Masker) -> Attempt:
        """What was recorded, masked. For a trial that has ended."""
        if self.fault is not None:
            raise self.fault
        read = [*self._read, *map(self._trace_of, self._turns[len(self._read) :])]
        read = self._masked(read, masker)
        # Serialised requests that are joined end to end read as one.
        spans = b"".join(spans for _, spans in read)
        turns = [trace for trace, _ in read]
        return Attempt(self.case, self.number, turns, spans, self.user, self.player, masker.known)

    def _masked(self, read: list[tuple[Trace, bytes]], masker: Masker) -> list[tuple[Trace, bytes]]:
        masked = [masked_request(spans, masker, masked_tape) for _, spans in read]
        if masker.known and len(read) > 1:
            # The user may say in one turn what a call of the next shows to be a secret.
            known = Masker(known=masker.known)
            masked = [masked_request(spans, known, masked_tape) for spans in masked]
        pairs = zip(read, masked, strict=True)
        return [turn if spans is turn[1] else self._assembled(spans) for turn, spans in pairs]

    def _trace_of(self, turn: AgentCall) -> tuple[Trace, bytes]:
        return self._assembled(turn.spans())

    def _assembled(self, spans: bytes) -> tuple[Trace, bytes]:
        if not (traces := assemble(decode_spans(spans), self._hints)):
            raise InputError(
                f"no spans were recorded for case '{self.case.id}', so there is nothing to score. "
                "Check that nothing turns OpenTelemetry off, such as OTEL_SDK_DISABLED."
            )
        return traces[0], spans
