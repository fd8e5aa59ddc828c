"""Other tools' exports of traces. To add one, write a file here and a line in `FORMATS`.

A reader gets one JSON object of a file, and returns its spans, or None if the object is not in its
form. Lists, and wrappers such as `{"data": [...]}`, are opened before it is asked again.
"""

from collections.abc import Callable
from typing import Any

from whichlayer_collector._otlp.formats.flat import read_flat_span
from whichlayer_collector._otlp.formats.jaeger import read_jaeger
from whichlayer_collector._otlp.formats.langfuse import read_langfuse
from whichlayer_collector._otlp.formats.phoenix import read_phoenix
from whichlayer_collector._span import Span

FORMATS: dict[str, Callable[[dict[str, Any]], list[Span] | None]] = {
    "Jaeger's exports": read_jaeger,
    "Langfuse's exports": read_langfuse,
    "Phoenix's exports": read_phoenix,
    # Last, since it takes any object that has a span's ids.
    "flat lists of spans": read_flat_span,
}
