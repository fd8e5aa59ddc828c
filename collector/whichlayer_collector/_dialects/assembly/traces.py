"""From the spans of one trace id to what each outermost agent did."""

from collections.abc import Iterable, Mapping, Sequence

from whichlayer import _attributes as names
from whichlayer_collector._dialects.assembly.gaps import find_gap
from whichlayer_collector._dialects.assembly.question_and_answer import find_answer, find_question
from whichlayer_collector._dialects.assembly.readings import readings_of
from whichlayer_collector._dialects.assembly.scopes import LOOKUPS, Scope, outermost, scopes
from whichlayer_collector._dialects.assembly.steps import steps_of
from whichlayer_collector._dialects.assembly.tree import Tree
from whichlayer_collector._dialects.assembly.unseen import find_unseen
from whichlayer_collector._dialects.assembly.usage import counted_calls, total
from whichlayer_collector._dialects.libraries import with_langfuse_failure
from whichlayer_collector._dialects.reading import NOTHING, Reading, plain_tags, session_tags
from whichlayer_collector._dialects.steps import (
    NO_HINTS,
    Hints,
    completed_call,
    ending_of,
    with_declared_tools,
)
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Ending, Step, StepKind, Trace


def assemble(spans: Iterable[Span], hints: Hints = NO_HINTS, *, priced: bool = True) -> list[Trace]:
    """One Trace for each outermost agent span, or with no such span, one for them all.

    The spans share a trace id, and may come in any order and more than once. One that no
    dialect knows is no step, but links the steps above and below it. Unless `priced`,
    no table of prices is loaded.
    """
    tree = Tree(map(with_langfuse_failure, spans))
    readings = readings_of(tree, hints, priced=priced)
    traces = (_trace(tree, scope, readings, hints) for scope in scopes(tree, readings))
    return [with_declared_tools(trace, hints) for trace in traces]


def _trace(tree: Tree, scope: Scope, readings: Mapping[str, Reading], hints: Hints) -> Trace:
    tops = scope.tops
    family = tree.family(tops)
    read = [readings[span.span_id] for span in family if span.span_id in readings]
    top = tops[0]
    head = readings.get(top.span_id, NOTHING)
    has_agent = head.is_agent and len(tops) == 1
    # With no agent, what any step said of the answer is said for the trace.
    speakers = [head] if has_agent else read
    not_steps = {top.span_id, head.stands_for} if has_agent else set()
    start_ns = min(span.start_ns for span in tops)
    used = counted_calls(tree, family, readings)
    costs = [step.cost for step in used if step.cost is not None]
    unseen = find_unseen(tree, tops, readings)
    gap = find_gap(tree, family, readings, scope.gap, unseen.gap)
    without_spans = [completed_call(step, hints) for step in unseen.steps]
    question, history = head.question, head.history
    answer = head.step.output if has_agent else None
    ending, error = ending_of(top)
    hidden = any(span.attributes.get(names.CONTENT_HIDDEN) is True for span in family)
    # A plain step of ours, as around a request, says no more than another library's span does.
    holds_theirs = top.attributes.get(names.KIND) == "step" and any(
        span.span_id in readings and names.KIND not in span.attributes for span in family
    )
    if holds_theirs or any(names.KIND not in span.attributes for span in tops):
        question, history = find_question(tree, tops, readings)
        # With spans lost, the last words that came may not be the last that were said.
        if answer is None and scope.gap is None:
            answer = find_answer(tree, tops, readings)
        if ending is Ending.OK and answer is None:
            ending, error = ending_of(_last_to_act(tree, tops, readings) or top)
        hidden |= answer is None and ending is Ending.OK and gap is None
    return Trace(
        id=top.trace_id,
        span_id=top.span_id,
        name=head.step.name or top.name,
        question=question,
        history=history,
        answer=answer,
        fields=head.fields if has_agent else None,
        escalated=next((r.escalated for r in speakers if r.escalated is not None), None),
        escalation_reason=next((r.escalation_reason for r in speakers if r.escalated), None),
        steps=steps_of(tree, family, readings, not_steps, without_spans),
        citations=tuple(citation for reading in speakers for citation in reading.citations),
        given=(*(document for reading in read for document in reading.given), *unseen.remembered),
        instructions=tuple(dict.fromkeys(text for each in read for text in each.instructions)),
        tags=_tags_from_above(tree, top)
        | {key: value for reading in reversed(read) for key, value in reading.tags.items()},
        ending=ending,
        error=error,
        start_ns=start_ns,
        seconds=max(max(span.end_ns for span in tops) - start_ns, 0) / 1e9,
        input_tokens=total(step.input_tokens for step in used),
        output_tokens=total(step.output_tokens for step in used),
        cost=sum(costs) if used and len(costs) == len(used) else None,
        span_count=len(family),
        gap=gap,
        _refusal=str(top.attributes.get(names.REFUSAL, "")) or None,
        _beside_strays=names.STRAYS in top.attributes,
        _shows_calls=unseen.calls_shown,
        content_hidden=hidden,
        _content_switch=_content_switch(read, hidden),
        has_lookups=unseen.tools_offered or any(reading.has_lookups for reading in read),
    )


def _content_switch(read: Sequence[Reading], hidden: bool) -> str | None:
    """The advice of a library whose call has no text, else of any if the answer is hidden."""

    def lacks_text(step: Step) -> bool:
        if step.kind is StepKind.MODEL:
            return step.prompt is None
        has_result = step.output is not None or step.documents is not None
        return step.kind in LOOKUPS and step.ending is Ending.OK and not has_result

    lacking = [reading for reading in read if lacks_text(reading.step)]
    advised = (reading.content_switch for reading in (*lacking, *(read if hidden else ())))
    return next(filter(None, advised), None)


def _tags_from_above(tree: Tree, span: Span) -> dict[str, str]:
    """An application often names the conversation or the case on its own span for the request."""
    tags: dict[str, str] = {}
    for each in span, *tree.ancestors(span):
        tags = session_tags(each.attributes) | plain_tags(each.attributes) | tags
    return tags


def _last_to_act(tree: Tree, tops: Sequence[Span], readings: Mapping[str, Reading]) -> Span | None:
    """An application's own span may end well around a chain that did not."""
    known = outermost(tree, tops, lambda span: span.span_id in readings)
    return max(known, key=lambda span: span.end_ns, default=None)
