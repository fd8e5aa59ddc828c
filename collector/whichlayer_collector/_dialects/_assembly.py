"""From the spans of one trace id to what each outermost agent did."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from whichlayer import _attributes as names
from whichlayer_collector._dialects._evidence import (
    with_evidence,
    with_reranks_matched,
    without_answers,
)
from whichlayer_collector._dialects._gaps import find_gap
from whichlayer_collector._dialects._hinted import with_cost, with_hints
from whichlayer_collector._dialects._hints import NO_HINTS, Hints
from whichlayer_collector._dialects._langfuse import read_langfuse
from whichlayer_collector._dialects._mlflow import read_mlflow
from whichlayer_collector._dialects._reading import Dialect, Reading
from whichlayer_collector._dialects._tree import Tree
from whichlayer_collector._dialects._vercel import read_vercel
from whichlayer_collector._dialects._whichlayer import read_whichlayer
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Ending, Step, StepKind, Trace

# The first that knows a span reads it.
DIALECTS: tuple[Dialect, ...] = (
    read_whichlayer,
    read_langfuse,
    read_mlflow,
    read_vercel,
)

_NOTHING = Reading(step=Step(kind=StepKind.STEP, name=""))


def assemble(spans: Iterable[Span], hints: Hints = NO_HINTS, *, priced: bool = True) -> list[Trace]:
    """One Trace for each outermost agent span, or with no such span, one for them all.

    The spans share a trace id, and may come in any order and more than once. One that no
    dialect knows is no step, but links the steps above and below it. Unless `priced`,
    no table of prices is loaded.
    """
    tree = Tree(spans)
    readings = {
        span.span_id: reading for span in tree.spans if (reading := _read(span, hints, priced))
    }
    agents: list[Span] = []
    waiting = list(tree.roots)
    for span in waiting:
        if readings.get(span.span_id, _NOTHING).is_agent:
            agents.append(span)
        else:
            waiting += tree.children(span)
    if agents:
        agents.sort(key=lambda span: span.start_ns)
        return [_trace(tree, [agent], readings) for agent in agents]
    return [_trace(tree, tree.roots, readings)] if tree.roots else []


def _read(span: Span, hints: Hints, priced: bool) -> Reading | None:
    known = next((reading for dialect in DIALECTS if (reading := dialect(span))), None)
    reading = with_hints(span, known, hints)
    return with_cost(span, reading, hints) if reading and priced else reading


def _trace(tree: Tree, tops: Sequence[Span], readings: Mapping[str, Reading]) -> Trace:
    family = tree.family(tops)
    read = [readings[span.span_id] for span in family if span.span_id in readings]
    top = tops[0]
    head = readings.get(top.span_id, _NOTHING)
    # With no agent, what any step said of the answer is said for the trace.
    speakers = [head] if head.is_agent else read
    not_steps = {top.span_id, head.stands_for} if head.is_agent else set()
    ending, error = _ending(top)
    start_ns = min(span.start_ns for span in tops)
    used = _usage(tree, family, readings)
    costs = [step.cost for step in used if step.cost is not None]
    return Trace(
        id=top.trace_id,
        span_id=top.span_id,
        name=head.step.name or top.name,
        question=head.question,
        history=head.history,
        answer=head.step.output if head.is_agent else None,
        escalated=next((r.escalated for r in speakers if r.escalated is not None), None),
        escalation_reason=next((r.escalation_reason for r in speakers if r.escalated), None),
        steps=_steps(tree, family, readings, not_steps),
        citations=tuple(citation for reading in speakers for citation in reading.citations),
        given=tuple(document for reading in read for document in reading.given),
        tags={key: value for reading in reversed(read) for key, value in reading.tags.items()},
        ending=ending,
        error=error,
        start_ns=start_ns,
        seconds=max(max(span.end_ns for span in tops) - start_ns, 0) / 1e9,
        input_tokens=_total(step.input_tokens for step in used),
        output_tokens=_total(step.output_tokens for step in used),
        cost=sum(costs) if used and len(costs) == len(used) else None,
        span_count=len(family),
        gap=find_gap(tree, family, readings),
        content_hidden=any(span.attributes.get(names.CONTENT_HIDDEN) is True for span in family),
        has_lookups=any(reading.has_lookups for reading in read),
    )


def _steps(
    tree: Tree, family: Sequence[Span], readings: Mapping[str, Reading], not_steps: set[str | None]
) -> tuple[Step, ...]:
    steps: list[Step] = []
    nearest: dict[str | None, str | None] = {}
    for span in family:
        above = nearest.get(tree.parents.get(span.span_id))
        reading = readings.get(span.span_id)
        if reading is None or span.span_id in not_steps:
            nearest[span.span_id] = above
            continue
        nearest[span.span_id] = span.span_id
        ending, error = _ending(span)
        step = replace(
            reading.step,
            span_id=span.span_id,
            parent_id=above,
            start_ns=span.start_ns,
            end_ns=span.end_ns,
            ending=ending,
            error=error,
        )
        steps.append(with_evidence(step))
    agents = [step for step in steps if readings[step.span_id].is_agent]
    steps = without_answers(steps, agents)
    return with_reranks_matched(sorted(steps, key=lambda step: step.start_ns))


def _ending(span: Span) -> tuple[Ending, str | None]:
    marked = span.attributes.get(names.ENDING)
    if marked == names.CANCELLED:
        return Ending.CANCELLED, span.status_message or "cancelled"
    if span.failed:
        return Ending.ERROR, span.status_message or "failed"
    return (Ending.CLOSED_EARLY if marked == names.CLOSED_EARLY else Ending.OK), None


def _usage(tree: Tree, family: Sequence[Span], readings: Mapping[str, Reading]) -> list[Step]:
    """The calls that count: a span that reports usage above another that does repeats it."""
    used: list[Step] = []
    covered: set[str | None] = set()
    for span in reversed(family):
        step = readings.get(span.span_id, _NOTHING).step
        reports = (step.input_tokens, step.output_tokens, step.cost) != (None, None, None)
        if span.span_id not in covered and (reports or step.kind is StepKind.MODEL):
            used.append(step)
        if reports or span.span_id in covered:
            covered.add(tree.parents.get(span.span_id))
    return used


def _total(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None
