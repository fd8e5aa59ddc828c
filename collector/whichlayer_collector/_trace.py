"""What an agent did for one question or conversation, in terms that no tracing dialect owns."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from whichlayer import Document
from whichlayer._content import has_mark


class StepKind(StrEnum):
    ROUTE = "route"
    REWRITE = "rewrite"
    RETRIEVAL = "retrieval"
    TOOL = "tool"
    RERANK = "rerank"
    MODEL = "model"
    STEP = "step"


class Ending(StrEnum):
    OK = "ok"
    ERROR = "error"
    CANCELLED = "cancelled"
    CLOSED_EARLY = "closed early"

    @property
    def _is_failure(self) -> bool:
        """To be closed early is none: the reader chose to stop."""
        return self in (Ending.ERROR, Ending.CANCELLED)


@dataclass(frozen=True, slots=True)
class Turn:
    """One message of a conversation. Its tool calls are in OpenAI's form."""

    role: str
    content: str
    tool_calls: tuple[dict[str, Any], ...] = field(default=(), hash=False)
    tool_call_id: str | None = None
    name: str | None = None

    def _message(self) -> dict[str, Any]:
        """As a chat API takes it. A copy, which its reader may change."""
        message: dict[str, Any] = {"role": self.role, "content": self.content}
        if self.tool_calls:
            message |= {"content": self.content or None, "tool_calls": deepcopy([*self.tool_calls])}
        if self.tool_call_id is not None:
            message["tool_call_id"] = self.tool_call_id
        if self.name is not None:
            message["name"] = self.name
        return message


@dataclass(frozen=True, slots=True)
class Citation:
    """A citation recorded apart from the answer's text. With no claim, it is for the whole."""

    document_id: str
    claim: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    """One decision or call. A field is None where it does not apply or was not recorded."""

    kind: StepKind
    name: str
    span_id: str = ""
    parent_id: str | None = None
    """The nearest step above this one; None directly under the agent."""
    start_ns: int = 0
    end_ns: int = 0
    ending: Ending = Ending.OK
    error: str | None = None
    turn: int = 1
    """Its turn of the conversation, from 1."""
    source: str | None = None
    """What a retrieval or tool consulted."""
    chosen: tuple[str, ...] | None = None
    """The sources that a route chose."""
    rewrites: tuple[str, ...] | None = None
    """The queries that a rewrite made."""
    query: str | None = None
    arguments: Mapping[str, Any] | None = None
    output: str | None = None
    """The result as text: JSON where it was not a string."""
    documents: tuple[Document, ...] | None = None
    """What a retrieval, tool or rerank returned, in rank order. Empty means it found nothing."""
    read_only: bool | None = None
    prompt: str | None = None
    """All the text that a model was given."""
    model: str | None = None
    provider: str | None = None
    input_tokens: int | None = None
    """Those read from a cache and written to one are among them."""
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    truncated: bool = False
    """Some text was cut to fit. Ids never are."""
    _prose: bool = field(default=False, repr=False)
    """A tool's result is running text, which may quote documents without their ids."""
    _hands_off: bool = field(default=False, repr=False)
    """The settings name it as a tool that passes the conversation to a person."""
    _between_agents: bool = field(default=False, repr=False)
    """One agent passes the conversation to another. Frameworks make that look like a tool."""
    _intercepted: bool = field(default=False, repr=False)
    """It went through our SDK, which a replay can step into."""
    _replayed: str | None = field(default=None, repr=False)
    """In a replay, whether the call was "served" from a recording, ran "live" or was "withheld"."""

    @property
    def seconds(self) -> float:
        return (self.end_ns - self.start_ns) / 1e9


@dataclass(frozen=True, slots=True, kw_only=True)
class Earlier:
    """What a turn may draw on from the turns before it."""

    documents: tuple[Document, ...] = ()
    calls: tuple[Step, ...] = ()
    """The tool calls that a reply may give an account of."""
    lost: str | None = None
    """Why those turns may have had more evidence than this."""


@dataclass(frozen=True, kw_only=True)
class Trace:
    """One outermost agent span with all below it. Steps are in the order they started.

    A conversation is a Trace too: its question is the first, its answer is the last, its steps
    are those of all its turns, and `turns` has a Trace for each.
    """

    id: str = ""
    span_id: str = ""
    name: str = ""
    question: str | None = None
    history: tuple[Turn, ...] = ()
    answer: str | None = None
    fields: Mapping[str, Any] | None = None
    """The whole of a structured answer."""
    turns: tuple["Trace", ...] = ()
    """Empty for a single question."""
    escalated: bool | None = None
    """Whether a hand-off was recorded. None leaves it to the answer's words."""
    escalation_reason: str | None = None
    steps: tuple[Step, ...] = ()
    citations: tuple[Citation, ...] = ()
    given: tuple[Document, ...] = ()
    """Evidence that the agent declared, such as facts in its system prompt."""
    instructions: tuple[str, ...] = ()
    """The system prompts that its models were given."""
    tags: Mapping[str, str] = field(default_factory=dict)
    ending: Ending = Ending.OK
    error: str | None = None
    start_ns: int = 0
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    """None where any model call has no known price."""
    span_count: int = 0
    gap: str | None = None
    """Why steps may be missing, such as "2 of 9 spans never arrived". None when whole."""
    content_hidden: bool = False
    """Text was withheld on purpose, so its absence says nothing about the agent."""
    reported: bool = False
    """Built from an answers file: its one retrieval lists documents, not a search that was seen."""
    has_lookups: bool = False
    """The agent's searches or tools are traced, so a trace without any means that it made none."""
    _content_switch: str | None = field(default=None, repr=False)
    """Where some text was not recorded, what would record it, such as "set X=true"."""
    _refusal: str | None = field(default=None, repr=False)
    """Why a replay or a simulated user could not go on. It says nothing about the agent."""
    _beside_strays: bool = field(default=False, repr=False)
    """Whether a step that no trace has ran meanwhile, and so may have been this agent's."""
    _unanswered: bool = field(default=False, repr=False)
    """The user spoke once more after the last of its turns, and the agent did nothing."""
    _shows_calls: bool = field(default=False, repr=False)
    """The model's own messages are recorded, so any call that it asked for would be seen."""
    _earlier: Earlier | None = field(default=None, repr=False)
    """Set on a later turn while it is checked. Its `history` is then no evidence."""

    @property
    def replies(self) -> tuple[str, ...]:
        """The answer of each turn that has one."""
        return tuple(turn.answer for turn in self.turns or (self,) if turn.answer is not None)

    @cached_property
    def _has_marks(self) -> bool:
        """Whether any text of it that a check may read was masked or redacted."""
        hits = [*self.given, *(hit for step in self.steps for hit in step.documents or ())]
        texts = [self.question, *self.replies, *(hit.text for hit in hits), *(h.id for h in hits)]
        records = [turn.fields for turn in self.turns or (self,)]
        for step in self.steps:
            texts += step.name, step.source, step.query, step.output, step.error, step.prompt
            texts += *(step.chosen or ()), *(step.rewrites or ())
            records.append(step.arguments)
        records += [self.tags, *(hit.metadata for hit in hits)]
        return any(map(has_mark, filter(None, (*texts, *records))))

    def steps_of(self, *kinds: StepKind) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.kind in kinds)

    @cached_property
    def lookups(self) -> tuple[Step, ...]:
        """The searches and tool calls."""
        return self.steps_of(StepKind.RETRIEVAL, StepKind.TOOL)

    @cached_property
    def sources(self) -> frozenset[str]:
        """The sources that were consulted."""
        return frozenset(step.source for step in self.lookups if step.source)

    @cached_property
    def documents(self) -> tuple[Document, ...]:
        """All that searches and tools returned, in order, with repeats."""
        return tuple(document for step in self.lookups for document in step.documents or ())

    @cached_property
    def context(self) -> tuple[Document, ...]:
        """The documents that went on to the model, in order, with repeats.

        A rerank replaces the searches that ended since the rerank before it, and the search
        it runs inside. Its input is not recorded, so it replaces a tool's rows only where it
        shows that it had them: it kept one that no search returned, or it kept nothing and no
        search was waiting. Any other result of a tool passes by it, and so does a later search.
        """
        kept: list[list[Document]] = []
        searches: list[Step] = []
        results: dict[str, list[list[Document]]] = {}
        reranked_inside: set[str | None] = set()
        lookup_ids = {step.span_id for step in self.lookups}
        in_order_of_end = sorted(
            self.steps_of(StepKind.RETRIEVAL, StepKind.TOOL, StepKind.RERANK),
            key=lambda step: step.end_ns,
        )
        for step in in_order_of_end:
            if step.kind is StepKind.RERANK and step.documents is not None:
                if step.parent_id not in lookup_ids:
                    _take_reranked_rows(step.documents, searches, results)
                    results.clear()
                searches.clear()
                reranked_inside.add(step.parent_id)
                kept.append(list(step.documents))
            elif step.kind is StepKind.TOOL:
                kept.append(list(step.documents or ()))
                results[step.name] = results.pop(step.name, [])
                results[step.name].append(kept[-1])
            elif step.kind is StepKind.RETRIEVAL and step.span_id not in reranked_inside:
                searches.append(step)
        kept += (list(step.documents or ()) for step in searches)
        return tuple(document for documents in kept for document in documents)


def _take_reranked_rows(
    kept: tuple[Document, ...], searches: list[Step], results: dict[str, list[list[Document]]]
) -> None:
    """Empty the results that went through a rerank. They are by tool, the latest last."""
    searched = {d.id or d.text for step in searches for d in step.documents or ()}
    from_tools = [d for d in kept if (d.id or d.text) not in searched]
    ids = {document.id for document in from_tools}
    # Rows with no ids are recorded as one text.
    quoted = next((d.text for d in from_tools if d.id is None and d.text), None)
    for name, calls in results.items():
        rows = [row for call in calls for row in call]
        is_only_input = not kept and not searches and name == next(reversed(results))
        if is_only_input or any(row.id in ids for row in rows if row.id is not None):
            for call in calls:
                # A total beside the rows is nothing that a reranker takes.
                call[:] = [row for row in call if row.id is None]
        elif quoted and any(quoted in (row.text or "") for row in rows):
            for call in calls:
                call.clear()
