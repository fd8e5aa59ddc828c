"""Which of the spans of one trace id belong to which question."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from whichlayer import _attributes as names
from whichlayer_collector._dialects.assembly.tree import Tree
from whichlayer_collector._dialects.reading import NOTHING, Reading
from whichlayer_collector._span import Span
from whichlayer_collector._trace import StepKind

LOOKUPS = frozenset({StepKind.RETRIEVAL, StepKind.TOOL})


@dataclass(frozen=True, slots=True)
class Scope:
    """These spans, and all below them, are one Trace."""

    tops: Sequence[Span]
    gap: str | None = None


def scopes(tree: Tree, readings: Mapping[str, Reading]) -> list[Scope]:
    return _Spans(tree, readings).scopes()


def outermost(tree: Tree, tops: Iterable[Span], wanted: Callable[[Span], bool]) -> list[Span]:
    """The wanted spans with none such above them, in the order they started."""
    found = []
    waiting = list(tops)
    for span in waiting:
        if wanted(span):
            found.append(span)
        else:
            waiting += tree.children(span)
    return sorted(found, key=lambda span: span.start_ns)


class _Spans:
    def __init__(self, tree: Tree, readings: Mapping[str, Reading]) -> None:
        self._tree = tree
        self._readings = readings

    def scopes(self) -> list[Scope]:
        roots = self._tree.roots
        if any(names.KIND in span.attributes for span in self._tree.spans):
            # Our own spans are counted, which tells of a loss better than their links do.
            ours = outermost(self._tree, roots, self._is_our_agent)
            if ours:
                return [Scope([agent]) for agent in ours]
        frames = outermost(self._tree, roots, self._is_frame)
        agents = [span for span in frames if self._is_whole(span)]
        inside = {span.span_id for span in self._tree.family(agents)}
        outside = [span for span in self._tree.spans if span.span_id not in inside]
        strays = [span for span in outside if self._reading(span).step.kind in LOOKUPS]
        if not agents or (len(agents) == 1 and (strays or not self._holds_agent(agents[0]))):
            return [Scope(roots, self._lost_parent(roots, agents))] if roots else []
        around = f"'{strays[0].name}' ran outside every agent" if strays else None
        return [
            Scope([agent], self._lost_parent(self._roots_near(agent), agents) or around)
            for agent in agents
        ]

    def _reading(self, span: Span) -> Reading:
        return self._readings.get(span.span_id, NOTHING)

    def _is_our_agent(self, span: Span) -> bool:
        return self._reading(span).is_agent and names.KIND in span.attributes

    def _is_frame(self, span: Span) -> bool:
        return self._reading(span).is_agent or self._reading(span).is_chain

    def _below(self, span: Span) -> list[Reading]:
        return [self._reading(member) for member in self._tree.family([span])]

    def _holds_agent(self, span: Span) -> bool:
        """LangGraph's root is a chain, and a node of it that is named "agent" is an agent."""
        return any(reading.is_agent for reading in self._below(span))

    def _is_whole(self, span: Span) -> bool:
        """An agent, or a chain that both looks things up and asks a model."""
        kinds = {reading.step.kind for reading in self._below(span)}
        return self._holds_agent(span) or (StepKind.MODEL in kinds and bool(kinds & LOOKUPS))

    def _roots_near(self, agent: Span) -> list[Span]:
        """Those that ran while the agent did, or beside it below one parent."""
        return [
            root
            for root in self._tree.roots
            if root.parent_id == agent.parent_id or agent.start_ns <= root.start_ns <= agent.end_ns
        ]

    def _lost_parent(self, roots: Sequence[Span], agents: Sequence[Span]) -> str | None:
        """A missing span above an agent is harmless: it is the caller's, and often goes elsewhere.

        Any other may have had more children than those that came.
        """
        whole = {span.span_id for span in agents}
        callers = {
            root.parent_id
            for root in self._tree.roots
            if any(span.span_id in whole for span in self._tree.family([root]))
        }
        for root in roots:
            if root.parent_id is None or names.KIND in root.attributes:
                continue
            family = self._tree.family([root])
            holds_agent = any(span.span_id in whole for span in family)
            within = any(
                agent is not root
                and agent.parent_id != root.parent_id
                and agent.start_ns < root.start_ns <= root.end_ns < agent.end_ns
                for agent in agents
            )
            bystander = root.parent_id in callers and not any(
                span.span_id in self._readings for span in family
            )
            if within or not (holds_agent or bystander):
                return f"the span above '{root.name}' never arrived"
        return None
