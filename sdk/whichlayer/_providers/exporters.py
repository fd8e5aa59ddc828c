"""Where the application's own provider sends its spans. OpenTelemetry has no public way to ask."""

from collections.abc import Iterator
from functools import lru_cache

from opentelemetry.trace import get_tracer_provider

_HOLDERS = ("span_exporter", "_batch_processor", "_exporter", "_client")


def exported_to() -> frozenset[str]:
    """The URLs of its OTLP exporters. It may gain one at any time."""
    active = getattr(get_tracer_provider(), "_active_span_processor", None)
    try:
        return _urls(getattr(active, "_span_processors", ()))
    except TypeError:
        return _urls.__wrapped__(getattr(active, "_span_processors", ()))


@lru_cache(maxsize=1)
def _urls(processors: tuple[object, ...]) -> frozenset[str]:
    return frozenset(url for processor in processors for url in _urls_in(processor, 0))


def _urls_in(holder: object, depth: int) -> Iterator[str]:
    if isinstance(url := getattr(holder, "_endpoint", None), str):
        yield url
    elif holder is not None and depth < len(_HOLDERS):
        for name in _HOLDERS:
            yield from _urls_in(getattr(holder, name, None), depth + 1)
