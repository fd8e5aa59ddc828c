"""Applying a correction to the calls of one trial."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, get_args, get_origin, get_type_hints

from whichlayer import Document
from whichlayer import _attributes as names
from whichlayer._content import OPEN, ValueWriter
from whichlayer._tracing import Invocation, Wrapped, unwrapped
from whichlayer_collector import Step, StepKind, Trace
from whichlayer_collector._dialects import assemble
from whichlayer_collector._span import Span
from whichlayer_evaluators._agents.replay.archive import Archive
from whichlayer_evaluators._agents.replay.arguments import with_arguments
from whichlayer_evaluators._agents.replay.correction import Correction, Part, Shortfall
from whichlayer_evaluators._agents.replay.hits import Insertion, Read, hit_for, holds
from whichlayer_evaluators._agents.replay.outcomes import edited
from whichlayer_evaluators._agents.replay.places import is_list, places
from whichlayer_evaluators._agents.replay.skipped_reads import SkippedReads
from whichlayer_evaluators._agents.replay.words import with_words

_QUERY_NAMES = ("query", "q", "search_query", "question", "keywords")
_EXAMPLES: dict[object, object] = {
    Document: Document("id", "text"),
    dict: {"id": "id", "text": "text"},
    str: "text",
}


class Corrector:
    """A part that cannot be put in the agent's own types is left out, and is not in `applied`."""

    def __init__(self, correction: Correction, original: Trace, archive: Archive) -> None:
        self.applied: set[Part] = set()
        self.shortfall = Shortfall()
        self.reads = SkippedReads(correction.reads)
        self.turn = 1
        if original.turns and correction.turn is not None:
            original = original.turns[correction.turn - 1]
        self._correction = correction
        self._archive = archive
        self._has_rewriter = any(s._intercepted for s in original.steps_of(StepKind.REWRITE))
        self._has_search = any(_searches(step) for step in original.lookups)
        routes = original.steps_of(StepKind.ROUTE)
        self._routes_left = len(routes)
        chosen = {name.casefold() for route in routes for name in route.chosen or ()}
        self._unchosen = [s for s in correction.sources or () if s.casefold() not in chosen]
        self._routes_once = len(routes) <= 1
        consulted = {source.casefold() for source in original.sources}
        self._skipped = [s for s in self._unchosen if not routes and s.casefold() not in consulted]
        self._strayed: dict[str, int] = {}
        self._seen: list[Document] = []

    def asked(self, invocation: Invocation) -> Invocation:
        pairs = self._correction.arguments
        if pairs and (corrected := with_arguments(invocation, pairs)):
            self.applied.add("arguments")
            return corrected
        return self._with_query(self._with_source(invocation)) if self._is_due else invocation

    @property
    def _is_due(self) -> bool:
        return self._correction.turn in (None, self.turn)

    def briefing(self, from_setup: Mapping[str, object]) -> list[dict[str, Any]]:
        if self.turn != (self._correction.turn or 1) or not self._correction.reads:
            return []
        try:
            messages = self.reads.messages(from_setup)
        except LookupError as error:
            self.shortfall.unread = str(error)
            return []
        if messages:
            self.applied.add("reads")
        return messages

    def _with_source(self, invocation: Invocation) -> Invocation:
        """With no router, a search that is told its source is sent to one that was skipped."""
        call = invocation.call
        if not self._skipped or call.step.source is not None or not _only_reads(invocation):
            return invocation
        with suppress(Exception):
            old = invocation.inputs(invocation.args, invocation.kwargs)[1]["source"]
            expected = map(str.casefold, self._correction.sources or ())
            if type(old) is not str or old.casefold() in expected:
                return invocation
            turn = self._strayed.setdefault(old, len(self._strayed))
            new = self._skipped[turn % len(self._skipped)]
            for value, put in places((invocation.args, invocation.kwargs), 2):
                args, kwargs = put(new) if value is old else (invocation.args, invocation.kwargs)
                if (inputs := invocation.inputs(args, kwargs))[1]["source"] == new:
                    call.step.write_inputs(call.attributes, *inputs, call.writer)
                    self.applied.add("sources")
                    return replace(invocation, args=args, kwargs=kwargs)
        return invocation

    def _with_query(self, invocation: Invocation) -> Invocation:
        query, call = self._correction.query, invocation.call
        if query is None or self._has_rewriter or not _only_reads(invocation):
            return invocation
        with suppress(Exception):
            old = _query(invocation)
            if old is None or old == query or not self._is_replaced(old):
                return invocation
            for value, put in places((invocation.args, invocation.kwargs), 4):
                if value is old:
                    args, kwargs = put(query)
                    changed = replace(invocation, args=args, kwargs=kwargs)
                    if _query(changed) == query:
                        inputs = invocation.inputs(args, kwargs)
                        call.step.write_inputs(call.attributes, *inputs, call.writer)
                        self.applied.add("query")
                        return changed
        return invocation

    def _is_replaced(self, query: str) -> bool:
        return self._correction.replaces is None or self._correction.replaces(query)

    def corrected(self, invocation: Invocation, give: Callable[[], Any]) -> Callable[[], Any]:
        kind, correction = invocation.call.step.kind, self._correction
        part: Part
        if not self._is_due:
            return give
        if kind == "route" and correction.sources is not None:
            part, change = "sources", self._routed
        elif kind == "rewrite" and correction.query is not None:
            part, change = "query", self._rewritten
        elif kind == "rerank" and correction.keep is not None:
            part, change = "keep", partial(self._kept, self._offered(invocation))
        elif _only_reads(invocation) and (correction.documents or correction.keep):
            part, change = "documents", self._found
        else:
            return give

        def edit(result: Any, error: Exception | None, streamed: bool) -> Any:
            if error is None or part == "documents":
                with suppress(Exception):
                    new = change(invocation, unwrapped(result), streamed, error is not None)
                    self.applied.add(part)
                    return replace(result, value=new) if isinstance(result, Wrapped) else new
            if error is not None:
                raise error
            return result

        return partial(edited, give, edit)

    def _routed(self, invocation: Invocation, result: Any, streamed: bool, raised: bool) -> Any:
        def read(value: object) -> Sequence[str]:
            return self._read(invocation, value, streamed).chosen or ()

        had, expected = list(read(result)), self._correction.sources or ()
        right = {name.casefold() for name in expected}
        self._routes_left -= 1
        missing = self._unchosen
        if self._routes_once:
            missing = [s for s in expected if s.casefold() not in map(str.casefold, had)]
        wanted = []
        for name in had:
            if name.casefold() in right:
                wanted.append(name)
            elif missing:
                wanted.append(missing.pop(0))
        if self._routes_left <= 0:
            wanted += missing
        wanted = wanted or list(expected[:1])
        if wanted == had:
            raise LookupError
        return with_words(result, wanted, read)

    def _rewritten(self, invocation: Invocation, result: Any, streamed: bool, raised: bool) -> Any:
        def read(value: object) -> Sequence[str]:
            return self._read(invocation, value, streamed).rewrites or ()

        had = list(read(result))
        query = self._correction.query or ""
        wanted = [query if self._is_replaced(old) else old for old in had] or [query]
        if wanted == had:
            raise LookupError
        return with_words(result, wanted, read)

    def _found(self, invocation: Invocation, result: Any, streamed: bool, raised: bool) -> Any:
        read = partial(self._documents, invocation, streamed=streamed)
        hits = () if raised else read(result)
        self._seen += hits
        fitting = [d for d in self._correction.documents if self._fits(d, invocation)]
        if not (missing := [d for d in fitting if not any(holds(hit, d) for hit in hits)]):
            raise LookupError
        self._seen += missing
        real = [self._recorded_hit(invocation, document, read) for document in missing]
        insertion = Insertion(missing, read, self._protected, self.shortfall, real=real)
        name = invocation.call.step.name
        with suppress(Exception):
            if hits:
                with suppress(LookupError):
                    return insertion.into(result)
            for shape in self._shapes(invocation) if all(hit.id is None for hit in hits) else ():
                with suppress(LookupError):
                    filled = insertion.into(shape, emptied=True)
                    if is_list(shape) and shape[0] is _EXAMPLES[dict]:
                        self.shortfall.made_up.update(("id", "text"))
                    return filled
        if hits or name in self._archive.finders:
            self.shortfall.unbuilt.add(name)
        raise LookupError

    def _recorded_hit(self, invocation: Invocation, document: Document, read: Read) -> object:
        """The object that this step gave for the document in any trial of the run, or None."""
        call = invocation.call
        source = call.attributes[names.SOURCE]
        for recorded in self._archive.holding(call.step.name, source, document):
            with suppress(Exception):
                return hit_for(document, recorded.result(), read)
        return None

    def _shapes(self, invocation: Invocation) -> Iterator[Any]:
        """For a call that gave nothing: what it gave elsewhere in the run, else its annotation."""
        call = invocation.call
        if sample := self._archive.sample(call.step.name, call.attributes[names.SOURCE]):
            yield sample.result()
        returns = get_type_hints(inspect.unwrap(invocation.function)).get("return")
        if returns is str:
            yield ""
        elif inner := get_args(returns):
            example = _EXAMPLES[get_origin(inner[0]) or inner[0]]
            yield (example,) if get_origin(returns) is tuple else [example]

    def _fits(self, document: Document, invocation: Invocation) -> bool:
        source = (document.source or "").casefold()
        if source == invocation.call.attributes[names.SOURCE].casefold():
            return True
        if source in self._archive.sources:
            return False
        is_search = invocation.call.step.kind == "retrieval" or _query(invocation) is not None
        return is_search or not self._has_search

    def _offered(self, invocation: Invocation) -> list[tuple[object, Document]]:
        """The needed documents among a reranker's arguments, read before it can change them."""
        unmapped = replace(invocation.call.step, mapper=None)
        offered = []
        for hits, _ in places((*invocation.args, *invocation.kwargs.values()), 2):
            for hit in hits if is_list(hits) else ():
                for step in invocation.call.step, unmapped:
                    with suppress(Exception):
                        [read] = self._read(invocation, [hit], False, step).documents or ()
                        known = self._known(read)
                        is_hit = type(hit) is not str or known is not read
                        if is_hit and self._protected(known):
                            offered.append((hit, known))
                        break
        return offered

    def _kept(
        self,
        offered: list[tuple[object, Document]],
        invocation: Invocation,
        result: Any,
        streamed: bool,
        raised: bool,
    ) -> Any:
        def read(value: object) -> list[Document]:
            return list(map(self._known, self._documents(invocation, value, streamed)))

        there, cut = read(result), []
        for hit, document in offered:
            if not any(holds(each, document) for each in there):
                there.append(document)
                cut.append((hit, document))
        own, documents = zip(*cut, strict=True)
        kept = Insertion(documents, read, self._protected, self.shortfall, first=False, own=own)
        return kept.into(result)

    def _known(self, hit: Document) -> Document:
        """As its search returned it, with its source. A reranker may see only its text or id."""
        for seen in self._seen:
            if (seen.id == hit.id or hit.id is None) and hit.text in (seen.text, seen.id, None):
                return seen
        return hit

    def _protected(self, hit: Document) -> bool:
        keep = self._correction.keep
        return any(holds(hit, d) for d in self._correction.documents) or bool(keep and keep(hit))

    def _documents(self, invocation: Invocation, result: object, streamed: bool) -> list[Document]:
        return list(self._read(invocation, result, streamed).documents or ())

    def _read(self, invocation: Invocation, result: object, streamed: bool, by: Any = None) -> Step:
        """What the checks would see, had the call given this."""
        attributes = dict(invocation.call.attributes)
        (by or invocation.call.step).write_result(attributes, result, streamed, ValueWriter(OPEN))
        span = Span(trace_id="0", span_id="0", attributes=attributes)
        return assemble([span], self._archive.hints, priced=False)[0].steps[0]


def _only_reads(invocation: Invocation) -> bool:
    step = invocation.call.step
    return step.kind == "retrieval" or (step.kind == "tool" and step.read_only is True)


def _searches(step: Step) -> bool:
    named = any(name in (step.arguments or {}) for name in _QUERY_NAMES)
    return step.kind is StepKind.RETRIEVAL or (named and step.read_only is True)


def _query(invocation: Invocation) -> str | None:
    subject, arguments = invocation.inputs(invocation.args, invocation.kwargs)
    candidates = [subject, *map(arguments.get, _QUERY_NAMES)]
    return next((value for value in candidates if isinstance(value, str)), None)
