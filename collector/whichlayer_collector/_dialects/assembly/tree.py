"""Who is below whom, in spans that may have lost their parents or name each other in a ring."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from whichlayer import _attributes as names
from whichlayer_collector._span import Span


class Tree:
    def __init__(self, spans: Iterable[Span]) -> None:
        self._by_id = unique = {span.span_id: span for span in spans}
        self.spans = sorted(unique.values(), key=lambda s: (s.start_ns, -s.end_ns, s.span_id))
        self.parents: dict[str, str] = {
            span.span_id: span.parent_id for span in self.spans if span.parent_id in unique
        }
        self._break_rings()
        self._adopt_orphans()
        self._children: dict[str, list[Span]] = defaultdict(list)
        for span in self.spans:
            if span.span_id in self.parents:
                self._children[self.parents[span.span_id]].append(span)
        self.roots = [span for span in self.spans if span.span_id not in self.parents]

    def children(self, span: Span) -> list[Span]:
        return self._children.get(span.span_id, [])

    def ancestors(self, span: Span) -> Iterator[Span]:
        """The nearest first."""
        while (parent := self.parents.get(span.span_id)) is not None:
            yield (span := self._by_id[parent])

    def family(self, tops: Iterable[Span]) -> list[Span]:
        """These spans and all below them, parents before their children."""
        family = list(tops)
        for span in family:
            family += self.children(span)
        return family

    def hand_children_over(self, spans: Iterable[Span], heir: Span) -> None:
        """Move what is directly below these spans below `heir`, unless it is above `heir`."""
        staying = {heir.span_id, *(above.span_id for above in self.ancestors(heir))}
        for span in spans:
            children = self.children(span)
            self._children[span.span_id] = [each for each in children if each.span_id in staying]
            for child in children:
                if child.span_id not in staying:
                    self.parents[child.span_id] = heir.span_id
                    self._children[heir.span_id].append(child)

    def _break_rings(self) -> None:
        reached_from: dict[str, str] = {}
        for span in self.spans:
            at: str | None = span.span_id
            while at is not None and at not in reached_from:
                reached_from[at] = span.span_id
                at = self.parents.get(at)
            if at is not None and reached_from[at] == span.span_id:
                del self.parents[at]

    def _in_ring(self, span_id: str) -> bool:
        at = self.parents.get(span_id)
        while at is not None and at != span_id:
            at = self.parents.get(at)
        return at is not None

    def _adopt_orphans(self) -> None:
        """Put a span whose parent was lost below the counting span that was open at its start."""
        counting = [span for span in self.spans if names.SPAN_COUNT in span.attributes]
        for span in self.spans:
            orphan = span.parent_id is not None and span.span_id not in self.parents
            if not orphan or names.SPAN_COUNT in span.attributes:
                continue
            for top in reversed(counting):
                if top.start_ns <= span.start_ns <= top.end_ns:
                    self.parents[span.span_id] = top.span_id
                    if self._in_ring(span.span_id):
                        del self.parents[span.span_id]
                    else:
                        break
