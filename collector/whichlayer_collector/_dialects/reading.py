"""What a dialect makes of one span."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from whichlayer import Document
from whichlayer_collector._dialects.tool_calls import Call
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Citation, Step, StepKind, Turn


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """A span's step, and what the span says of the trace around it.

    Assembly adds what all dialects share: ids, times, the ending, a lookup's default source
    and a tool's rows as documents. An agent's step is of kind `step`, with the answer as output.
    """

    step: Step
    is_agent: bool = False
    is_chain: bool = False
    """A framework's plumbing. It may hold the question and answer, and is a step if it failed."""
    returned: str | None = None
    """A chain's whole result, for when the hints say that it is a lookup."""
    question: str | None = None
    history: tuple[Turn, ...] = ()
    instructions: tuple[str, ...] = ()
    """The system prompts among its messages."""
    fields: Mapping[str, Any] | None = None
    """The whole of an agent's structured answer."""
    escalated: bool | None = None
    escalation_reason: str | None = None
    citations: tuple[Citation, ...] = ()
    given: tuple[Document, ...] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    has_lookups: bool = False
    offers_tools: bool = False
    calls: tuple[Call, ...] = ()
    """The tool calls that its messages tell of, since the user last spoke."""
    earlier_calls: tuple[Call, ...] = ()
    stands_for: str | None = None
    """The id of an agent span below that is this same agent, and so no step of it."""
    lost: str | None = None
    """Why some of the span's content cannot be read."""


NOTHING = Reading(step=Step(kind=StepKind.STEP, name=""))

Dialect = Callable[[Span], Reading | None]
"""None for a span that is not in this dialect."""
