"""One call of a step, from the start of its span to the end."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any, cast

from opentelemetry.context import Context, get_current
from opentelemetry.trace import get_current_span, set_span_in_context

from whichlayer import _attributes as names
from whichlayer._content import UnreadableError, Writer
from whichlayer._tracing.endings import write_error
from whichlayer._tracing.ledger import Ledger, Trial
from whichlayer._tracing.light import LightSpan
from whichlayer._tracing.notes import Notes, write_tags
from whichlayer._tracing.process_state import CALL, TRIAL, state, warn_once
from whichlayer._tracing.replaying import Tape
from whichlayer._tracing.step import Attributes, Step

NO_RESULT: Any = object()

_NAMING = frozenset({names.NAME, names.AGENT_NAME, names.TOOL_NAME, names.SOURCE})

Inputs = Callable[[Any, Any], tuple[object, Mapping[str, object]]]
"""From a call's positional and keyword arguments to its subject and its named arguments."""


class Muted:
    """The outermost call of a trace that was not sampled. Nothing below it is recorded."""

    __slots__ = ("context",)

    def __init__(self, context: Context) -> None:
        self.context = Context({**context, CALL: self})

    def end(
        self, result: object = NO_RESULT, error: BaseException | None = None, streamed: bool = False
    ) -> None:
        pass


class Call:
    __slots__ = (
        "_notes",
        "agent",
        "attributes",
        "context",
        "ended",
        "ledger",
        "outermost",
        "parent",
        "result",
        "span",
        "step",
        "tape",
        "writer",
        "written_on",
    )

    def __init__(self, step: Step, ledger: Ledger, parent: Call | None, context: Context) -> None:
        self.step = step
        self.ledger = ledger
        self.parent = parent
        self.outermost = parent is None or parent.ledger is not ledger
        self.agent: Call | None = None if parent is None else parent.agent or parent
        """The nearest agent above, or with none, the outermost call."""
        if step.kind == "agent":
            self.agent = None
        self.ended = False
        self.result: object = NO_RESULT
        self._notes: Notes | None = None
        self.tape: Tape | None = None
        self.writer = Writer(ledger.privacy, ledger.masker)
        self.attributes: Attributes = step.fixed.copy()
        title = step.title
        if ledger.privacy.redact is not None or step.name_holds_secret:
            # A `with` block may be named after the data that it works on.
            title = self.writer.whole(title)
            for key in _NAMING & self.attributes.keys():
                self.attributes[key] = self.writer.whole(self.attributes[key])
        self.span = ledger.tracer.start_span(title, context)
        self.context = set_span_in_context(self.span, cast(Context, {**context, CALL: self}))

    @property
    def notes(self) -> Notes:
        """Those of the agent that this call works for."""
        if state.evaluating:
            self.spoil_tapes("it escalates, cites or declares evidence")
        holder = self.agent or self
        if holder._notes is None:
            holder._notes = Notes()
        return holder._notes

    def spoil_tapes(self, why: str) -> None:
        """This call and those above it did something that serving their results would not."""
        call: Call | None = self
        while call is not None:
            if call.tape is not None:
                call.tape.spoil(why)
            call = call.parent

    def unreadable(self, what: str, remedy: str, error: Exception) -> None:
        # Another exception's message may quote the content, so only its type is kept.
        why = str(error) if isinstance(error, UnreadableError) else type(error).__name__
        message = f"the {what} of {self.step.name} could not be read ({why}); see its {remedy}"
        self.attributes[names.UNREADABLE] = message
        warn_once(message)

    def end(
        self,
        result: object = NO_RESULT,
        error: BaseException | str | None = None,
        streamed: bool = False,
    ) -> None:
        """End the span, once. Nothing that goes wrong here reaches the caller."""
        if self.ended:
            return
        written: Attributes = {}
        if self.tape is not None:
            written[names.TAPE] = self.tape.written(result, error, streamed)
        if result is not NO_RESULT:
            self.writer.renew()
            try:
                self.step.write_result(written, result, streamed, self.writer)
            except Exception as fault:
                # A mapper cannot be expected to cope with a stream that broke off.
                if error is None:
                    self.unreadable("result", self.step.remedy, fault)
        with self.ledger.lock:
            if self.ended:
                return
            self.ended = True
            if self.step.kind == "agent" and isinstance(self.ledger, Trial):
                self.result = result
            try:
                self.attributes.update(written)
                self._close(error)
            except Exception as fault:
                warn_once(f"a span of {self.step.name} was lost to a {type(fault).__name__}")

    def _close(self, error: BaseException | str | None) -> None:
        attributes, writer, ledger = self.attributes, self.writer, self.ledger
        span: Any = self.span
        light = type(span) is LightSpan
        # Whatever other code put on the current span has not been redacted.
        self.written_on: bool = not (light and span.plain)
        if error is not None:
            write_error(span, attributes, error, writer)
        if self._notes is not None:
            self._notes.write(attributes, writer)
        # Read at the end, since an agent may import its retrievers while it runs.
        # A trial's root is left out: an undecorated target owes nothing to another's retrievers.
        is_root = isinstance(ledger, Trial) and ledger.root is self
        if state.has_lookups and self.step.kind == "agent" and not is_root:
            attributes[names.HAS_LOOKUPS] = True
        if self.outermost:
            attributes[names.SPAN_COUNT] = ledger.own
            if ledger.foreign:
                attributes[names.FOREIGN_SPAN_COUNT] = ledger.foreign
            if ledger.tags:
                write_tags(attributes, ledger.tags, writer)
        if writer.truncated:
            attributes[names.TRUNCATED] = True
        if writer.hidden:
            attributes[names.CONTENT_HIDDEN] = True
        if light:
            span.finish(attributes)
        else:
            _set_attributes(span, attributes)
            span.end()
        if light or hasattr(span, "resource") or isinstance(ledger, Trial):
            ledger.closed(self, span)


def _set_attributes(span: Any, attributes: Attributes) -> None:
    """Ours are scalars already. Within its limits, the SDK's checks of them only cost time."""
    bounded = getattr(span, "_attributes", None)
    held = getattr(bounded, "_dict", None)
    most = getattr(bounded, "maxlen", 0)
    if (
        isinstance(held, dict)
        and not held
        and getattr(bounded, "max_value_len", 0) is None
        and (most is None or len(attributes) <= most)
        and span.is_recording()
    ):
        held.update(attributes)
    else:
        span.set_attributes(attributes)


def current_call() -> Call | None:
    call = get_current().get(CALL)
    if isinstance(call, Call):
        return call
    trial = TRIAL.get()
    return None if trial is None else trial.root


def current_trial() -> Trial | None:
    call = current_call()
    return call.ledger if call and isinstance(call.ledger, Trial) else TRIAL.get()


def begin(step: Step, inputs: Inputs, args: object, kwargs: object) -> Call | Muted | None:
    """Start a step's span. None means that there is nothing to record and nothing to undo."""
    try:
        call = _start(step)
    except Exception as fault:
        warn_once(f"a span of {step.name} was lost to a {type(fault).__name__}")
        return None
    if type(call) is Call:
        try:
            subject, arguments = inputs(args, kwargs)
            if step.kind == "agent" and type(call.ledger) is Trial and call.ledger.is_later_turn:
                # The earlier turns have spans of their own.
                arguments = {**arguments, "history": None}
            step.write_inputs(call.attributes, subject, arguments, call.writer)
        except Exception as fault:
            call.unreadable("arguments", "question=" if step.kind == "agent" else "query=", fault)
    return call


def _start(step: Step) -> Call | Muted | None:
    context = get_current()
    parent = context.get(CALL)
    if not isinstance(parent, Call):
        trial = TRIAL.get()
        if trial is None:
            return None if parent is not None else _start_outermost(step, context)
        parent = trial.root
    ledger = parent.ledger
    above = get_current_span(context)
    if above is not parent.span and not _records_below(above, parent):
        context = set_span_in_context(parent.span, context)
    if step.kind == "agent" and (parent.agent or parent).step.kind != "agent":
        # An outermost agent is a trace in its own right, so it counts its own spans.
        tags = ledger.tags
        ledger = Ledger(ledger.provider, ledger.tracer, ledger.privacy, ledger.batches)
        ledger.tags.update(tags)
    with ledger.lock:
        if not ledger.admit():
            return None
        call = Call(step, ledger, parent, context)
        ledger.opened(call)
    return call


def _records_below(span: Any, parent: Call) -> bool:
    """Whether another library's span can stand between a call and its parent."""
    return bool(span.is_recording()) and (
        isinstance(parent.ledger, Trial)
        or span.get_span_context().trace_id == parent.span.get_span_context().trace_id
    )


def _start_outermost(step: Step, context: Context) -> Call | Muted | None:
    if state.runs:
        for run in state.runs:
            run.strays += 1
        return None
    setup = state.setup
    if setup is None or (setup.batches is None and state.joined is None):
        return None
    if (tracer := state.joined or setup.tracer) is None:
        return None
    if setup.sample_rate < 1 and not _sampled(setup.sample_rate, context):
        return Muted(context)
    batches = None if state.joined and setup.is_sent_by_application() else setup.batches
    ledger = Ledger(setup.provider, tracer, setup.privacy, batches)
    ledger.own = 1
    call = Call(step, ledger, None, context)
    if not call.span.is_recording():
        return Muted(call.context)
    return call


def _sampled(rate: float, context: Context) -> bool:
    """By the trace's id where it has one, so that every part of a trace is treated alike."""
    trace_id = get_current_span(context).get_span_context().trace_id
    draw = trace_id % 2**56 if trace_id else int.from_bytes(os.urandom(7))
    return draw < rate * 2**56
