"""One call that has several spans: ours, and those of a framework's own tracing."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from whichlayer import _attributes as names
from whichlayer_collector._dialects.assembly.tree import Tree
from whichlayer_collector._dialects.reading import NOTHING, Reading
from whichlayer_collector._span import Span
from whichlayer_collector._trace import StepKind

_ROUNDING_NS = 2_000
"""Some instrumentations round their times to microseconds."""

_Key = tuple[StepKind, str]
_Nest = list[Span]
"""Spans of one kind and name, each directly inside an earlier one."""


def without_twins(tree: Tree, readings: Mapping[str, Reading]) -> dict[str, Reading]:
    """Only our span is read, and what was below its twins is moved below it in the tree."""
    kept = dict(readings)
    keys = {s.span_id: key for s in tree.spans if (key := _key(s, kept.get(s.span_id, NOTHING)))}
    if not any(_is_ours(span) and span.span_id in keys for span in tree.spans):
        return kept
    for nests in _nests(tree, keys).values():
        for spans in _calls(nests):
            ours = [span for span in spans if _is_ours(span)]
            decorated = [span for span in ours if names.DISPATCHED not in span.attributes]
            standing = decorated or ours[:1]
            ids = {span.span_id for span in standing}
            twins = [span for span in spans if span.span_id not in ids]
            for twin in twins:
                del kept[twin.span_id]
            if twins and len(standing) == 1:
                tree.hand_children_over(twins, standing[0])
    return kept


def _is_ours(span: Span) -> bool:
    return names.KIND in span.attributes


def _key(span: Span, reading: Reading) -> _Key | None:
    step = reading.step
    kind = StepKind.TOOL if step._between_agents else step.kind
    if kind not in (StepKind.TOOL, StepKind.RETRIEVAL):
        return None
    return kind, str(span.attributes.get(names.KNOWN_AS) or step.name)


def _nests(tree: Tree, keys: Mapping[str, _Key]) -> dict[_Key, list[_Nest]]:
    nests: dict[_Key, list[_Nest]] = defaultdict(list)
    around: dict[str | None, tuple[_Key, _Nest] | None] = {}
    for span in tree.family(tree.roots):
        above = around.get(tree.parents.get(span.span_id))
        if (key := keys.get(span.span_id)) is not None:
            if above is None or above[0] != key:
                above = key, []
                nests[key].append(above[1])
            above[1].append(span)
        around[span.span_id] = above
    return nests


def _calls(nests: Sequence[_Nest]) -> Iterator[list[Span]]:
    """Each nest with a span of ours, joined to a framework's that was open at the same time.

    LangChain's instrumentation keeps a tree of its own, so time is all that links the two.
    """
    foreign = [nest for nest in nests if not any(map(_is_ours, nest))]
    foreign.sort(key=lambda nest: nest[0].start_ns, reverse=True)
    ours = [nest for nest in nests if any(map(_is_ours, nest))]
    begun: list[_Nest] = []
    for nest in sorted(ours, key=_end):
        if not _is_ours(nest[0]):
            yield nest
            continue
        while foreign and foreign[-1][0].start_ns <= _end(nest) + _ROUNDING_NS:
            insort(begun, foreign.pop(), key=_end)
        at = bisect_left(begun, nest[0].start_ns - _ROUNDING_NS, key=_end)
        yield nest + (begun.pop(at) if at < len(begun) else [])


def _end(nest: _Nest) -> int:
    return nest[0].end_ns
