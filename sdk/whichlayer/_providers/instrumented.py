"""Where the spans go of the instrumentation that we turned on.

They never start on the application's provider, whose exporters would get them unmasked.
"""

from functools import lru_cache

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider

from whichlayer._content import Masker
from whichlayer._export import copied
from whichlayer._otel_internals import export_through
from whichlayer._providers.private import private_provider
from whichlayer._providers.processor import trace_for
from whichlayer._tracing import Setup, TrialTrace, instrumenting, is_sampled, state


def provider_for_instrumentation(context: Context | None) -> trace.TracerProvider | None:
    if isinstance(trial := trace_for(context), TrialTrace):
        return trial.provider
    if (setup := instrumenting(context)) is None:
        return None
    if setup.queue is not None:
        return setup.provider
    application = trace.get_tracer_provider()
    return _passing_on(application, setup) if isinstance(application, TracerProvider) else None


@lru_cache(maxsize=1)
def _passing_on(application: TracerProvider, setup: Setup) -> TracerProvider:
    """For an application that delivers our spans itself."""
    return private_provider(
        sampler=application.sampler,
        resource=application.resource,
        processor=_MaskedCopies(application),
    )


class _MaskedCopies(SpanProcessor):
    def __init__(self, application: TracerProvider) -> None:
        self._application = application

    def on_end(self, span: ReadableSpan) -> None:
        if (setup := state.setup) and is_sampled(setup.sample_rate, span.context.trace_id):
            export_through(self._application, copied(span, setup.privacy, Masker()))
