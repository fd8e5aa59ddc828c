"""What the spans below one outermost span share."""

from __future__ import annotations

from threading import RLock
from typing import TYPE_CHECKING

from whichlayer._content import OPEN, Masker, Privacy

if TYPE_CHECKING:
    from collections.abc import Callable

    from opentelemetry.sdk.trace import ReadableSpan
    from opentelemetry.trace import Tracer, TracerProvider

    from whichlayer._export import Batches
    from whichlayer._tracing.call import Call
    from whichlayer._tracing.light import LightTracer
    from whichlayer._tracing.process_state import Run
    from whichlayer._tracing.replaying import Invocation, Player, Tape

# An agent that searches in an endless loop must not use up the memory before its time limit.
MAX_TRIAL_SPANS = 50_000


class Ledger:
    """Counts the spans as they start, and passes them on as they end."""

    __slots__ = (
        "batches",
        "foreign",
        "lock",
        "masker",
        "own",
        "privacy",
        "provider",
        "tags",
        "tracer",
    )

    def __init__(
        self,
        provider: TracerProvider,
        tracer: Tracer | LightTracer,
        privacy: Privacy,
        batches: Batches | None,
    ) -> None:
        self.provider = provider
        self.tracer = tracer
        self.privacy = privacy
        self.masker: Masker | None = Masker()
        self.batches = batches
        self.own = 0
        self.foreign = 0
        self.tags: dict[str, object] = {}
        # Re-entrant, because the garbage collector can end a stream's span at any moment.
        self.lock = RLock()

    def admit(self) -> bool:
        """Count one span of ours, and say whether to record it."""
        self.own += 1
        return True

    def opened(self, call: Call) -> None:
        pass

    def closed(self, call: Call, span: ReadableSpan) -> None:
        if self.batches is None:
            return
        if call.written_on:
            self.batches.add_unredacted(
                span, self.privacy, self.masker, call.attributes, call.outermost
            )
        else:
            self.batches.add(span, call.outermost)

    def admit_foreign(self, span: ReadableSpan) -> bool:
        # Where delivery is the application's, it may filter other libraries' spans on purpose.
        if self.batches is None:
            return False
        self.foreign += 1
        return True

    def closed_foreign(self, span: ReadableSpan) -> None:
        if self.batches is not None:
            self.batches.add_unredacted(span, self.privacy, self.masker)


class Trial(Ledger):
    """The ledger of one trial, which keeps its spans in memory."""

    root: Call

    def __init__(self, run: Run, provider: TracerProvider, tracer: Tracer) -> None:
        super().__init__(provider, tracer, OPEN, None)
        # Later turns need the true text. The runner masks a trial whole, once it has ended.
        self.masker = None
        self.run = run
        self.finished = False
        self.is_later_turn = False
        self.blocked: BaseException | None = None
        self.recorder: Callable[[Invocation], Tape] | None = None
        self.player: Player | None = None
        self.refusal: str | None = None
        """Why a replay could not go on."""
        self.guarded: set[str] = set()
        """The tools that a hooked framework was asked for, or had on offer."""
        self.agents: list[Call] = []
        """The decorated agents that have no other above them."""
        self.open_calls: dict[Call, None] = {}
        self.spans: list[ReadableSpan] = []
        self.open_foreign: dict[tuple[int, int], ReadableSpan] = {}
        self.foreign_spans: list[ReadableSpan] = []

    def admit(self) -> bool:
        if self.finished:
            return False
        self.own += 1
        return self.own + self.foreign <= MAX_TRIAL_SPANS

    def opened(self, call: Call) -> None:
        self.open_calls[call] = None
        if (
            call.step.kind == "agent"
            and call.parent
            and (call.parent.agent or call.parent) is self.root
        ):
            self.agents.append(call)

    def closed(self, call: Call, span: ReadableSpan) -> None:
        del self.open_calls[call]
        self.spans.append(span)

    def admit_foreign(self, span: ReadableSpan) -> bool:
        with self.lock:
            if self.finished:
                return False
            self.foreign += 1
            if self.own + self.foreign > MAX_TRIAL_SPANS:
                return False
            self.open_foreign[span_key(span)] = span
            return True

    def closed_foreign(self, span: ReadableSpan) -> None:
        with self.lock:
            if self.open_foreign.pop(span_key(span), None) is not None:
                self.foreign_spans.append(span)


def span_key(span: ReadableSpan) -> tuple[int, int]:
    return span.context.trace_id, span.context.span_id
