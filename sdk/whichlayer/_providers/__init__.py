"""Our tracer providers and the application's. Importing this loads OpenTelemetry's SDK."""

from whichlayer._providers.deferring import DeferringProvider
from whichlayer._providers.global_provider import (
    record_trials_whatever_the_sampler,
    watch_global_provider,
)
from whichlayer._providers.instrumented import provider_for_instrumentation
from whichlayer._providers.private import private_provider, trial_provider
from whichlayer._providers.processor import forget

__all__ = [
    "DeferringProvider",
    "forget",
    "private_provider",
    "provider_for_instrumentation",
    "record_trials_whatever_the_sampler",
    "trial_provider",
    "watch_global_provider",
]
