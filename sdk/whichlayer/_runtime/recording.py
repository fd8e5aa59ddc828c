"""The recording of one trial."""

import contextvars
import operator
import time
from asyncio import CancelledError
from collections.abc import Mapping, Sequence

import orjson
from opentelemetry.context import Context, attach, get_current
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.trace import (
    INVALID_SPAN,
    NonRecordingSpan,
    SpanContext,
    TraceFlags,
    set_span_in_context,
)

from whichlayer import _attributes as names
from whichlayer._content import OPEN, ValueWriter, fields_of, words_of
from whichlayer._export import copied
from whichlayer._guard import guard, note_running_loop
from whichlayer._providers import forget
from whichlayer._tracing import (
    NO_RESULT,
    TRIAL,
    DeclaredStep,
    StepCall,
    TrialTrace,
    is_cancellation,
    open_trials,
    state,
)


class Recording:
    """A new trace whose root is an agent span, so that an undecorated agent has one too.

    With `after`, it is the next turn of that conversation: another root in the same trace.
    """

    def __init__(
        self,
        trial: TrialTrace,
        question: str,
        history: Sequence[Mapping[str, object]],
        tags: Mapping[str, str],
        after: "Recording | None" = None,
    ) -> None:
        self._trial = trial
        self._strays_before = trial.run.strays
        self.keeps_fields = False
        """Whether a structured result is kept whole, beside its words."""
        trial.tags.update(tags)
        trial.admit()
        trial.is_later_turn = after is not None
        above = INVALID_SPAN if after is None else _in_no_span(after.trace_id)
        context: Context = set_span_in_context(above, get_current())
        root = trial.root = StepCall(DeclaredStep("agent", "agent"), trial, None, context)
        trial.opened(root)
        root.step.write_inputs(root.attributes, question, {"history": list(history)}, root.writer)
        self._ids = root.span.get_span_context()
        self.trace_id: str = f"{self._ids.trace_id:032x}"
        open_trials[self._ids.trace_id] = trial

    def expect_lookups(self) -> None:
        """Note that the agent's tools are traced, if any were declared: no span means no call."""
        if state.has_lookups:
            self._trial.root.attributes[names.HAS_LOOKUPS] = True

    def context(self) -> contextvars.Context:
        """A copy of the caller's context, in which the agent's work belongs to this trial."""
        context = contextvars.copy_context()
        context.run(attach, self._trial.root.context)
        context.run(TRIAL.set, self._trial)
        return context

    def finish(
        self,
        *,
        result: object = None,
        error: BaseException | str | None = None,
        streamed: bool = False,
    ) -> list[ReadableSpan]:
        """End the trial and give its spans. Those still open end as cancelled.

        `result` is what the target returned, or with `streamed` the list of its items.
        A cancellation ends the trial as cancelled, any other error as failed.
        """
        trial, root = self._trial, self._trial.root
        guard.collect()
        if not trial.run.allow_writes:
            note_running_loop()
        with trial.lock:
            if trial.finished:
                raise RuntimeError("this trial has already finished")
            trial.was_stopped = stopped = is_cancellation(error)
            trial.finished = True
            del open_trials[self._ids.trace_id]
            still_open = [call for call in trial.open_calls.values() if call is not root]
            for call in reversed(still_open):
                call.end(error=CancelledError())
            foreign = [*trial.foreign_spans, *trial.open_foreign.values()]
            forget(trial.open_foreign)
            trial.open_foreign.clear()
        now = time.time_ns()
        if stopped or still_open:
            trial.run.cut_off = True
        if trial.refusal is not None:
            error = root.attributes[names.REFUSAL] = trial.refusal
        elif trial.blocked is not None:
            error = trial.blocked
        elif stopped:
            root.attributes[names.ENDING] = names.CANCELLED
            error = str(error) or "cancelled"
        if trial.run.strays > self._strays_before:
            root.attributes[names.STRAYS] = True
        if trial.has_tools:
            root.attributes[names.HAS_LOOKUPS] = True
        if trial.guarded:
            root.attributes[names.GUARDED] = sorted(trial.guarded)
        if self.keeps_fields and fields_of(result) is not None:
            root.attributes[names.OUTPUT] = ValueWriter(OPEN).json(result)
        if self._stand_for_agent(result, streamed) or result is None:
            result = NO_RESULT
        root.end(result, error, streamed)
        spans = [copied(span, OPEN, below=self._ids, cut_off_at=now) for span in foreign]
        spans += [
            span
            if span.context.trace_id == self._ids.trace_id
            else copied(span, OPEN, below=self._ids)
            for span in trial.spans
        ]
        # Work that outlives the trial still holds it, and should not hold all of this.
        trial.spans, trial.foreign_spans, trial.agents = [], [], []
        return spans

    def _stand_for_agent(self, result: object, streamed: bool) -> bool:
        """Let the root speak for the decorated agent, and say whether it took its answer too.

        That agent is the only one below the root, or else the last whose result the target
        passed on. A target that changed the result into other text has the last word.
        """
        root, agents = self._trial.root, self._trial.agents
        passed_on = [agent for agent in agents if _same(agent.result, result, streamed)]
        if not passed_on and len(agents) != 1:
            return False
        agent = (passed_on or agents)[-1]
        root.attributes[names.STANDS_FOR] = f"{agent.span.get_span_context().span_id:016x}"
        root.notes.escalated |= agent.notes.escalated
        root.notes.reason = root.notes.reason or agent.notes.reason
        root.notes.citations += agent.notes.citations
        taken = [names.NAME, names.AGENT_NAME, names.HAS_LOOKUPS]
        if agent.step.asks and names.INPUT_MESSAGES in agent.attributes:
            root.attributes[names.INPUT_MESSAGES] = _with_question_of(agent, root)
        answered = bool(passed_on) or not (streamed or result is None or _has_words(result))
        if answered:
            taken.append(names.OUTPUT_MESSAGES)
        root.attributes.update({k: agent.attributes[k] for k in taken if k in agent.attributes})
        return answered


def _in_no_span(trace_id: str) -> NonRecordingSpan:
    """A parent that only lends its trace id."""
    sampled = TraceFlags(TraceFlags.SAMPLED)
    return NonRecordingSpan(SpanContext(int(trace_id, 16), 1, is_remote=True, trace_flags=sampled))


def _has_words(result: object) -> bool:
    try:
        return words_of(result) is not None
    except Exception:
        return False


def _same(returned: object, result: object, streamed: bool) -> bool:
    if streamed and isinstance(returned, list) and isinstance(result, list):
        return len(returned) == len(result) and all(map(operator.is_, returned, result))
    return returned is result


def _with_question_of(agent: StepCall, root: StepCall) -> str:
    """The case's earlier turns, then the question as the agent's `question=` gave it."""
    earlier = orjson.loads(root.attributes[names.INPUT_MESSAGES])[:-1]
    *own, question = orjson.loads(agent.attributes[names.INPUT_MESSAGES])
    return orjson.dumps([*(earlier or own), question]).decode()
