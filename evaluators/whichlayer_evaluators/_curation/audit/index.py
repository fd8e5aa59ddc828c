"""A corpus, arranged to be asked which documents are or hold something."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from whichlayer import Document
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._scoring.checks import Need, needed_evidence
from whichlayer_evaluators._scoring.text import terms

_MOST_CANDIDATES = 50


def keys_of(text: str) -> set[str]:
    return {term.key for term in terms(text)}


def title_of(document: Document) -> str:
    return str(document.metadata.get("title") or "")


def whole_text(document: Document) -> str:
    return f"{title_of(document)}\n{document.text or ''}"


class Index:
    """Whether a document meets a need is left to the checks' own rule, so that the two agree."""

    def __init__(self, corpus: Sequence[Document], cases: Iterable[Case], id_key: str | None):
        self.documents = corpus
        self.sources = {document.source for document in corpus if document.source}
        self._id_key = id_key
        self._by_name: dict[str | None, list[Document]] = defaultdict(list)
        for document in corpus:
            for name in {document.id, document.parent_id} - {None}:
                self._by_name[name].append(document)
                self._by_name[f"{document.source}:{name}"].append(document)
        wanted = {name for case in cases for need in self.needs(case) for name in need.ids}
        others = Need("", ids=frozenset(wanted - self._by_name.keys()), id_key=id_key)
        self._named_otherwise = list(filter(others.met_by, corpus))

    def needs(self, case: Case) -> tuple[Need, ...]:
        return needed_evidence(case, self._id_key)

    def holding(self, need: Need) -> list[Document]:
        if need.passage is not None:
            return list(filter(need.met_by, self.closest(need.passage)))
        named = [document for name in need.ids for document in self._by_name.get(name, ())]
        return list(filter(need.met_by, named or self._named_otherwise))

    def weight(self, key: str) -> float:
        """Inverse document frequency."""
        return math.log((len(self.documents) + 1) / (len(self._postings.get(key, ())) + 0.5))

    def closest(self, text: str) -> list[Document]:
        """The documents that share the most with the text, rare words counting most."""
        scores: Counter[int] = Counter()
        for key in sorted(keys_of(text)):
            scores.update(dict.fromkeys(self._postings.get(key, ()), round(1e3 * self.weight(key))))
        return [self.documents[place] for place, _ in scores.most_common(_MOST_CANDIDATES)]

    @cached_property
    def _postings(self) -> dict[str, list[int]]:
        postings = defaultdict(list)
        for place, document in enumerate(self.documents):
            for key in keys_of(whole_text(document)):
                postings[key].append(place)
        return postings
