"""What a foreign trace shows of lookups that have no span, and of those that were on offer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from whichlayer import Document
from whichlayer import _attributes as names
from whichlayer_collector._dialects.assembly.scopes import LOOKUPS, outermost
from whichlayer_collector._dialects.assembly.tree import Tree
from whichlayer_collector._dialects.reading import (
    NOTHING,
    Call,
    Reading,
    calls_without_a_span,
    joined_calls,
    parsed,
    unwrapped,
)
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Step, StepKind

REMEMBERED = "an earlier turn"
"""The source of a tool's result that is known only from a later prompt."""


@dataclass(frozen=True, slots=True)
class Unseen:
    steps: list[Step] = field(default_factory=list)
    """Calls of tools that are not traced, as the model's messages tell them."""
    gap: str | None = None
    tools_offered: bool = False
    """A model could have called a tool, and every call that it asked for is accounted for."""
    calls_shown: bool = False
    """The models' messages are recorded, and every call in them is accounted for."""
    remembered: tuple[Document, ...] = ()
    """What tools returned in earlier turns, which the model was given again."""


def find_unseen(tree: Tree, tops: Sequence[Span], readings: Mapping[str, Reading]) -> Unseen:
    def reading(span: Span) -> Reading:
        return readings.get(span.span_id, NOTHING)

    family = sorted(tree.family(tops), key=lambda span: span.start_ns)
    read = [reading(span) for span in family]
    calls = joined_calls(each.calls for each in read)
    earlier = (call.result for each in read for call in each.earlier_calls)
    results = dict.fromkeys(filter(None, earlier))
    remembered = tuple(Document(None, unwrapped(text), source=REMEMBERED) for text in results)
    missing: list[Call] = []
    if calls:
        tools = [each.step for each in read if each.step.kind is StepKind.TOOL]
        tools += [each.step for each in read if each.step._between_agents or each.gives_the_answer]
        looked = outermost(tree, tops, lambda span: reading(span).step.kind in LOOKUPS)
        searches = [reading(s).step for s in looked if reading(s).step.kind is StepKind.RETRIEVAL]
        missing = calls_without_a_span(calls, [*tools, *searches])
    answered = [call for call in missing if call.result is not None]
    offered = any(each.offers_tools for each in read) and len(answered) == len(missing)
    counted = any(names.SPAN_COUNT in span.attributes for span in family)
    # A framework traces its tools, so there a call with no span is a lost span.
    if answered and not counted and any(each.is_agent or each.is_chain for each in read):
        gap = f"the call of '{answered[0].name or 'a tool'}' has no span"
        return Unseen(gap=gap, remembered=remembered)
    given_at: dict[str | None, int] = {}
    for span in family:
        for call in reading(span).calls:
            if call.result is not None and reading(span).step.kind is StepKind.MODEL:
                given_at.setdefault(call.id or call.name, span.start_ns - 1)
    steps = [
        _step(call, given_at.get(call.id or call.name, family[0].start_ns), f"call {number}")
        for number, call in enumerate(answered)
    ]
    models = [each.step for each in read if each.step.kind is StepKind.MODEL]
    shown = bool(models) and all(step.prompt for step in models) and len(answered) == len(missing)
    return Unseen(steps, tools_offered=offered, calls_shown=shown, remembered=remembered)


def _step(call: Call, at_ns: int, made_up_id: str) -> Step:
    # The Agents SDK answers a hand-off with the name of the agent that takes over.
    result = parsed(call.result)
    between_agents = isinstance(result, dict) and result.keys() == {"assistant"}
    return Step(
        kind=StepKind.STEP if between_agents else StepKind.TOOL,
        _between_agents=between_agents,
        name=call.name or "tool",
        span_id=made_up_id,
        start_ns=at_ns,
        end_ns=at_ns,
        arguments=call.arguments,
        output=call.result,
    )
