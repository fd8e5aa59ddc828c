"""One call that two layers record: a framework, and the client library or MCP server below it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from whichlayer import _attributes as names
from whichlayer_collector._dialects.assembly.scopes import LOOKUPS
from whichlayer_collector._dialects.assembly.tree import Tree
from whichlayer_collector._dialects.reading import NOTHING, Reading
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Ending, Step, StepKind

_MOST_AT_ONCE = 64


def without_inner_models(tree: Tree, readings: Mapping[str, Reading]) -> dict[str, Reading]:
    """A model's span with just one more inside it is one call. The text may be in either."""
    kept = dict(readings)

    def is_model(span: Span) -> bool:
        kind = kept.get(span.span_id, NOTHING).step.kind
        return kind is StepKind.MODEL and names.KIND not in span.attributes

    for span in filter(is_model, reversed(tree.family(tree.roots))):
        inside = list(filter(is_model, tree.children(span)))
        if len(inside) == 1:
            outer, inner = kept[span.span_id], kept[inside[0].span_id]
            if not (outer.step.prompt and inner.step.prompt):
                kept[span.span_id] = _one_model(outer, inner)
                del kept[inside[0].span_id]
    # The span of a stream is not made the current one, so the client's own stands beside it.
    told: dict[str | None, list[Span]] = defaultdict(list)
    for span in sorted(filter(is_model, tree.spans), key=lambda span: span.start_ns):
        waiting, inner = told[span.parent_id], kept[span.span_id]
        if inner.step.prompt:
            waiting[:] = *waiting[-_MOST_AT_ONCE:], span
        elif twin := next((each for each in waiting if _is_twin(each, span, kept)), None):
            waiting.remove(twin)
            kept[twin.span_id] = _one_model(kept[twin.span_id], kept.pop(span.span_id))
    return kept


def _is_twin(outer: Span, inner: Span, readings: Mapping[str, Reading]) -> bool:
    one, other = readings[outer.span_id].step, readings[inner.span_id].step
    return (
        outer.scope != inner.scope
        and inner.start_ns <= outer.end_ns
        and (one.input_tokens, one.output_tokens) == (other.input_tokens, other.output_tokens)
    )


def _one_model(outer: Reading, inner: Reading) -> Reading:
    """The counts of the span that is nearer to the provider are preferred."""
    told = inner if inner.step.prompt else outer
    counted = outer.step if inner.step.input_tokens is None else inner.step
    step = replace(
        counted,
        name=told.step.name,
        prompt=told.step.prompt,
        output=told.step.output or inner.step.output or outer.step.output,
        truncated=told.step.truncated,
        model=counted.model or outer.step.model,
        cost=outer.step.cost if counted.cost is None else counted.cost,
        ending=outer.step.ending,
        error=outer.step.error,
    )
    offers = outer.offers_tools or inner.offers_tools
    return replace(told, step=step, offers_tools=offers, tags={**inner.tags, **outer.tags})


def without_inner_tools(tree: Tree, readings: Mapping[str, Reading]) -> dict[str, Reading]:
    """The outer span is the call. It gains a failure that only the inner one has."""
    kept = dict(readings)
    inner = [span for span in tree.spans if kept.get(span.span_id, NOTHING).is_inner]
    tools: dict[str, list[Span]] = defaultdict(list)
    for span in tree.spans if inner else ():
        reading = kept.get(span.span_id, NOTHING)
        if reading.step.kind is StepKind.TOOL and not reading.is_inner:
            tools[reading.step.name].append(span)
    # From the first to end, so that of several attempts the last decides.
    for span in sorted(inner, key=lambda span: span.end_ns):
        step = readings[span.span_id].step
        outer = _around(tree, span, readings)
        if outer and names.KIND not in outer.attributes:
            kept[outer.span_id] = _with_failure(readings[outer.span_id], step)
        # LangChain's instrumentation keeps a tree of its own, so time is all that links the two.
        is_beside = any(tool.start_ns <= span.start_ns <= tool.end_ns for tool in tools[step.name])
        if outer or is_beside or step.kind is StepKind.STEP:
            del kept[span.span_id]
    return kept


def _around(tree: Tree, span: Span, readings: Mapping[str, Reading]) -> Span | None:
    """The nearest step above, if it is the same call. A client may put a prefix on a name."""
    name = readings[span.span_id].step.name
    for above in tree.ancestors(span):
        outer = readings.get(above.span_id)
        if outer and not (outer.is_inner and outer.step.kind is StepKind.STEP):
            is_same = outer.step.kind in LOOKUPS and outer.step.name.endswith(name)
            return above if is_same and name else None
    return None


def _with_failure(outer: Reading, inner: Step) -> Reading:
    step = outer.step
    if step.ending is not Ending.OK or inner.ending is not Ending.ERROR:
        return outer
    # A framework may pass on the text of MCP's error as if it were a result.
    error = step.output or inner.error
    return replace(outer, step=replace(step, ending=Ending.ERROR, error=error, output=None))
