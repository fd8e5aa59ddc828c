"""The question and answer of a trace whose top span may record neither."""

from collections.abc import Mapping, Sequence

from whichlayer_collector._dialects.assembly.scopes import LOOKUPS, outermost
from whichlayer_collector._dialects.assembly.tree import Tree
from whichlayer_collector._dialects.reading import NOTHING, Reading
from whichlayer_collector._span import Span
from whichlayer_collector._trace import StepKind, Turn


def find_question(
    tree: Tree, tops: Sequence[Span], readings: Mapping[str, Reading]
) -> tuple[str | None, tuple[Turn, ...]]:
    """The first thing that was asked: of a chain, else of a search or a model."""
    family = sorted(tree.family(tops), key=lambda span: span.start_ns)
    read = [readings.get(span.span_id, NOTHING) for span in family]
    question = next(filter(None, (r.question or r.step.query for r in read)), None)
    # A graph with a memory is given only the new turn, and its model gets them all.
    histories = (reading.history for reading in read if reading.question == question)
    return question, next(filter(None, histories), ())


def find_answer(tree: Tree, tops: Sequence[Span], readings: Mapping[str, Reading]) -> str | None:
    """What the last outermost chain gave, else the last model, if no lookup came after it."""

    def reading(span: Span) -> Reading:
        return readings.get(span.span_id, NOTHING)

    def acts(span: Span) -> bool:
        return reading(span).step.kind in (StepKind.MODEL, *LOOKUPS)

    def frames_or_acts(span: Span) -> bool:
        return acts(span) or reading(span).is_agent or reading(span).is_chain

    for wanted in (frames_or_acts, acts):
        last = max(outermost(tree, tops, wanted), key=lambda span: span.end_ns, default=None)
        if last is None or last.failed or reading(last).step.kind in LOOKUPS:
            return None
        if (answer := reading(last).step.output) is not None:
            return answer
    return None
