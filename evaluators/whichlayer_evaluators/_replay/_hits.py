"""Putting documents among the hits that a search, a tool or a reranker returned."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import orjson

from whichlayer import Document
from whichlayer_evaluators._replay._likeness import like
from whichlayer_evaluators._replay._places import Put, is_list, parts_of, places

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


@dataclass(frozen=True)
class Insertion:
    """Each method returns a new result that has the documents, or raises LookupError."""

    documents: Sequence[Document]
    read: Read
    protected: Callable[[Document], bool]
    first: bool = True
    own: Sequence[object] = ()
    """The agent's own objects for the documents, where they are at hand."""

    def into(self, result: Any, *, emptied: bool = False) -> Any:
        """With `emptied`, the result only lends its shape."""
        for hits, put in places(result):
            if is_list(hits) and (hits or self.own):
                # Only trying tells which list the user's `documents=` function reads.
                with suppress(Exception):
                    return self._checked(put(self._among(hits, put, emptied)))
        if isinstance(result, str):
            texts = [document.text or "" for document in self.documents]
            return self._checked("\n\n".join(texts if emptied else [*texts, result]))
        with suppress(Exception):
            [only] = self.read(result)
            if parts_of(result) and not is_list(result) and (emptied or not self.protected(only)):
                return self._checked(like(result, only, self.documents[0]))
        raise LookupError

    def _among(self, hits: Any, put: Put, emptied: bool) -> Any:
        read = [self.read(put(type(hits)([hit])))[0] for hit in hits]
        own = self.own if self.own and (not hits or type(hits[0]) is type(self.own[0])) else ()
        new = list(own) or [like(hits[0], read[0], document) for document in self.documents]
        spare = [index for index, hit in enumerate(read) if not self.protected(hit)]
        dropped = range(len(hits)) if emptied else spare[-len(new) :]
        kept = [hit for index, hit in enumerate(hits) if index not in dropped]
        return type(hits)([*new, *kept] if self.first else [*kept, *new])

    def _checked(self, result: Any) -> Any:
        hits = self.read(result)
        for document in self.documents:
            if not any(holds(hit, document) or _fills(hit, document) for hit in hits):
                raise LookupError
        return result


def _fills(hit: Document, document: Document) -> bool:
    """A row that was made for the document may read differently, for its blank fields."""
    return hit.id is not None and hit.id == document.id and (hit.text or "").startswith("{")
