"""The evidence that a case needs, and whether a document is it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote

from whichlayer import Document
from whichlayer_collector import Ending, StepKind, Trace
from whichlayer_evaluators._model import Case, shortened
from whichlayer_evaluators._scoring.text import terms

_URL_KEYS = ("url", "uri", "link")
_ID_KEYS = ("id", "doc_id", "document_id", "source", "file_path", "file_name")
_SAME_TEXT = 0.8
_SHORTEST_CHUNK = 6


@dataclass(frozen=True, slots=True)
class Need:
    """One piece of needed evidence, known by any of its ids or by its text."""

    label: str
    grade: float = 1
    ids: frozenset[str] = frozenset()
    passage: str | None = None
    id_key: str | None = None

    def met_by(self, document: Document) -> bool:
        if self.passage is None:
            return not self.ids.isdisjoint(document_names(document, self.id_key))
        return document.text is not None and _same_passage(self.passage, document.text)

    def among(self, documents: Iterable[Document]) -> bool:
        return any(map(self.met_by, documents))


def needed_evidence(case: Case, id_key: str | None = None) -> tuple[Need, ...]:
    by_id = (
        Need(" or ".join(doc.ids), doc.grade, frozenset(map(_plain, doc.ids)), id_key=id_key)
        for doc in case.relevant_docs
        if doc.grade > 0
    )
    by_text = (Need(shortened(text, 60), passage=text) for text in case.relevant_passages)
    return tuple(dict.fromkeys([*by_id, *by_text]))


def comparable_needs(trace: Trace, case: Case, id_key: str | None) -> tuple[Need, ...]:
    """The case's needs. Labelled both ways, it keeps the kind that the hits can be held to."""
    needs = needed_evidence(case, id_key)
    comparable = tuple(need for need in needs if why_undecidable(need, trace) is None)
    kinds = {need.passage is None for need in comparable}
    return tuple(need for need in needs if (need.passage is None) in kinds) or needs


def why_undecidable(need: Need, trace: Trace) -> str | None:
    """Why the trace cannot show that this evidence did not come back, if it cannot."""
    if need.among(trace.documents):
        return None
    for step in trace.lookups:
        if step.documents is None:
            if step.ending is Ending.OK:
                return f"the results of '{step.name}' were not recorded"
        elif need.passage is not None:
            if step.truncated or any(document.text is None for document in step.documents):
                return f"the text that '{step.name}' returned was not recorded in full"
        elif step._prose and step.documents:
            return (
                f"'{step.name}' returns text with no ids: have it return rows with an id, "
                "or label the case with relevant_passages"
            )
        elif step.kind is StepKind.RETRIEVAL and not all(
            document_names(document, need.id_key) for document in step.documents
        ):
            return (
                f"'{step.name}' returns documents with no id: give them ids, set id_key, "
                "or label the case with relevant_passages"
            )
    return None


def identity(document: Document, id_key: str | None = None) -> str:
    """What makes two hits the same document. Chunks are their parent."""
    keyed = document.metadata.get(id_key) if id_key else None
    name = document.parent_id or keyed or document.id
    return f"{document.source}:{name}" if name is not None else f"text:{document.text}"


def document_names(document: Document, id_key: str | None) -> set[str]:
    # The commonest kind of hit. Every need is held to every hit, so this must be quick.
    if document.id and not (document.metadata or document.parent_id or "://" in document.id):
        return {document.id, f"{document.source}:{document.id}" if document.source else document.id}
    keys = (*_URL_KEYS, *(_ID_KEYS if document.id is None else ()), *filter(None, [id_key]))
    values = [document.id, document.parent_id, *map(document.metadata.get, keys)]
    names = {_plain(str(value)) for value in values if value is not None}
    if document.source:
        names |= {f"{document.source}:{name}" for name in names}
    return names


def _plain(name: str) -> str:
    """An id as it is; a URL without what varies between links to one page."""
    scheme, _, rest = name.partition("://")
    if scheme.lower() not in ("http", "https"):
        return name
    host, _, path = rest.partition("#")[0].partition("/")
    return f"//{host.lower().removeprefix('www.')}/{unquote(path).rstrip('/')}"


def _same_passage(passage: str, text: str) -> bool:
    """The text holds the passage, or is a chunk of it. One changed number makes it another."""
    wanted, found = _words(passage), _words(text)
    if not wanted:
        return passage.casefold() in text.casefold()
    return _within(wanted, found) or (len(found) >= _SHORTEST_CHUNK and _within(found, wanted))


def _within(part: tuple[str, ...], whole: tuple[str, ...]) -> bool:
    known = set(whole)
    if any(word not in known for word in part if len(part) == 1 or any(map(str.isdigit, word))):
        return False
    pairs = set(pairwise(part))
    return len(pairs & set(pairwise(whole))) >= _SAME_TEXT * len(pairs)


@lru_cache(maxsize=512)
def _words(text: str) -> tuple[str, ...]:
    return tuple(term.key for term in terms(text))
