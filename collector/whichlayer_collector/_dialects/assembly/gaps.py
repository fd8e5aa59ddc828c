"""Telling that a trace is not whole."""

from collections.abc import Mapping, Sequence

from whichlayer import _attributes as names
from whichlayer_collector._dialects.assembly.tree import Tree
from whichlayer_collector._dialects.reading import Reading
from whichlayer_collector._span import Span


def find_gap(
    tree: Tree, family: Sequence[Span], readings: Mapping[str, Reading], *known: str | None
) -> str | None:
    """Why steps or their content may be missing from these spans, or None."""
    reasons = [
        reason
        for span in family
        if names.SPAN_COUNT in span.attributes and (reason := _shortfall(tree, span))
    ]
    if _lacks_its_count(family):
        reasons.append("the outermost span never arrived")
    else:
        reasons += filter(None, known)
    if dropped := sum(span.dropped for span in family):
        reasons.append(f"the sender's limits dropped {dropped} attributes or events")
    reasons += [
        lost
        for span in family
        if (reading := readings.get(span.span_id)) and (lost := reading.lost)
    ]
    return "; ".join(list(dict.fromkeys(reasons))[:3]) or None


def _shortfall(tree: Tree, top: Span) -> str | None:
    """Compare the spans that `top` counted as they started with those that are here."""
    own = foreign = 0
    family = [top]
    for span in family:
        if names.KIND in span.attributes:
            own += 1
        else:
            foreign += 1
        # A later span was not counted, and one that counts for itself was not either.
        family += [
            child
            for child in tree.children(span)
            if child.start_ns <= top.end_ns and names.SPAN_COUNT not in child.attributes
        ]
    expected_own = _count(top, names.SPAN_COUNT)
    expected_foreign = _count(top, names.FOREIGN_SPAN_COUNT)
    missing = max(expected_own - own, 0) + max(expected_foreign - foreign, 0)
    if not missing:
        return None
    return f"{missing} of {expected_own + expected_foreign} spans never arrived"


def _count(span: Span, key: str) -> int:
    count = span.attributes.get(key)
    return count if isinstance(count, int) else 0


def _lacks_its_count(family: Sequence[Span]) -> bool:
    """Our SDK's outermost span always counts, so spans of ours with no count have lost it."""
    return any(names.KIND in span.attributes for span in family) and not any(
        names.SPAN_COUNT in span.attributes for span in family
    )
