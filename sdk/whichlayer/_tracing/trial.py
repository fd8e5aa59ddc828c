"""The trace of one trial of an evaluation, and finding the one that the current code works for."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextvars import ContextVar
from typing import TYPE_CHECKING

from opentelemetry.context import get_current

from whichlayer._content import OPEN
from whichlayer._tracing.call import CALL, CallRecorder, StepCall
from whichlayer._tracing.open_trace import OpenTrace
from whichlayer._tracing.process_state import ActiveRun
from whichlayer._tracing.replaying import Invocation, Player

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import ReadableSpan
    from opentelemetry.trace import Tracer, TracerProvider

# An agent that searches in an endless loop must not use up the memory before its time limit.
MAX_TRIAL_SPANS = 50_000


class TrialTrace(OpenTrace):
    """It keeps its spans in memory."""

    is_trial = True
    root: StepCall

    def __init__(self, run: ActiveRun, provider: TracerProvider, tracer: Tracer) -> None:
        super().__init__(provider, tracer, OPEN, None)
        # Later turns need the true text. The runner masks a trial whole, once it has ended.
        self.masker = None
        self.run = run
        self.finished = False
        self.was_stopped = False
        """It was finished by us, as at the time limit, and not by the agent."""
        self.is_later_turn = False
        self.blocked: BaseException | None = None
        self.make_recorder: Callable[[Invocation], CallRecorder] | None = None
        self.player: Player | None = None
        self.refusal: str | None = None
        """Why a replay could not go on."""
        self.guarded: set[str] = set()
        """The tools that a hooked framework was asked for, or had on offer."""
        self.has_tools = False
        """A hooked framework had some tool on offer."""
        self.agents: list[StepCall] = []
        """The decorated agents that have no other above them."""
        self.open_calls: dict[object, StepCall] = {}
        """By span."""
        self.spans: list[ReadableSpan] = []
        self.open_foreign: dict[tuple[int, int], ReadableSpan] = {}
        self.foreign_spans: list[ReadableSpan] = []
        self.told_again: set[tuple[int, int]] = set()
        """The traced model calls that the agent has also reported by hand."""

    def admit(self) -> bool:
        if self.finished:
            return False
        self.own += 1
        return self.own + self.foreign <= MAX_TRIAL_SPANS

    def opened(self, call: StepCall) -> None:
        self.open_calls[call.span] = call
        if (
            call.step.kind == "agent"
            and call.parent
            and (call.parent.agent or call.parent) is self.root
        ):
            self.agents.append(call)

    def closed(self, span: ReadableSpan, ours: Collection[str] | None, outermost: bool) -> None:
        del self.open_calls[span]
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


# Not in OpenTelemetry's context: a framework that starts an empty one must not unblock writes.
TRIAL: ContextVar[TrialTrace | None] = ContextVar("whichlayer_trial", default=None)

open_trials: dict[int, TrialTrace] = {}
"""By trace id."""


def current_call() -> StepCall | None:
    call = get_current().get(CALL)
    if isinstance(call, StepCall):
        return call
    trial = TRIAL.get()
    return None if trial is None else trial.root


def current_trial() -> TrialTrace | None:
    call = current_call()
    return call.trace if call and isinstance(call.trace, TrialTrace) else TRIAL.get()
