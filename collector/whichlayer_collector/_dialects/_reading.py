"""What a dialect makes of one span."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from whichlayer import Document
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Citation, Step, Turn


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """A span's step, and what the span says of the trace around it.

    Assembly adds what all dialects share: ids, times, the ending, a lookup's default source
    and a tool's rows as documents. An agent's step is of kind `step`, with the answer as output.
    """

    step: Step
    is_agent: bool = False
    question: str | None = None
    history: tuple[Turn, ...] = ()
    escalated: bool | None = None
    escalation_reason: str | None = None
    citations: tuple[Citation, ...] = ()
    given: tuple[Document, ...] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    has_lookups: bool = False
    stands_for: str | None = None
    """The id of an agent span below that is this same agent, and so no step of it."""
    lost: str | None = None
    """Why some of the span's content cannot be read."""


Dialect = Callable[[Span], Reading | None]
"""None for a span that is not in this dialect."""
