"""Our spans where the application has no tracer provider.

No processor is there to see them, so they do without the locks, limits and copies that make up
most of the cost of the OpenTelemetry SDK's spans. Other libraries use them through the usual API.
"""

from __future__ import annotations

from collections.abc import Mapping
from time import time_ns
from traceback import format_exception
from typing import TYPE_CHECKING, Any

from opentelemetry.context import Context
from opentelemetry.trace import (
    DEFAULT_TRACE_STATE,
    INVALID_SPAN,
    Link,
    NonRecordingSpan,
    Span,
    SpanContext,
    Status,
    StatusCode,
    TraceFlags,
    get_current_span,
)

from whichlayer import _attributes as names

if TYPE_CHECKING:
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import ReadableSpan, TracerProvider

_SAMPLED = TraceFlags(TraceFlags.SAMPLED)


class LightTracer:
    """Takes its sampler, ids and resource from a provider."""

    def __init__(self, provider: TracerProvider) -> None:
        from opentelemetry.sdk.trace.sampling import ALWAYS_ON, DEFAULT_ON

        self._sampler = provider.sampler
        self._keeps_every_root = provider.sampler in (ALWAYS_ON, DEFAULT_ON)
        self._ids = provider.id_generator
        self._resource = provider.resource

    def start_span(self, name: str, context: Context) -> Span:
        above = get_current_span(context)
        span_id = self._ids.generate_span_id()
        if above is INVALID_SPAN and self._keeps_every_root:
            ids = SpanContext(self._ids.generate_trace_id(), span_id, False, _SAMPLED)
            return LightSpan(name, ids, None, self._resource)
        parent = above.get_span_context()
        if has_parent := parent.is_valid:
            trace_id, trace_state = parent.trace_id, parent.trace_state
            # Below a span of ours the sampler has no say, so a trace is kept whole.
            kept = type(above) is LightSpan
        else:
            trace_id, trace_state = self._ids.generate_trace_id(), DEFAULT_TRACE_STATE
            kept = self._keeps_every_root
        if kept or self._sampler.should_sample(context, trace_id, name).decision.is_recording():  # type: ignore[no-untyped-call]
            ids = SpanContext(trace_id, span_id, False, _SAMPLED, trace_state)
            return LightSpan(name, ids, parent if has_parent else None, self._resource)
        return NonRecordingSpan(SpanContext(trace_id, span_id, False, trace_state=trace_state))


class LightSpan(Span):
    plain = True
    """Nothing was written through the API: it has no status, event, link or foreign attribute."""
    end_time: int | None = None
    status = Status()
    events: tuple[tuple[str, dict[str, Any], int], ...] = ()
    links: tuple[Link, ...] = ()

    def __init__(
        self, name: str, context: SpanContext, parent: SpanContext | None, resource: Resource
    ) -> None:
        self.name = name
        self.context = context
        self.parent = parent
        self.resource = resource
        self.attributes: dict[str, Any] = {}
        self.start_time = time_ns()

    def finish(self, ours: dict[str, Any]) -> None:
        self.end_time = time_ns()
        self.attributes = ours if self.plain else {**self.attributes, **ours}

    def end(self, end_time: int | None = None) -> None:
        """Does nothing: the span lasts as long as its step."""

    def get_span_context(self) -> SpanContext:
        return self.context

    def is_recording(self) -> bool:
        return self.end_time is None

    def set_attributes(self, attributes: Mapping[str, Any]) -> None:
        if self._writable():
            self.attributes.update(attributes)

    def set_attribute(self, key: str, value: Any) -> None:
        self.set_attributes({key: value})

    def add_event(self, name: str, attributes: Any = None, timestamp: int | None = None) -> None:
        if self._writable():
            self.events += ((name, dict(attributes or {}), timestamp or time_ns()),)

    def add_link(self, context: SpanContext, attributes: Any = None) -> None:
        if self._writable():
            self.links += (Link(context, attributes),)

    def update_name(self, name: str) -> None:
        if self._writable():
            self.name = name

    def set_status(self, status: Status | StatusCode, description: str | None = None) -> None:
        if self._writable():
            self.status = status if isinstance(status, Status) else Status(status, description)

    def record_exception(
        self,
        exception: BaseException,
        attributes: Any = None,
        timestamp: int | None = None,
        escaped: bool = False,
    ) -> None:
        described = {
            "exception.type": type(exception).__name__,
            "exception.message": str(exception),
            "exception.stacktrace": "".join(format_exception(exception)),
        }
        self.add_event("exception", {**described, **(attributes or {})}, timestamp)

    def readable(self) -> ReadableSpan:
        from opentelemetry.sdk.trace import Event, ReadableSpan
        from opentelemetry.sdk.util.instrumentation import InstrumentationScope

        return ReadableSpan(
            name=self.name,
            context=self.context,
            parent=self.parent,
            resource=self.resource,
            attributes=self.attributes,
            events=[Event(*event) for event in self.events],
            links=self.links,
            status=self.status,
            start_time=self.start_time,
            end_time=self.end_time,
            instrumentation_scope=InstrumentationScope(names.SCOPE),
        )

    def _writable(self) -> bool:
        if self.end_time is None:
            self.plain = False
        return self.end_time is None
