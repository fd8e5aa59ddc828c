"""Putting documents among the hits that a search, a tool or a reranker returned."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import orjson

from whichlayer import Document
from whichlayer_evaluators._agents.replay.correction import Shortfall
from whichlayer_evaluators._agents.replay.likeness import like
from whichlayer_evaluators._agents.replay.places import Put, is_list, parts_of, places
from whichlayer_evaluators._agents.replay.scores import has_score, with_best_score

Read = Callable[[Any], Sequence[Document]]


def holds(hit: Document, document: Document) -> bool:
    """Another chunk under the same id does not."""
    if (
        hit.id is not None
        and document.id is not None
        and document.id not in (hit.id, hit.parent_id)
    ):
        return False
    if document.text is None or hit.text is None:
        return hit.id is not None and document.id is not None
    return document.text in hit.text or orjson.dumps(document.text).decode()[1:-1] in hit.text


def hit_for(document: Document, result: Any, read: Read) -> object:
    """The agent's own object for the document, out of a result. LookupError if it has none."""
    for hits, put in places(result):
        for hit in hits if is_list(hits) else ():
            with suppress(Exception):
                [only] = read(put(type(hits)([hit])))
                if holds(only, document):
                    return hit
    [only] = read(result)
    if not holds(only, document):
        raise LookupError
    return result


@dataclass(frozen=True)
class Insertion:
    """Each method returns a new result that has the documents, or raises LookupError."""

    documents: Sequence[Document]
    read: Read
    protected: Callable[[Document], bool]
    shortfall: Shortfall
    first: bool = True
    own: Sequence[object] = ()
    """The agent's own objects for the documents, where they are at hand."""
    real: Sequence[object] = ()
    """For each document, the object that another call gave for it, or None."""

    def into(self, result: Any, *, emptied: bool = False) -> Any:
        """With `emptied`, the result only lends its shape."""
        for hits, put in places(result):
            if is_list(hits) and (hits or self.own):
                # Only trying tells which list the user's `documents=` function reads.
                with suppress(Exception):
                    return self._among(hits, put, emptied)
        if isinstance(result, str):
            texts = [document.text or "" for document in self.documents]
            return self._checked("\n\n".join(texts if emptied else [*texts, result]))
        with suppress(Exception):
            [only] = self.read(result)
            if parts_of(result) and not is_list(result) and (emptied or not self.protected(only)):
                new, made_up = self._made([result], only)
                return self._noted(self._checked(new[0]), new, made_up)
        raise LookupError

    def _among(self, hits: Any, put: Put, emptied: bool) -> Any:
        read = [self.read(put(type(hits)([hit])))[0] for hit in hits]
        own = self.own if self.own and (not hits or type(hits[0]) is type(self.own[0])) else ()
        new, made_up = (list(own), set()) if own else self._made(hits, read[0])
        spare = [index for index, hit in enumerate(read) if not self.protected(hit)]
        dropped = range(len(hits)) if emptied else spare[-len(new) :]
        kept = [hit for index, hit in enumerate(hits) if index not in dropped]
        result = put(type(hits)([*new, *kept] if self.first else [*kept, *new]))
        return self._noted(self._checked(result), () if own else new, made_up)

    def _made(self, hits: Sequence[Any], read_as: Document) -> tuple[list[Any], set[str]]:
        """A hit for each document, and the fields that had to be made up."""
        made_up: set[str] = set()
        new = []
        for document, real in zip_longest(self.documents, self.real):
            fits = type(real) is type(hits[0])
            hit = real if fits else like(hits[0], read_as, document, made_up)
            new.append(with_best_score(hit, hits))
        return new, made_up

    def _noted(self, result: Any, new: Sequence[Any], made_up: set[str]) -> Any:
        self.shortfall.made_up |= made_up
        self.shortfall.scored |= any(map(has_score, new))
        return result

    def _checked(self, result: Any) -> Any:
        hits = self.read(result)
        for document in self.documents:
            if not any(holds(hit, document) or _fills(hit, document) for hit in hits):
                raise LookupError
        return result


def _fills(hit: Document, document: Document) -> bool:
    """A row that was made for the document may read differently, for its blank fields."""
    return hit.id is not None and hit.id == document.id and (hit.text or "").startswith("{")
