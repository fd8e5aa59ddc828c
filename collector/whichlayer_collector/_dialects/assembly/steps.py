"""The steps of a trace, from the readings of its spans."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from whichlayer import _attributes as names
from whichlayer_collector._dialects.assembly.question_and_answer import find_answer
from whichlayer_collector._dialects.assembly.scopes import LOOKUPS
from whichlayer_collector._dialects.assembly.tree import Tree
from whichlayer_collector._dialects.reading import NOTHING, Reading, with_named_arguments
from whichlayer_collector._dialects.steps import (
    marked_if_prose,
    with_evidence,
    with_reranks_matched,
    without_answers,
)
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Ending, Step, StepKind


def steps_of(
    tree: Tree,
    family: Sequence[Span],
    readings: Mapping[str, Reading],
    not_steps: set[str | None],
    without_spans: Sequence[Step],
) -> tuple[Step, ...]:
    steps = list(without_spans)
    speakers: list[Step] = []
    calls = [call for span in family for call in readings.get(span.span_id, NOTHING).calls]
    nearest: dict[str | None, str | None] = {}
    above_a_model = _above(tree, family, readings, {StepKind.MODEL})
    above_a_lookup = _above(tree, family, readings, LOOKUPS)
    in_lookups: set[str | None] = set()
    nodes: dict[str | None, str] = {}
    for span in family:
        parent = tree.parents.get(span.span_id)
        above = nearest[span.span_id] = nearest.get(parent)
        reading = readings.get(span.span_id)
        if parent in in_lookups or (reading and reading.step.kind in LOOKUPS):
            in_lookups.add(span.span_id)
        if reading is None or span.span_id in not_steps:
            continue
        step = replace(
            reading.step,
            span_id=span.span_id,
            parent_id=above,
            start_ns=span.start_ns,
            end_ns=span.end_ns,
        )
        if parent in in_lookups and (
            reading.is_agent or (reading.is_chain and span.span_id in above_a_model)
        ):
            speakers.append(_with_answer(tree, span, step, readings))
        # A node inside a lookup would come between it and its rerank.
        if reading.is_node and parent not in in_lookups and nodes.get(above) != step.name:
            nodes[span.span_id] = step.name
        elif reading.is_chain and step.kind is StepKind.STEP and step.ending is Ending.OK:
            continue
        is_foreign = names.KIND not in span.attributes
        is_a_frameworks = is_foreign or names.DISPATCHED in span.attributes
        if is_a_frameworks and span.span_id not in above_a_lookup:
            step = marked_if_prose(step)
        if is_foreign:
            step = with_named_arguments(step, calls)
        nearest[span.span_id] = span.span_id
        steps.append(with_evidence(step))
    steps = _marked_if_guarded(without_answers(steps, speakers), family)
    return with_reranks_matched(sorted(steps, key=lambda step: step.start_ns))


def _with_answer(tree: Tree, span: Span, agent: Step, readings: Mapping[str, Reading]) -> Step:
    """Some frameworks record an agent's answer only as the last words of its model."""
    if agent.output is not None or names.KIND in span.attributes:
        return agent
    return replace(agent, output=find_answer(tree, tree.children(span), readings))


def _marked_if_guarded(steps: Sequence[Step], family: Sequence[Span]) -> list[Step]:
    """A call that a hooked framework turned down has no span of ours, and yet it did not run."""
    lists = (span.attributes.get(names.GUARDED) for span in family)
    guarded = {str(name) for each in lists if isinstance(each, list | tuple) for name in each}
    return [replace(s, _intercepted=True) if s.name in guarded else s for s in steps]


def _above(
    tree: Tree, family: Sequence[Span], readings: Mapping[str, Reading], kinds: Set[StepKind]
) -> set[str | None]:
    found: set[str | None] = set()
    for span in reversed(family):
        if span.span_id in found or readings.get(span.span_id, NOTHING).step.kind in kinds:
            found.add(tree.parents.get(span.span_id))
    return found
