"""Joining the global tracer provider, whether it is set before us, after us or never."""

from collections.abc import Callable
from functools import partial
from threading import RLock
from typing import Any

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace import Tracer as SdkTracer
from opentelemetry.sdk.trace.sampling import Decision, SamplingResult

from whichlayer import _attributes as names
from whichlayer._otel_internals import (
    stand_in_as_global_provider,
    wrap_sampler,
)
from whichlayer._providers.deferring import DeferringTracer
from whichlayer._providers.private import Ids
from whichlayer._providers.processor import ForeignSpans, setup_for, trace_for
from whichlayer._tracing import TrialTrace, state, warn_once

_lock = RLock()


def watch_global_provider() -> None:
    """Join the application's provider now, or stand in for it until there is one."""
    with _lock:
        provider = trace.get_tracer_provider()
        if not isinstance(provider, trace.ProxyTracerProvider):
            _join(provider)
        elif not isinstance(provider, _StandIn):
            stand_in_as_global_provider(_StandIn(), _join_new_provider)


def record_trials_whatever_the_sampler() -> None:
    """Have the application's provider record, though not export, what it would drop in a trial."""
    with _lock:
        wrap_sampler(getattr(trace.get_tracer_provider(), "sampler", None), _recording_trials)


def _recording_trials(decide: Callable[..., Any]) -> Callable[..., Any]:
    def should_sample(parent_context: Context | None, *args: Any, **kwargs: Any) -> Any:
        result = decide(parent_context, *args, **kwargs)
        if result.decision.is_recording() or not isinstance(trace_for(parent_context), TrialTrace):
            return result
        attributes = args[3] if len(args) > 3 else kwargs.get("attributes")
        return SamplingResult(Decision.RECORD_ONLY, attributes, result.trace_state)

    return should_sample


def _join(provider: Any) -> None:
    if state.joined is not None or not hasattr(provider, "add_span_processor"):
        return
    provider.add_span_processor(ForeignSpans())
    tracer = provider.get_tracer(names.SCOPE)
    if isinstance(tracer, SdkTracer):
        tracer.id_generator = Ids()
    state.joined = tracer


def _join_new_provider() -> None:
    try:
        with _lock:
            _join(trace.get_tracer_provider())
        if state.runs:
            record_trials_whatever_the_sampler()
    except Exception as fault:
        warn_once(f"could not join the tracer provider: {type(fault).__name__}")


class _StandIn(trace.ProxyTracerProvider):
    """Still a proxy, since that is how libraries tell that no provider has been set."""

    def get_tracer(self, instrumenting_module_name: str, *args: Any, **kwargs: Any) -> trace.Tracer:
        scope = instrumenting_module_name
        return DeferringTracer(
            partial(_provider_for, scope), lambda real: real.get_tracer(scope, *args, **kwargs)
        )


def _provider_for(scope: str, context: Context | None) -> trace.TracerProvider | None:
    """The application's provider once it is set. Until then ours, for the spans that we want."""
    provider = trace.get_tracer_provider()
    if not isinstance(provider, trace.ProxyTracerProvider):
        return provider
    if (found := trace_for(context)) is not None:
        return found.provider
    setup = setup_for(scope, context)
    return None if setup is None else setup.provider
