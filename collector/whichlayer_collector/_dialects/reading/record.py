"""What a dialect makes of one span."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from whichlayer import Document
from whichlayer_collector._dialects.reading.tool_calls import Call
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Citation, Step, StepKind, Turn


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """A span's step, and what the span says of the trace around it.

    Assembly adds what all dialects share: ids, times, a failure, a lookup's default source
    and a tool's rows as documents. An agent's step is of kind `step`, with the answer as output.
    """

    step: Step
    is_agent: bool = False
    is_chain: bool = False
    """A framework's plumbing. It may hold the question and answer, and is a step if it failed."""
    is_node: bool = False
    """A chain that is a node of a graph. Its author named it, so it is a step."""
    is_inner: bool = False
    """A lower layer's record of a tool call, which a span around it may record too.

    If none does, it stands for the call, unless its step is of kind `step`.
    """
    gives_the_answer: bool = False
    """A tool through which a model gives a typed answer. It is a step, and no lookup."""
    call_id: str | None = None
    """The id by which a model asked for this tool call."""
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
    content_switch: str | None = None
    """What makes this library record text, as advice such as "set X=true"."""


NOTHING = Reading(step=Step(kind=StepKind.STEP, name=""))


def plumbing(span: Span) -> Reading:
    """For a span that looks like a call and is none."""
    return Reading(step=Step(kind=StepKind.STEP, name=span.name), is_chain=True)


def as_hand_off(reading: Reading) -> Reading:
    """For a tool through which one agent passes work to another. Its result is no evidence."""
    step = replace(reading.step, kind=StepKind.STEP, output=None, _between_agents=True)
    return replace(reading, step=step)


def as_typed_answer(reading: Reading) -> Reading:
    step = replace(reading.step, kind=StepKind.STEP, output=None)
    return replace(reading, step=step, gives_the_answer=True)


Dialect = Callable[[Span], Reading | None]
"""None for a span that is not in this dialect."""
