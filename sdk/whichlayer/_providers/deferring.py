"""A tracer provider that chooses a real one as each span starts."""

from collections.abc import Callable, Iterator
from typing import Any

from opentelemetry.context import Context
from opentelemetry.trace import (
    NonRecordingSpan,
    Span,
    Tracer,
    TracerProvider,
    get_current_span,
    use_span,
)

from whichlayer._otel_internals import span_context_manager

Choose = Callable[[Context | None], TracerProvider | None]
"""None records nothing."""


class DeferringProvider(TracerProvider):
    def __init__(self, choose: Choose) -> None:
        self._choose = choose

    def get_tracer(self, *args: Any, **kwargs: Any) -> Tracer:
        return DeferringTracer(self._choose, lambda real: real.get_tracer(*args, **kwargs))


class DeferringTracer(Tracer):
    def __init__(self, choose: Choose, make: Callable[[TracerProvider], Tracer]) -> None:
        self._choose = choose
        self._make = make
        self._tracers: dict[TracerProvider, Tracer] = {}

    def _tracer(self, context: Context | None) -> Tracer | None:
        if (provider := self._choose(context)) is None:
            return None
        if provider not in self._tracers:
            self._tracers[provider] = self._make(provider)
        return self._tracers[provider]

    def start_span(
        self, name: str, context: Context | None = None, *args: Any, **kwargs: Any
    ) -> Span:
        if (tracer := self._tracer(context)) is None:
            return _Unrecorded(context)
        return tracer.start_span(name, context, *args, **kwargs)

    @span_context_manager
    def start_as_current_span(
        self, name: str, context: Context | None = None, *args: Any, **kwargs: Any
    ) -> Iterator[Span]:
        if (tracer := self._tracer(context)) is None:
            manager = use_span(_Unrecorded(context))
        else:
            manager = tracer.start_as_current_span(name, context, *args, **kwargs)
        with manager as span:
            yield span


class _Unrecorded(NonRecordingSpan):
    """It passes for its parent, so that the spans below it know where they are."""

    def __init__(self, context: Context | None) -> None:
        parent = get_current_span(context)
        super().__init__(parent.get_span_context())
        self.attributes = getattr(parent, "attributes", None)
