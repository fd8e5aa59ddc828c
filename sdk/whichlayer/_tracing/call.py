"""One call of a step, from the start of its span to the end."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from opentelemetry.context import Context, create_key
from opentelemetry.trace import set_span_in_context

from whichlayer import _attributes as names
from whichlayer._content import UnreadableError, ValueWriter
from whichlayer._otel_internals import set_scalar_attributes
from whichlayer._tracing.endings import write_error
from whichlayer._tracing.light import LightSpan
from whichlayer._tracing.notes import Notes, write_tags
from whichlayer._tracing.open_trace import OpenTrace
from whichlayer._tracing.process_state import state, warn_once
from whichlayer._tracing.step import Attributes, DeclaredStep

NO_RESULT: Any = object()

# The current call rides in OpenTelemetry's context, so whatever carries that carries it too.
CALL = create_key("whichlayer-call")

_NO_CONTEXT = Context()
_NAMING = frozenset({names.NAME, names.AGENT_NAME, names.TOOL_NAME, names.SOURCE})

Inputs = Callable[[Any, Any], tuple[object, Mapping[str, object]]]
"""From a call's positional and keyword arguments to its subject and its named arguments."""


class CallRecorder(Protocol):
    """Takes down what one call gives, before the agent can change it. No method raises."""

    @property
    def key(self) -> str | None:
        """Equal for calls that ask the same. None where that cannot be told."""

    def deferred(self, result: object) -> None:
        """The call returned this coroutine or stream, whose outcome follows."""

    def add(self, item: object) -> None: ...

    def mark_inexact(self, why: str) -> None:
        """Serving the result would not do all that the call did."""

    def written(self, result: object, error: object, streamed: bool) -> str: ...


class Muted:
    """The outermost call of a trace that was not sampled. Nothing below it is recorded."""

    __slots__ = ("context",)

    def __init__(self, context: Context) -> None:
        self.context = Context({**context, CALL: self})

    def end(
        self, result: object = NO_RESULT, error: BaseException | None = None, streamed: bool = False
    ) -> None:
        pass


class StepCall:
    __slots__ = (
        "_notes",
        "agent",
        "attributes",
        "context",
        "ended",
        "outermost",
        "parent",
        "recorder",
        "result",
        "span",
        "step",
        "trace",
        "writer",
    )

    def __init__(
        self, step: DeclaredStep, trace: OpenTrace, parent: StepCall | None, context: Context
    ) -> None:
        self.step = step
        self.trace = trace
        self.parent = parent
        self.outermost = parent is None or parent.trace is not trace
        self.agent: StepCall | None = None if parent is None else parent.agent or parent
        """The nearest agent above, or with none, the outermost call."""
        if step.kind == "agent":
            self.agent = None
        self.ended = False
        self.result: object = NO_RESULT
        self._notes: Notes | None = None
        self.recorder: CallRecorder | None = None
        self.writer = ValueWriter(trace.privacy, trace.masker)
        self.attributes: Attributes = step.fixed.copy()
        title = step.title
        if trace.privacy.redact is not None or step.name_holds_secret:
            # A `with` block may be named after the data that it works on.
            title = self.writer.whole(title)
            for key in _NAMING & self.attributes.keys():
                self.attributes[key] = self.writer.whole(self.attributes[key])
        self.span = trace.tracer.start_span(title, context)
        self.context = set_span_in_context(self.span, {**context, CALL: self})  # type: ignore[arg-type]

    @property
    def notes(self) -> Notes:
        """Those of the agent that this call works for."""
        if state.evaluating:
            self.mark_recordings_inexact("it escalates, cites or declares evidence")
        holder = self.agent or self
        if holder._notes is None:
            holder._notes = Notes()
        return holder._notes

    def mark_recordings_inexact(self, why: str) -> None:
        """This call and those above it did something that serving their results would not."""
        call: StepCall | None = self
        while call is not None:
            if call.recorder is not None:
                call.recorder.mark_inexact(why)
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
        if self.recorder is not None:
            written[names.TAPE] = self.recorder.written(result, error, streamed)
        if result is not NO_RESULT:
            self.writer.renew()
            try:
                self.step.write_result(written, result, streamed, self.writer)
            except Exception as fault:
                # A mapper cannot be expected to cope with a stream that broke off.
                if error is None:
                    self.unreadable("result", self.step.remedy, fault)
        with self.trace.lock:
            if self.ended:
                return
            self.ended = True
            if self.step.kind == "agent" and self.trace.is_trial:
                self.result = result
            try:
                self.attributes.update(written)
                self._close(error)
            except Exception as fault:
                warn_once(f"a span of {self.step.name} was lost to a {type(fault).__name__}")

    def _close(self, error: BaseException | str | None) -> None:
        attributes, writer, trace = self.attributes, self.writer, self.trace
        span: Any = self.span
        light = type(span) is LightSpan
        # Whatever other code put on the current span has not been redacted.
        ours = None if light and span.plain else attributes
        if error is not None:
            write_error(span, attributes, error, writer)
        if self._notes is not None:
            self._notes.write(attributes, writer)
        # Read at the end, since an agent may import its retrievers while it runs.
        # A trial's root is left out: an undecorated target owes nothing to another's retrievers.
        is_root = trace.is_trial and self.parent is None
        if state.has_lookups and self.step.kind == "agent" and not is_root:
            attributes[names.HAS_LOOKUPS] = True
        if self.outermost:
            attributes[names.SPAN_COUNT] = trace.own
            if trace.foreign:
                attributes[names.FOREIGN_SPAN_COUNT] = trace.foreign
            if trace.tags:
                write_tags(attributes, trace.tags, writer)
        if writer.truncated:
            attributes[names.TRUNCATED] = True
        if writer.hidden:
            attributes[names.CONTENT_HIDDEN] = True
        if light:
            span.finish(attributes)
        else:
            set_scalar_attributes(span, attributes)
            span.end()
        if light or hasattr(span, "resource") or trace.is_trial:
            trace.closed(span, ours, self.outermost)
        if not trace.is_trial:
            # The context refers to this call, and a cycle would leave both to the collector.
            self.context = _NO_CONTEXT
