"""Counting each model call once, however many spans report it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from whichlayer_collector._dialects.assembly.tree import Tree
from whichlayer_collector._dialects.reading import NOTHING, Reading
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Step, StepKind


def counted_calls(
    tree: Tree, family: Sequence[Span], readings: Mapping[str, Reading]
) -> list[Step]:
    """The lowest spans that report usage. One above stands in where a call below reports none."""
    below: dict[str | None, list[Step]] = defaultdict(list)
    members = {span.span_id for span in family}
    for span in reversed(family):
        step = readings.get(span.span_id, NOTHING).step
        calls = below.pop(span.span_id, [])
        if _reports(step):
            calls = calls if calls and _account_for(calls, step) else [step]
        elif step.kind is StepKind.MODEL and not calls:
            calls = [step]
        parent = tree.parents.get(span.span_id)
        below[parent if parent in members else None] += calls
    return below[None]


def total(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _reports(step: Step) -> bool:
    return (step.input_tokens, step.output_tokens, step.cost) != (None, None, None)


def _account_for(calls: Sequence[Step], above: Step) -> bool:
    if all(map(_reports, calls)):
        return True
    # A span that reports less than those below it is no total of theirs.
    return (total(call.input_tokens for call in calls) or 0) > (above.input_tokens or 0)
