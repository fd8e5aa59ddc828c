"""Tracer providers of our own, which are never made the global one."""

import os
from functools import cache
from random import Random

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON, Sampler

from whichlayer._providers.processor import ForeignSpans

# Apart from the `random` module's own generator, which applications seed.
_random = Random()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_random.seed)


class Ids(IdGenerator):
    def generate_span_id(self) -> int:
        return _random.getrandbits(64) or 1

    def generate_trace_id(self) -> int:
        return _random.getrandbits(128) or 1


def private_provider(
    *,
    always_on: bool = False,
    sampler: Sampler | None = None,
    resource: Resource | None = None,
    processor: SpanProcessor | None = None,
) -> TracerProvider:
    """By default, the sampler and the resource are those that the OTEL_* variables name."""
    # The usual limit of 128 attributes loses documents from instrumentations that flatten them.
    unset = SpanLimits.UNSET
    limits = SpanLimits(
        max_span_attributes=unset,
        max_events=unset,
        max_attribute_length=unset,
        max_span_attribute_length=unset,
    )
    provider = TracerProvider(
        sampler=ALWAYS_ON if always_on else sampler,
        resource=resource,
        id_generator=Ids(),
        span_limits=limits,
        shutdown_on_exit=False,
    )
    provider.add_span_processor(processor or ForeignSpans())
    return provider


def trial_provider() -> TracerProvider:
    return _shared_provider(os.environ.get("OTEL_SDK_DISABLED"))


@cache
def _shared_provider(disabled: str | None) -> TracerProvider:
    """A provider reads that variable once, and an evaluation asks the user to unset it."""
    return private_provider(always_on=True)
