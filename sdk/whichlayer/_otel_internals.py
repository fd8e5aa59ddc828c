"""Every use of OpenTelemetry's private names, each for a need that no public one meets.

tests/sdk/test_otel_internals.py fails when a release of OpenTelemetry changes one of them.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from opentelemetry import trace
from opentelemetry.context import _SUPPRESS_INSTRUMENTATION_KEY, attach, set_value
from opentelemetry.util._decorator import _agnosticcontextmanager
from opentelemetry.util._once import Once

_EXPORTER_HOLDERS = ("span_exporter", "_batch_processor", "_exporter", "_client")

# Like `contextmanager`, but as a decorator it also spans the whole of a coroutine, which users of
# `start_as_current_span` expect.
span_context_manager = _agnosticcontextmanager


def stand_in_as_global_provider(provider: trace.TracerProvider, on_set: Callable[[], None]) -> None:
    """Be the global provider until the application sets its own, and call `on_set` then.

    Instrumentations record only through the global provider. It can be set once, and nobody is
    told when, so `set_tracer_provider` here would leave the application's own exporter silent.
    """

    class Announced(Once):
        def do_once(self, func: Callable[[], None]) -> bool:
            if done := super().do_once(func):
                on_set()
            return done

    trace._TRACER_PROVIDER_SET_ONCE = Announced()
    trace._TRACER_PROVIDER = provider


def wrap_sampler(sampler: Any, wrap: Callable[[Any], Any]) -> None:
    """Replace this sampler's `should_sample` with `wrap` of it, once.

    An application that samples a tenth of its traces would else lose nine in ten of its framework's
    spans in a trial. Tracers that already exist hold this very object, so it cannot be swapped.
    """
    if hasattr(sampler, "__dict__") and "should_sample" not in vars(sampler):
        vars(sampler)["should_sample"] = wrap(sampler.should_sample)


def exported_to() -> frozenset[str]:
    """The URLs of the global provider's OTLP exporters, which it may gain at any time.

    Without them, a collector that both of us send to would get each span twice, and a vendor's
    headers could go to our endpoint.
    """
    active = getattr(trace.get_tracer_provider(), "_active_span_processor", None)
    processors = getattr(active, "_span_processors", ())
    try:
        return _urls(processors)
    except TypeError:
        return _urls.__wrapped__(processors)


@lru_cache(maxsize=1)
def _urls(processors: tuple[object, ...]) -> frozenset[str]:
    return frozenset(url for processor in processors for url in _urls_in(processor, 0))


def _urls_in(holder: object, depth: int) -> Iterator[str]:
    if isinstance(url := getattr(holder, "_endpoint", None), str):
        yield url
    elif holder is not None and depth < len(_EXPORTER_HOLDERS):
        for name in _EXPORTER_HOLDERS:
            yield from _urls_in(getattr(holder, name, None), depth + 1)


def export_through(provider: Any, span: object) -> None:
    """Give an ended span to this provider's processors, as if it had started there.

    A span that did start there would reach the exporters before we could mask it.
    """
    provider._active_span_processor.on_end(span)


def active_instrumentors() -> list[Any]:
    """Those that are on. Each class keeps its one instance, and nothing lists them."""
    module = sys.modules.get("opentelemetry.instrumentation.instrumentor")
    classes = module.BaseInstrumentor.__subclasses__() if module else []
    for each in classes:
        classes += each.__subclasses__()
    instances = (vars(each).get("_instance") for each in classes)
    return [each for each in instances if each and each.is_instrumented_by_opentelemetry]


def suppress_instrumentation() -> None:
    """In this thread. An instrumented urllib would else make a span of every delivery."""
    attach(set_value(_SUPPRESS_INSTRUMENTATION_KEY, True))


def set_scalar_attributes(span: Any, attributes: Mapping[str, Any]) -> None:
    """As `span.set_attributes`, without its check of each value where no limit applies.

    That check adds a sixth to what a call costs on an application's provider.
    """
    bounded = getattr(span, "_attributes", None)
    held = getattr(bounded, "_dict", None)
    most = getattr(bounded, "maxlen", 0)
    if (
        isinstance(held, dict)
        and not held
        and getattr(bounded, "max_value_len", 0) is None
        and (most is None or len(attributes) <= most)
        and span.end_time is None
    ):
        held.update(attributes)
    else:
        span.set_attributes(attributes)
