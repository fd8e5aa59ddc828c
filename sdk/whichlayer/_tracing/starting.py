"""Starting a step's span, in the trace that it belongs to."""

import os
from typing import Any

from opentelemetry.context import Context, get_current
from opentelemetry.trace import Span, get_current_span, set_span_in_context

from whichlayer._tracing.call import CALL, Inputs, Muted, StepCall
from whichlayer._tracing.open_trace import OpenTrace
from whichlayer._tracing.process_state import Setup, state, warn_once
from whichlayer._tracing.step import DeclaredStep
from whichlayer._tracing.trial import TRIAL, TrialTrace


def begin(
    step: DeclaredStep, inputs: Inputs, args: object, kwargs: object, below: Span | None = None
) -> StepCall | Muted | None:
    """Start a step's span. None means that there is nothing to record and nothing to undo."""
    try:
        call = _start(step, below)
    except Exception as fault:
        warn_once(f"a span of {step.name} was lost to a {type(fault).__name__}")
        return None
    if type(call) is StepCall:
        try:
            subject, arguments = inputs(args, kwargs)
            if step.kind == "agent" and type(call.trace) is TrialTrace and call.trace.is_later_turn:
                # The earlier turns have spans of their own.
                arguments = {**arguments, "history": None}
            step.write_inputs(call.attributes, subject, arguments, call.writer)
        except Exception as fault:
            call.unreadable("arguments", "question=" if step.kind == "agent" else "query=", fault)
    return call


def _start(step: DeclaredStep, below: Span | None) -> StepCall | Muted | None:
    context = get_current()
    parent = context.get(CALL)
    if not isinstance(parent, StepCall):
        trial = TRIAL.get()
        if trial is None:
            return None if parent is not None else _start_outermost(step, context)
        parent = trial.root
    trace = parent.trace
    above = get_current_span(context)
    if below is not None:
        context = set_span_in_context(below, context)
    elif above is not parent.span and not _records_below(above, parent):
        context = set_span_in_context(parent.span, context)
    if step.kind == "agent" and (parent.agent or parent).step.kind != "agent":
        # An outermost agent is a trace in its own right, so it counts its own spans.
        tags = trace.tags
        trace = OpenTrace(trace.provider, trace.tracer, trace.privacy, trace.batches)
        trace.tags.update(tags)
    with trace.lock:
        if not trace.admit():
            return None
        call = StepCall(step, trace, parent, context)
        if type(trace) is TrialTrace:
            trace.opened(call)
    return call


def _records_below(span: Any, parent: StepCall) -> bool:
    """Whether another library's span can stand between a call and its parent."""
    return bool(span.is_recording()) and (
        isinstance(parent.trace, TrialTrace)
        or span.get_span_context().trace_id == parent.span.get_span_context().trace_id
    )


def _start_outermost(step: DeclaredStep, context: Context) -> StepCall | Muted | None:
    if state.runs:
        for run in state.runs:
            run.strays += 1
        return None
    setup = state.setup
    if setup is None or (setup.batches is None and state.joined is None):
        return None
    if (tracer := state.joined or setup.tracer) is None:
        return None
    if setup.sample_rate < 1 and not is_sampled(
        setup.sample_rate, get_current_span(context).get_span_context().trace_id
    ):
        return Muted(context)
    trace = OpenTrace(setup.provider, tracer, setup.privacy, setup.queue)
    trace.own = 1
    call = StepCall(step, trace, None, context)
    if not call.span.is_recording():
        return Muted(call.context)
    return call


def instrumenting(context: Context | None) -> Setup | None:
    """The settings, if they ask for a library's span that starts here, outside every trial."""
    setup = state.setup
    if setup is None or not setup.instruments or state.runs:
        return None
    call = (context.get(CALL) if context else None) or get_current().get(CALL)
    return None if isinstance(call, Muted) else setup


def is_sampled(rate: float, trace_id: int) -> bool:
    """By the trace's id where it has one, so that every part of a trace is treated alike."""
    draw = trace_id % 2**56 if trace_id else int.from_bytes(os.urandom(7), "big")
    return draw < rate * 2**56
