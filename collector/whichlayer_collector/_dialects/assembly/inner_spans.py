"""One call that two layers record, such as a framework and the MCP server that it calls."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from whichlayer import _attributes as names
from whichlayer_collector._dialects.assembly.scopes import LOOKUPS
from whichlayer_collector._dialects.assembly.tree import Tree
from whichlayer_collector._dialects.reading import NOTHING, Reading
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Ending, StepKind


def without_inner_spans(tree: Tree, readings: Mapping[str, Reading]) -> dict[str, Reading]:
    """The outer span is the call. It gains the text or the failure that only the inner one has."""
    kept = dict(readings)
    inner = [span for span in tree.spans if kept.get(span.span_id, NOTHING).is_inner]
    tools: dict[str, list[Span]] = defaultdict(list)
    for span in tree.spans if inner else ():
        reading = kept.get(span.span_id, NOTHING)
        if reading.step.kind is StepKind.TOOL and not reading.is_inner:
            tools[reading.step.name].append(span)
    # From the first to end, so that of several attempts the last decides.
    for span in sorted(inner, key=lambda span: span.end_ns):
        reading = readings[span.span_id]
        if outer := _around(tree, span, readings):
            kept[outer.span_id] = _joined(outer, readings[outer.span_id], reading)
        # LangChain's instrumentation keeps a tree of its own, so time is all that links the two.
        is_beside = any(
            tool.start_ns <= span.start_ns <= tool.end_ns for tool in tools[reading.step.name]
        )
        if outer or is_beside or reading.step.kind is StepKind.STEP:
            del kept[span.span_id]
    return kept


def _around(tree: Tree, span: Span, readings: Mapping[str, Reading]) -> Span | None:
    """The nearest step above, if it is the same call. A client may put a prefix on a name."""
    step = readings[span.span_id].step
    for above in tree.ancestors(span):
        outer = readings.get(above.span_id)
        if outer is None or (outer.is_inner and outer.step.kind is StepKind.STEP):
            continue
        if step.kind is StepKind.MODEL:
            return above if outer.step.kind is StepKind.MODEL else None
        is_same = outer.step.kind in LOOKUPS and outer.step.name.endswith(step.name)
        return above if is_same and step.name else None
    return None


def _joined(span: Span, outer: Reading, inner: Reading) -> Reading:
    step = outer.step
    if names.KIND in span.attributes or step.ending is not Ending.OK:
        return outer
    if step.kind is StepKind.MODEL:
        return inner if inner.step.prompt and not step.prompt else outer
    if inner.step.ending is Ending.ERROR:
        # A framework may pass on the text of MCP's error as if it were a result.
        failed = replace(step, ending=Ending.ERROR, error=step.output or inner.step.error)
        return replace(outer, step=replace(failed, output=None))
    return outer
