"""Picks out other libraries' spans that start below one of ours, or that `init` asked for."""

from collections.abc import Iterable

from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, Span, SpanProcessor
from opentelemetry.trace import get_current_span

from whichlayer import _attributes as names
from whichlayer._tracing import (
    CALL,
    OpenTrace,
    Setup,
    StepCall,
    TrialTrace,
    current_call,
    instrumenting,
    is_sampled,
    open_trials,
    span_key,
    state,
)

_AGENT_SCOPES = ("openinference.", "pydantic-ai", "strands", "gcp.vertex.agent")
"""How the names start of the tracers that record agents, and not a whole application."""

_open: dict[tuple[int, int], OpenTrace] = {}
_left_out: set[tuple[int, int]] = set()
"""Open spans that repeat a model call, and those below them."""


def trace_for(context: Context | None) -> OpenTrace | None:
    """Where a span started in this context belongs, if anywhere."""
    parent = get_current_span(context).get_span_context()
    if trial := open_trials.get(parent.trace_id):
        return trial
    if trace := _open.get((parent.trace_id, parent.span_id)):
        return trace
    call = (context.get(CALL) if context else None) or current_call()
    if not isinstance(call, StepCall):
        return None
    # A trial also takes in the spans of a framework that starts a trace of its own.
    if (
        isinstance(call.trace, TrialTrace)
        or call.span.get_span_context().trace_id == parent.trace_id
    ):
        return call.trace
    return None


def setup_for(scope: str, context: Context | None) -> Setup | None:
    """The settings, if they ask for this tracer's span although none of ours is above it."""
    return instrumenting(context) if scope.startswith(_AGENT_SCOPES) else None


def _new_trace(span: Span, scope: str, context: Context | None) -> OpenTrace | None:
    setup = setup_for(scope, context)
    if setup is None or setup.tracer is None:
        return None
    if not is_sampled(setup.sample_rate, span.context.trace_id):
        return None
    return OpenTrace(setup.provider, setup.tracer, setup.privacy, setup.queue)


def forget(keys: Iterable[tuple[int, int]]) -> None:
    """Stop waiting for spans that may never end."""
    for key in keys:
        _open.pop(key, None)


class ForeignSpans(SpanProcessor):
    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        scope = span.instrumentation_scope.name if span.instrumentation_scope else ""
        if scope == names.SCOPE:
            return
        is_below_one = span.parent and (span.parent.trace_id, span.parent.span_id) in _left_out
        if is_below_one or (state.is_second_span and state.is_second_span(scope, parent_context)):
            _left_out.add(span_key(span))
            return
        trace = trace_for(parent_context) or _new_trace(span, scope, parent_context)
        if trace is not None and trace.admit_foreign(span):
            _open[span_key(span)] = trace

    def on_end(self, span: ReadableSpan) -> None:
        if _left_out:
            _left_out.discard(span_key(span))
        if _open and (trace := _open.pop(span_key(span), None)):
            trace.closed_foreign(span)

    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        return True
